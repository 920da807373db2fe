"""The ledger that the settings name, started and up to date."""

from collections.abc import Iterator
from contextlib import contextmanager

from medallion_lab.settings import Settings
from medallion_lab.stack import postgres
from medallion_lab.warehouse.db import Db, connect
from medallion_lab.warehouse.migrate import migrate


@contextmanager
def open_ledger(settings: Settings) -> Iterator[Db]:
    with connect(postgres.database_url(settings)) as db:
        migrate(db)
        yield db

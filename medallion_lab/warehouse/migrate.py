"""Bring the ledger's schema up to this version's, without being asked."""

from importlib.resources import files

from medallion_lab.errors import MedallionError
from medallion_lab.warehouse.db import Db, verbatim

MIGRATIONS = sorted(files(__package__).joinpath("migrations").iterdir(), key=lambda file: file.name)


def migrate(db: Db) -> None:
    if _version(db) == len(MIGRATIONS):
        return
    with db.lock("migrations"), db.transaction():
        for version, file in enumerate(MIGRATIONS, 1):
            if version > _version(db):
                db.execute("{script}", script=verbatim(file.read_text(encoding="utf-8")))
                db.execute("insert into medallion.migrations (version) values ({version})", version=version)


def _version(db: Db) -> int:
    if not db.value("select count(*) from pg_tables where schemaname = 'medallion' and tablename = 'migrations'"):
        return 0
    version: int = db.value("select coalesce(max(version), 0) from medallion.migrations")
    if version > len(MIGRATIONS):
        raise MedallionError("This database was last used by a newer Medallion Lab. Upgrade this one to open it.")
    return version

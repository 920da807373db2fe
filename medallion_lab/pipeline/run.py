"""One run of one verb: its connection, its turn, and its place in the ledger."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from medallion_lab.contract.model import Product
from medallion_lab.gate.engine import Engine, open_engine
from medallion_lab.gate.verdict import Verdict
from medallion_lab.pipeline.admission import admit
from medallion_lab.settings import Settings
from medallion_lab.sources.archive import Archive
from medallion_lab.sources.bucket import BucketArchive
from medallion_lab.version import VERSION
from medallion_lab.warehouse import journal
from medallion_lab.warehouse.db import Db
from medallion_lab.warehouse.registry import product_lock


class Listener:
    """Hears what a run does. This one says nothing."""

    def note(self, level: str, message: str) -> None:
        """Something happened, and is in the journal."""

    def progress(self, message: str) -> None:
        """Something is under way."""


@dataclass
class Run:
    id: str
    product: Product
    settings: Settings
    db: Db
    listener: Listener
    resources: ExitStack = field(repr=False)

    @cached_property
    def engine(self) -> Engine:
        return self.resources.enter_context(open_engine(self.product.spec.timezone))

    @cached_property
    def archive(self) -> Archive:
        folder, url = self.settings.home / "bronze" / self.product.name, self.settings.bronze
        return BucketArchive(url, folder, self.settings.home / "copies", self.resources) if url else Archive(folder)

    @property
    def origin(self) -> dict[str, str]:
        return {"run_id": self.id, "contract": self.product.fingerprint, "code_version": VERSION}

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Only one run at a time changes a product's Silver, Gold or pointer, and under its own contract."""
        with self.db.lock(product_lock(self.product.name), lambda: self.listener.progress("Waiting for another run")):
            admit(self.db, self.product)
            yield

    def writing(self) -> AbstractContextManager[None]:
        """However many products and machines share a database, only so many load or build at once."""
        return self.db.slot(
            "writer", self.settings.writers, lambda: self.listener.progress("Waiting for a writer's slot")
        )

    def note(
        self,
        kind: str,
        message: str,
        *,
        level: str = "info",
        dataset: str | None = None,
        partition: str | None = None,
        details: Mapping[str, object] | None = None,
    ) -> None:
        place = {"dataset": dataset, "partition": partition}
        journal.write(
            self.db, self.product.name, self.id, details or {}, level=level, kind=kind, message=message, **place
        )
        self.listener.note(level, message)

    def record(self, layer: str, table: str, partition: str | None, verdicts: Sequence[Verdict]) -> None:
        evidence = [verdict.evidence() for verdict in verdicts]
        journal.add_events(self.db, self.product.name, self.id, layer, table, partition, evidence)

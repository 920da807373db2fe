"""What the ledger knows of a product, read in one snapshot by a transaction that cannot write."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

import pyarrow as pa

from medallion_lab.contract.model import Dataset, Product
from medallion_lab.errors import MedallionError
from medallion_lab.settings import Settings
from medallion_lab.stack import postgres
from medallion_lab.stack.postgres.cluster import Cluster
from medallion_lab.warehouse import decisions, deliveries, partitions, registry
from medallion_lab.warehouse.db import Db, Name, Row, compose, connect, joined, statements
from medallion_lab.warehouse.deliveries import Delivery
from medallion_lab.warehouse.migrate import MIGRATIONS
from medallion_lab.warehouse.partitions import Partition
from medallion_lab.warehouse.store import Store
from medallion_lab.warehouse.transfer import Extract, extract
from medallion_lab.warehouse.views import columns_of

SQL = statements("trial")


@dataclass(frozen=True)
class Past:
    """One dataset's."""

    deliveries: Sequence[Delivery] = ()
    intakes: Mapping[int, Row] = field(default_factory=dict)
    """Each delivery's `turn` and `run_id`."""
    partitions: Mapping[str, Partition] = field(default_factory=dict)
    decisions: Sequence[Row] = ()
    patched: Mapping[int, int] = field(default_factory=dict)
    patches: pa.Table = field(default_factory=lambda: pa.table({}))
    states: Mapping[str, Row] = field(default_factory=dict)
    rows: Extract | None = None


@dataclass(frozen=True)
class History:
    datasets: Mapping[str, Past] = field(default_factory=dict)
    revisions: Mapping[str, int] = field(default_factory=dict)
    entries: Extract | None = None
    last_delivery: int = 0

    def of(self, dataset: Dataset) -> Past:
        return self.datasets.get(dataset.name, Past())


def existing_database(settings: Settings) -> str | None:
    """A private server that has data is started if need be; none is ever made."""
    exists = settings.database_url or Cluster.under(settings.home).data.exists()
    return postgres.database_url(settings) if exists else None


def read_history(url: str, product: Product, datasets: Sequence[Dataset], files: ExitStack) -> History:
    """Rows are copied to temporary `files`, so that the connection is closed before any judging."""
    with connect(url) as db, db.transaction(read_only=True):
        db.execute("set transaction isolation level repeatable read")
        if not db.value("select to_regclass('medallion.products')") or not registry.registered(db, product)[0]:
            return History()
        if db.value("select max(version) from medallion.migrations") != len(MIGRATIONS):
            raise MedallionError(
                "The ledger is that of another version of Medallion Lab, and `check` does not migrate it.\n"
                "First:  medallion status\nOr judge the files alone:  medallion check --no-history"
            )
        registry.require_stores(db, product.name)
        known = db.column("select name from medallion.datasets where product = {name}", name=product.name)
        stored = partitions.of_product(db, product.name)
        return History(
            {d.name: _past(db, product, d, stored, files) for d in datasets if d.name in known},
            registry.revisions(db, product.name),
            files.enter_context(extract(db, compose(SQL["entries"], product=product.name))),
            db.value("select coalesce(max(id), 0) from medallion.deliveries"),
        )


def _past(db: Db, product: Product, dataset: Dataset, stored: Sequence[Partition], files: ExitStack) -> Past:
    names = product.name, dataset.name
    history = deliveries.of_dataset(db, *names)
    table = Store(db, product, dataset).table
    # As in Silver, a column that is new or has a new type is empty until its partition is loaded again.
    present = columns_of(db, table)
    kept = [name for name, column in dataset.columns.items() if (name, column.type.sql) in present]
    cells = joined((compose(", {cell}", cell=Name("r", name)) for name in kept), "")
    return Past(
        history,
        {row.id: row for row in db.rows(SQL["intakes"], product=product.name, dataset=dataset.name)},
        {partition.partition: partition for partition in stored if partition.dataset == dataset.name},
        decisions.of_dataset(db, *names),
        decisions.last_by_delivery(db, *names),
        decisions.patches(db, [delivery.id for delivery in history]),
        deliveries.states_by_source(db, *names),
        files.enter_context(extract(db, compose(SQL["stored"], table=table, cells=cells))),
    )

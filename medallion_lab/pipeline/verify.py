"""Check what is stored against what it follows from, and change nothing."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from medallion_lab.contract.model import Dataset, Product
from medallion_lab.errors import MedallionError, UsageError
from medallion_lab.ledger import open_ledger
from medallion_lab.pipeline.comparison import compare
from medallion_lab.pipeline.prune import bronze_lock
from medallion_lab.pipeline.refine import refine, unsettled
from medallion_lab.pipeline.run import Listener, Run
from medallion_lab.settings import Settings
from medallion_lab.stack import postgres
from medallion_lab.warehouse import audit, deliveries, partitions, parts, registry, releases
from medallion_lab.warehouse.db import Db, Name
from medallion_lab.warehouse.deliveries import Delivery
from medallion_lab.warehouse.store import Store, schema_name
from medallion_lab.warehouse.transfer import Extract
from medallion_lab.warehouse.views import columns_of
from medallion_lab.wording import counted, listed


@dataclass
class Verification:
    files: int = 0
    """In Bronze, that were hashed."""
    records: int = 0
    """That were compared with a rebuild."""
    bronze: list[str] = field(default_factory=list)
    accounts: list[str] = field(default_factory=list)
    silver: list[str] = field(default_factory=list)
    gold: list[str] = field(default_factory=list)
    not_compared: dict[str, str] = field(default_factory=dict)
    """The reason, by dataset."""

    @property
    def differences(self) -> list[str]:
        return [*self.bronze, *self.accounts, *self.silver, *self.gold]

    @property
    def paragraphs(self) -> list[str]:
        skipped = [f"{name} was not compared with a rebuild: {why}." for name, why in self.not_compared.items()]
        if not self.differences:
            files, records = counted(self.files, "file"), counted(self.records, "record")
            return [*skipped, f"No difference. Checked: {files} in Bronze, the accounts, Gold, and {records} rebuilt."]
        step = (
            "Restore those files from a backup, then:  medallion verify" if self.bronze else "Next:  medallion rebuild"
        )
        return [*self.differences, *skipped, f"{counted(len(self.differences), 'difference')}.\n{step}"]


class Progress(Listener):
    """A rebuild's notes are not the product's."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener

    def progress(self, message: str) -> None:
        self._listener.progress(f"Rebuilding. {message}")


def verify(product: Product, settings: Settings, listener: Listener) -> Verification:
    """Runs and decisions wait only while Silver is read, not for the rebuild."""
    found = Verification()
    with ExitStack() as stack:
        db = stack.enter_context(open_ledger(settings))
        run = Run("verify", product, settings, db, listener, stack)
        stack.enter_context(db.lock(bronze_lock(product.name), lambda: listener.progress("Waiting for a prune")))
        _require_contract(db, product)
        scratch = audit.scratch_database(db, product.name) if audit.may_create_database(db) else postgres.throw_away()
        other = stack.enter_context(open_ledger(replace(settings, database_url=stack.enter_context(scratch))))
        with run.turn(), db.transaction():
            db.execute("set transaction isolation level repeatable read")
            history = {name: deliveries.of_dataset(db, product.name, name) for name in product.datasets}
            stored = dict(_read_silver(run, found))
            found.gold += _in_gold(db, product)
            kept_out = [id_ for partition in partitions.kept_out(db, product.name) for id_ in partition.deliveries]
            audit.copy_facts(db, other, product.name, kept_out)
        _hash_bronze(run, history, found)
        if datasets := _comparable(product, found.not_compared):
            rebuilt = Run("verify", _silver_of(product, datasets), settings, other, Progress(listener), stack)
            refine(rebuilt)
            for dataset in datasets:
                records, differences = compare(run, rebuilt, dataset, stored[dataset.name], history[dataset.name])
                found.records += records
                found.silver += differences
    return found


def _require_contract(db: Db, product: Product) -> None:
    if (contract := registry.registered(db, product)[1]) != product.fingerprint:
        state = "has changed since its last run" if contract else "has never run"
        raise UsageError(f"{product.name} {state}, so there is nothing to compare.\nFirst:  medallion run")


def _read_silver(run: Run, found: Verification) -> Iterator[tuple[str, Extract]]:
    for dataset in run.product.datasets.values():
        run.listener.progress(f"Reading {dataset.name}")
        store = Store(run.db, run.product, dataset)
        if not columns_of(run.db, store.table):
            found.silver.append(f"{dataset.name}: its table is gone.")
            found.not_compared[dataset.name] = "its table is gone"
            continue
        for row in audit.miscounts(store):
            entries = "" if row.listed in (None, row.stored) else f", and the quarantine lists {row.listed:,}"
            found.accounts.append(
                f"{dataset.name} {row.partition}: the accounts have {row.counted:,} {row.state} of {row.file}; "
                f"Silver has {row.stored:,}{entries}."
            )
        if why := unsettled(run.db, run.product.name, dataset):
            found.not_compared[dataset.name] = why
        else:
            yield dataset.name, run.resources.enter_context(audit.rows(store))


def _in_gold(db: Db, product: Product) -> Iterator[str]:
    if not all(columns_of(db, shape.table) for shape in parts.shapes(db, product.name)):
        yield "Gold: a table is gone."
        return
    served = releases.served(db, product.name)
    for name in served.tables if served else ():
        if not columns_of(db, Name(schema_name(product.name, "published"), name)):
            yield f"{name}: its published view is gone."
    for table in parts.listing(db, parts.damaged(db, product.name)):
        defined = product.gold.get(table.name)
        slices = f" in {listed(table.slices)}" if defined and defined.spec.slice and not defined.sensitive else ""
        versions = f"version {listed([str(v) for v in table.versions])}" if table.versions else "a candidate"
        yield f"{table.name}: its rows{slices} are not those that were built for {versions}."


def _hash_bronze(run: Run, history: Mapping[str, Sequence[Delivery]], found: Verification) -> None:
    for dataset, own in history.items():
        for sha256, file in {delivery.sha256: delivery.file for delivery in own if not delivery.pruned}.items():
            run.listener.progress(f"Hashing {file}")
            found.files += 1
            try:
                run.archive.check(sha256, file)
            except MedallionError as error:
                found.bronze.append(str(error).partition("\n")[0])
                found.not_compared.setdefault(dataset, "its Bronze is not whole")


def _comparable(product: Product, not_compared: dict[str, str]) -> list[Dataset]:
    for dataset in product.datasets.values():
        if missing := sorted(dataset.reads & not_compared.keys()):
            not_compared.setdefault(dataset.name, f"nor was its parent {missing[0]}")
    return [dataset for dataset in product.datasets.values() if dataset.name not in not_compared]


def _silver_of(product: Product, datasets: Sequence[Dataset]) -> Product:
    """Without Gold and `query` rules: they change no row, and may read tables that only the real database has."""
    plain = [replace(d, rules={n: rule for n, rule in d.rules.items() if rule.kind != "query"}) for d in datasets]
    return replace(product, datasets={dataset.name: dataset for dataset in plain}, gold={})

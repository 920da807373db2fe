"""Set a trial up, and clear it away."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from medallion_lab.contract.model import Dataset, Product
from medallion_lab.errors import UsageError
from medallion_lab.gate.engine import open_engine
from medallion_lab.gate.vet import vet_dataset, vet_unbuilt
from medallion_lab.pipeline.parcels import layout_of
from medallion_lab.pipeline.run import Listener, Run
from medallion_lab.pipeline.trial.history import History, existing_database, read_history
from medallion_lab.pipeline.trial.inbox import Inbox, Named, is_part_of_contract, recognise
from medallion_lab.pipeline.trial.rehearsal import OFFENDERS, Rehearsal
from medallion_lab.scratch import scratch_folder
from medallion_lab.settings import Settings
from medallion_lab.sources.archive import Archive
from medallion_lab.sources.readers import Records, open_records
from medallion_lab.warehouse.db import Name
from medallion_lab.warehouse.deliveries import Delivery
from medallion_lab.warehouse.shadow import Shadow, ShadowStore
from medallion_lab.wording import listed


@dataclass(frozen=True)
class Trial:
    product: Product
    settings: Settings
    listener: Listener
    url: str | None
    """Of a database that was there already."""
    history: History
    inbox: Inbox
    new: Mapping[str, Sequence[Delivery]]
    """For each dataset on trial."""
    named: Sequence[Named]
    """If any, only their partitions are reported."""

    @contextmanager
    def rehearse(self, *, waive_changes: bool = False) -> Iterator[dict[str, Rehearsal]]:
        product = self.product
        with ExitStack() as stack:
            # Not the gate's engine, where a rule that raises would abort the shadow's transaction.
            shadow = Shadow(stack.enter_context(open_engine(product.spec.timezone)), product)
            run = Run("check", product, self.settings, shadow, self.listener, stack)
            for table in (Name("entries"), OFFENDERS) if self.history.entries else ():
                shadow.insert(table, self.history.entries.reader(), ["rules"])  # type: ignore[union-attr]

            def read(dataset: Dataset, delivery: Delivery) -> Records:
                archive = self.inbox.spool if delivery.id > self.history.last_delivery else run.archive
                file, layout = delivery.file, layout_of(dataset, delivery.source)
                return archive.read(delivery.sha256, file, lambda path: open_records(path, file, layout))

            rehearsals, revisions = {}, {**dict.fromkeys(product.datasets, 0), **self.history.revisions}
            for name, new in self.new.items():
                dataset = product.datasets[name]
                store, past = ShadowStore(shadow, product, dataset), self.history.of(dataset)
                rehearsals[name] = Rehearsal(run, store, past, new, partial(read, dataset), waive_changes=waive_changes)
                rehearsals[name].perform(revisions)
            yield rehearsals


@contextmanager
def open_trial(
    product: Product, settings: Settings, files: Sequence[Path], listener: Listener, *, use_history: bool = True
) -> Iterator[Trial]:
    with open_engine(product.spec.timezone) as engine:
        for dataset in product.datasets.values():
            vet_dataset(engine, dataset)
    for table in product.gold.values():
        vet_unbuilt(table)
    found = {file: recognise(product, file) for file in files}
    others = [file for file in files if not found[file]]
    if strangers := [str(file) for file in others if not is_part_of_contract(product, file)]:
        patterns = [s.where for d in product.datasets.values() for s in d.sources.values() if s.spec.files]
        raise UsageError(f"No source takes {listed(strangers)}. The product reads: {listed(patterns, 12)}.")
    named = [one for several in found.values() for one in several]
    # A change to the contract bears on every file.
    chosen = [] if others else named
    datasets = _with_parents(product, {one.dataset for one in chosen} or set(product.datasets))
    with ExitStack() as stack:
        url = existing_database(settings) if use_history else None
        history = read_history(url, product, datasets, stack) if url else History()
        spool = Archive(stack.enter_context(scratch_folder()))
        inbox = Inbox(product, spool, named, history.last_delivery)
        new = {dataset.name: inbox.new_deliveries(dataset, history.of(dataset).deliveries) for dataset in datasets}
        yield Trial(product, settings, listener, url, history, inbox, new, chosen)


def _with_parents(product: Product, names: set[str]) -> list[Dataset]:
    for dataset in reversed(list(product.datasets.values())):
        if dataset.name in names:
            names |= dataset.reads
    return [dataset for dataset in product.datasets.values() if dataset.name in names]

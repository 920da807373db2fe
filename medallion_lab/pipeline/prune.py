"""Retention: drop old versions, deliveries that no longer count, and closed history. Silver stays as it is."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime

from medallion_lab.contract.model import Dataset
from medallion_lab.contract.spec import RetentionSpec
from medallion_lab.pipeline.ingest import intake_lock
from medallion_lab.pipeline.namesake import refuse_namesake
from medallion_lab.pipeline.refine import standing_of, unsettled
from medallion_lab.pipeline.run import Run
from medallion_lab.pipeline.standing import Standing
from medallion_lab.warehouse import retention
from medallion_lab.warehouse.db import Row
from medallion_lab.warehouse.deliveries import Delivery
from medallion_lab.warehouse.store import Store
from medallion_lab.wording import counted


def bronze_lock(product: str) -> str:
    """No file leaves Bronze while another holds it."""
    return f"bronze:{product}"


def prune(run: Run, kept: RetentionSpec) -> None:
    db, product = run.db, run.product
    refuse_namesake(db, product.name, run.settings)
    with db.lock(bronze_lock(product.name), lambda: run.listener.progress("Waiting for a verification")):
        with run.turn():
            before = retention.days_ago(db, kept.days)
            with db.transaction():
                versions = retention.drop_versions(db, product.name, kept.versions)
            deliveries = sum(_prune_dataset(run, dataset, before) for dataset in product.datasets.values())
            with db.transaction():
                runs = retention.forget_history(db, product.name, before)
        freed = _empty_bronze(run)
    retention.free_space(db, product.name)
    run.note(
        "prune",
        f"Pruned {counted(len(versions), 'version')}, {counted(deliveries, 'replaced file')} "
        f"({counted(freed, 'byte')} of Bronze) and {counted(runs, 'run')}. "
        f"The retention is {counted(kept.versions, 'version')} and {counted(kept.days, 'day')}.",
        details={"versions": versions, "deliveries": deliveries, "bytes": freed, "runs": runs},
    )


def _prune_dataset(run: Run, dataset: Dataset, before: datetime) -> int:
    db, product = run.db, run.product
    standing, store = standing_of(db, product.name, dataset), Store(db, product, dataset)
    spare = list(_out_of_force(dataset, standing, retention.ages(db, product.name, dataset.name, before)))
    past = [d.id for d in spare if d.id in standing.remembered or d.loaded]
    # What a past snapshot's rows still do shows only in a Silver that is up to date.
    settled = not unsettled(db, product.name, dataset)
    needed = retention.snapshots_in_use(store, past) if settled else set(past)
    going = _whole_snapshots(standing, {d.id for d in spare} - needed)
    with db.transaction():
        if going:
            retention.forget_deliveries(store, going)
        if settled and not store.referenced and (idle := _with_nothing_behind(standing_of(db, product.name, dataset))):
            retention.drop_tombstones(store, idle)
    return len(going)


def _out_of_force(dataset: Dataset, standing: Standing, ages: Mapping[int, Row]) -> Iterator[Delivery]:
    """Those that count neither now, nor at the start of the period, nor if today's were withdrawn."""
    history, live = standing.history, set(standing.live_ids)
    back_then = [replace(d, withdrawn=ages[d.id].was_withdrawn) for d in history if ages[d.id].is_old]
    stepped_back = [replace(d, withdrawn=d.withdrawn or d.id in live) for d in history]
    kept = live.union(Standing(dataset, back_then).live_ids, Standing(dataset, stepped_back).live_ids)
    for delivery in history:
        age = ages[delivery.id]
        counts = delivery.id in kept or delivery.loaded == "live" or age.has_open_records
        if age.is_old and not counts and not delivery.pruned and delivery.source in dataset.sources:
            yield delivery


def _whole_snapshots(standing: Standing, spare: set[int]) -> list[int]:
    """The files of one snapshot go together: withdrawals may bring it back, and a part would pass for all of it."""
    files = [d for d in standing.current if d.source in standing.snapshots]
    staying = {(d.source, d.partition) for d in files if d.id not in spare}
    return sorted(spare.difference(d.id for d in files if (d.source, d.partition) in staying))


def _with_nothing_behind(standing: Standing) -> list[int]:
    """Where no child names a key, its tombstone only hides the key's rows in older snapshots."""
    remembered = [d for d in standing.history if d.id in standing.remembered]
    oldest = min((d.position for d in remembered if not d.pruned), default=None)
    return [d.id for d in remembered if d.pruned and (oldest is None or d.position < oldest)]


def _empty_bronze(run: Run) -> int:
    """After the ledger, and between intakes: an intake archives a file before it records the delivery."""
    with run.db.lock(intake_lock(run.product.name), lambda: run.listener.progress("Waiting for the intake")):
        spare = retention.spare_files(run.db, run.product.name)
        return sum(spare[sha256] for sha256 in run.archive.remove(spare.keys()))

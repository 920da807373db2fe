"""The decisions about deliveries, partitions and the pointer."""

from collections.abc import Mapping
from pathlib import PurePath

from medallion_lab.contract.model import Dataset
from medallion_lab.errors import QualityError, UsageError
from medallion_lab.pipeline.findings import obstacles
from medallion_lab.pipeline.refine import standing_of
from medallion_lab.pipeline.run import Run
from medallion_lab.pipeline.task import content_of
from medallion_lab.warehouse import decisions, deliveries, partitions, registry, releases
from medallion_lab.warehouse.decisions import Signature
from medallion_lab.warehouse.views import ConsumerError
from medallion_lab.wording import listed, unknown


def withdraw(run: Run, dataset: Dataset, file: str, signature: Signature) -> None:
    """Retire the last delivery under a name. The file may stay where it is: it is not new."""
    db, product = run.db, run.product
    before = standing_of(db, product.name, dataset)
    by_name = {delivery.file: delivery for delivery in before.history if not delivery.withdrawn}
    typed = PurePath(file)
    exact = [name for name in by_name if typed in (PurePath(name), product.folder / name)]
    names = exact or [name for name in by_name if PurePath(name).parts[-len(typed.parts) :] == typed.parts]
    if len(names) != 1:
        raise UsageError(f"{file} could be any of {listed(names)}" if names else unknown("delivery", file, by_name))
    delivery = by_name[names[0]]
    if delivery.pruned:
        raise UsageError(f"{delivery.file} has been pruned, so it is in Silver no more.")
    with db.transaction():
        details = {"file": delivery.file, "delivery": delivery.id}
        decision = _record(
            run, "withdraw", signature, f"withdrew {delivery.file}", details, dataset.name, delivery.partition
        )
        deliveries.withdraw(db, delivery.id, decision)
        missed = {d.id for d in before.missed}
        if gone := [d.file for d in standing_of(db, product.name, dataset).missed if d.id not in missed]:
            words = f"What came before it has been pruned, so nothing takes its place: {listed(gone)}"
            run.note("decision", words, level="warning", dataset=dataset.name)
        if delivery.loaded:
            registry.bump(db, product.name, dataset.name)


def waive(run: Run, dataset: Dataset, partition: str, rule: str, signature: Signature) -> None:
    db, product = run.db, run.product
    if rule not in dataset.rules:
        raise UsageError(unknown("rule", rule, dataset.rules))
    stored = partitions.find(db, product.name, dataset.name, partition)
    blocks = {f.rule: f for f in obstacles(db, product) if (f.dataset, f.partition) == (dataset.name, partition)}
    if final := [f.sentence for f in blocks.values() if f.final and (f.rule == rule or rule not in blocks)]:
        raise QualityError("\n".join([*final, "That cannot be waived."]))
    if not stored or rule not in blocks:
        others = f"; it is blocked by {listed(list(blocks))}" if blocks else ""
        raise UsageError(f"{rule} does not block {dataset.name} {partition}{others}.\nLook:  medallion status")
    details = {"rule": rule, "content": content_of(deliveries.by_id(db, stored.deliveries))}
    with db.transaction():
        _record(
            run, "waive", signature, f"waived {rule} for {dataset.name} {partition}", details, dataset.name, partition
        )


def rollback(run: Run, version: int | None, signature: Signature) -> None:
    db, product = run.db, run.product
    served = releases.pointer(db, product.name).version
    if served is None:
        raise UsageError("Nothing is published, so there is nothing to roll back.")
    target = releases.latest_release(db, product.name, below=served if version is None else version + 1)
    if not target or version not in (None, target.version):
        wanted = f"before {served}" if version is None else str(version)
        raise UsageError(f"There is no version {wanted}.\nLook:  medallion history")
    if target.pruned:
        raise UsageError(f"Version {target.version} has been pruned.\nLook:  medallion history")

    def flip() -> None:
        releases.roll_back(db, product.name, target)
        _record(
            run, "rollback", signature, f"rolled back from version {served}", {"from": served, "to": target.version}
        )
        message = f"Consumers see version {target.version}, which is pinned until:  medallion resume"
        run.note("published", message, details={"version": target.version, "candidate": target.id})

    try:
        db.patiently(flip, f"{product.name}'s published tables")
    except ConsumerError as error:
        raise UsageError(f"Version {target.version} has other columns, and {error}.") from None


def resume(run: Run, signature: Signature) -> None:
    if not releases.pointer(run.db, run.product.name).pinned:
        raise UsageError("No rollback has pinned the version, so there is nothing to resume.")
    with run.db.transaction():
        releases.unpin(run.db, run.product.name)
        _record(run, "resume", signature, "resumed publication", {})


def _record(
    run: Run,
    verb: str,
    signature: Signature,
    words: str,
    details: Mapping[str, object],
    dataset: str | None = None,
    partition: str | None = None,
) -> int:
    place = {"dataset": dataset, "partition": partition}
    decision = decisions.record(run.db, run.product.name, run.id, verb, signature, details, undoes=None, **place)
    run.note(
        "decision", f"Decision {decision}: {signature.by} {words}", dataset=dataset, details={"decision": decision}
    )
    return decision

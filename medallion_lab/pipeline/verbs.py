"""Each thing that an operator can ask for, whole. A verb that publishes ends with a candidate to certify."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from medallion_lab.errors import UsageError
from medallion_lab.gate.engine import literal
from medallion_lab.gate.selection import Selection
from medallion_lab.pipeline import fixes, recover
from medallion_lab.pipeline.build import build
from medallion_lab.pipeline.edits import edited_patches
from medallion_lab.pipeline.incidents import reconcile
from medallion_lab.pipeline.ingest import ingest
from medallion_lab.pipeline.preview import Decide, preview
from medallion_lab.pipeline.refine import refine
from medallion_lab.pipeline.run import Run
from medallion_lab.warehouse import partitions
from medallion_lab.warehouse.decisions import Signature
from medallion_lab.wording import unknown


def advance(
    run: Run,
    sources: Collection[str],
    *,
    quiet_for: float = 0,
    replays: Collection[tuple[str, str]] = (),
    silver: bool = True,
    gold: bool = True,
) -> None:
    """Take what is new from the datasets in `sources`, and go on as far as asked. A stopped source stops no other."""
    stopped = ingest(run, sources, quiet_for, refining=silver or gold) if sources else None
    if replays or (silver and not gold):
        refine(run, set_aside_in(run, replays))
    if gold:
        build(run)
    if stopped:
        raise stopped


def set_aside_in(run: Run, among: Collection[tuple[str, str]]) -> list[tuple[str, str]]:
    accounts = partitions.accounts(run.db, run.product.name)
    waiting = [(a.dataset, a.partition) for a in accounts if a.quarantined or a.held or a.status != "loaded"]
    return [place for place in waiting if place in among]


def replay(run: Run, dataset: str | None, partition: str | None) -> None:
    with run.turn():
        refine(run, set_aside_in(run, _places(run, dataset, partition)))
        build(run)


def reprocess(run: Run, dataset: str | None, partition: str | None) -> None:
    with run.turn():
        names = sorted({name for name, _ in _places(run, dataset, partition)})
        partitions.expire(run.db, run.product.name, names, partition)
        build(run)


def fix(
    run: Run,
    name: str,
    selection: Selection,
    values: Mapping[str, str],
    expressions: Mapping[str, str],
    signature: Signature | None,
) -> None:
    """Here and below, a decision without a signature is only previewed."""
    dataset = run.product.dataset(name)
    if both := sorted(values.keys() & expressions.keys()):
        raise UsageError(f"Give {both[0]} with either --set or --set-sql.")
    cells = {**{column: literal(value) for column, value in values.items()}, **expressions}
    if not cells:
        raise UsageError("Say what to change:  --set COLUMN=VALUE, --set-sql COLUMN=SQL or --from FILE")
    _require_choice(selection)
    with run.turn():
        patches = fixes.select_patches(run, dataset, selection, cells)
        details = fixes.describe(dataset, selection, cells)
        _decide(run, lambda run, signed: fixes.record_patches(run, dataset, "fix", patches, signed, details), signature)


def fix_from(run: Run, name: str, path: Path, signature: Signature | None) -> None:
    dataset = run.product.dataset(name)
    with run.turn():
        patches, details = edited_patches(run, dataset, path), {"file": path.name}
        _decide(run, lambda run, signed: fixes.record_patches(run, dataset, "fix", patches, signed, details), signature)


def discard(run: Run, name: str, selection: Selection, signature: Signature) -> None:
    """Unlike a fix, it needs no replay: there is nothing to judge."""
    dataset = run.product.dataset(name)
    _require_choice(selection)
    with run.turn():
        refine(run)
        reconcile(run)
        patches = fixes.select_patches(run, dataset, selection, None)
        fixes.record_patches(run, dataset, "discard", patches, signature, fixes.describe(dataset, selection, None))
        refine(run)
        reconcile(run, given_up=True)


def undo(run: Run, name: str, decision: int | None, selection: Selection, signature: Signature | None) -> None:
    dataset = run.product.dataset(name)
    with run.turn():
        _decide(run, lambda run, signed: fixes.undo(run, dataset, decision, selection, signed), signature)


def withdraw(run: Run, name: str, file: str, signature: Signature) -> None:
    with run.turn():
        recover.withdraw(run, run.product.dataset(name), file, signature)
        refine(run)
        reconcile(run, given_up=True)
        build(run)


def waive(run: Run, name: str, partition: str, rule: str, signature: Signature) -> None:
    with run.turn():
        recover.waive(run, run.product.dataset(name), partition, rule, signature)
        build(run)


def rollback(run: Run, version: int | None, signature: Signature) -> None:
    with run.turn():
        recover.rollback(run, version, signature)


def resume(run: Run, signature: Signature) -> None:
    with run.turn():
        recover.resume(run, signature)
        build(run)


def _decide(run: Run, decide: Decide, signature: Signature | None) -> None:
    if signature:
        decide(run, signature)
    else:
        preview(run, decide)


def _require_choice(selection: Selection) -> None:
    if selection == Selection():
        raise UsageError("Say which records, with --where, --partition or --rule.")


def _places(run: Run, dataset: str | None, partition: str | None) -> Sequence[tuple[str, str]]:
    names = [run.product.dataset(dataset).name] if dataset else run.product.datasets
    known = [(p.dataset, p.partition) for p in partitions.of_product(run.db, run.product.name) if p.dataset in names]
    chosen = [place for place in known if partition in (None, place[1])]
    if partition and not chosen:
        raise UsageError(unknown("partition", partition, {name for _, name in known}))
    return chosen

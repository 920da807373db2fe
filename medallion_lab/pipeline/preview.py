"""Say what a decision would do, by making it and replaying it in a transaction that is rolled back."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from medallion_lab.gate.selection import OPEN
from medallion_lab.pipeline.findings import Finding, obstacles
from medallion_lab.pipeline.refine import refine
from medallion_lab.pipeline.run import Listener, Run
from medallion_lab.warehouse import preview as ledger
from medallion_lab.warehouse.db import Row
from medallion_lab.warehouse.decisions import Signature
from medallion_lab.wording import counted, listed

Decide = Callable[[Run, Signature], None]
Blocks = Mapping[tuple[str, str], Sequence[Finding]]


def preview(run: Run, decide: Decide) -> None:
    trial = replace(run, listener=Listener())
    run.listener.progress("Trying it out")
    with run.db.undone():
        # What was already waiting for a run is no effect of this decision.
        refine(trial)
        before = _blocks(run)
        ledger.remember(run.db, run.product.name)
        decide(trial, Signature("preview", "preview"))
        refine(trial)
        moves = ledger.moves(run.db, run.product.name, run.id)
        lines = [*_on_named(moves), *_on_others(moves), *_on_blocks(before, _blocks(run))]
    run.listener.note("info", "\n".join([*lines, "This was a preview: nothing is recorded."]))


def _on_named(moves: Sequence[Row]) -> Iterator[str]:
    fates: Counter[str] = Counter({"be released": 0})
    rules: dict[str, Counter[str]] = {}
    for move in (move for move in moves if move.named):
        fate = _fate(move)
        fates[fate] += move.records
        if move.after in OPEN:
            rules.setdefault(fate, Counter()).update(dict.fromkeys(move.rules, move.records))
    yield f"Of {counted(fates.total(), 'record')}:"
    for fate, count in fates.items():
        by = [f"{rule} ({records:,})" for rule, records in rules.get(fate, Counter()).most_common()]
        yield f"  {count:,} would {fate}" + (f", by {listed(by, 10)}" if by else "")


def _fate(move: Row) -> str:
    if move.after in OPEN:
        return f"{'stay' if move.after == move.before else 'be'} {move.after}"
    if move.after == "blocked":
        return "pass, and wait in a blocked partition"
    if move.after == "discarded":
        return "be discarded"
    if move.after == "accepted":
        return "be released" if move.before else "be in Silver, though not set aside now"
    return f"pass, and count as {move.after}"


def _on_others(moves: Sequence[Row]) -> Iterator[str]:
    others: Counter[tuple[str, str, str]] = Counter()
    for move in (move for move in moves if not move.named):
        fate = "follow" if move.after == "accepted" else _fate(move)
        others[move.before or "other", move.dataset, fate] += move.records
    for (state, dataset, fate), count in others.items():
        yield f"{counted(count, f'{state} record')} of {dataset} would {fate}."


def _blocks(run: Run) -> Blocks:
    found: dict[tuple[str, str], list[Finding]] = {}
    for finding in obstacles(run.db, run.product):
        if finding.partition:
            found.setdefault((finding.dataset, finding.partition), []).append(finding)
    return found


def _on_blocks(before: Blocks, after: Blocks) -> Iterator[str]:
    for place in sorted({*before, *after}):
        label = " ".join(place)
        if place not in after:
            yield f"The block on {label} would lift."
        for finding in after.get(place, ()):
            yield f"{label} would {'stay' if place in before else 'be'} blocked by {finding.rule}: {finding.observed}."

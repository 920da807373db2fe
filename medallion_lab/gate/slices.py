"""`change` on a Gold table: every slice that differs from the published version is judged."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal

from medallion_lab.contract.rules import Rule
from medallion_lab.gate.measures import baseline, compare


@dataclass(frozen=True)
class Slice:
    name: str
    value: Decimal | None
    published: Decimal | None
    in_candidate: bool
    in_release: bool


@dataclass(frozen=True)
class Step:
    slice: str
    passed: bool
    words: str


def judge_slices(rule: Rule, slices: Sequence[Slice], approved: Collection[str], *, hide: bool) -> list[Step]:
    """Judge `slices`, which are in order. `approved` names those that were published though they failed."""
    steps = []
    unaided: list[Decimal] = []
    aided: list[Decimal] = []
    for item in slices:
        passed = True
        if item.in_release:
            if item.value != item.published or not item.in_candidate:
                passed, words = compare(rule, item.value, item.published, hide=hide)
                steps.append(Step(item.name, passed, words))
        else:
            bases = [baseline(rule, unaided), *aided] if unaided or not aided else aided
            readings = [compare(rule, item.value, base, hide=hide) for base in bases]
            passed, words = next((reading for reading in readings if reading[0]), readings[0])
            steps.append(Step(item.name, passed, words))
        # A restatement that fails leaves the published value as what its successors are compared with.
        trusted = item.value if passed else item.published
        if trusted is None:
            continue
        if item.name in approved:
            aided.append(trusted)
        else:
            unaided.append(trusted)
            aided.clear()
    return steps

"""Verdicts on one number: against bounds, or against history."""

from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from statistics import median

from medallion_lab.contract.rules import Rule
from medallion_lab.gate.verdict import Verdict
from medallion_lab.wording import HIDDEN, number, percent


def as_measure(value: object) -> Decimal | None:
    """A value that is not a finite number is unknown."""
    try:
        exact = Decimal(str(value))
    except InvalidOperation:
        return None
    return exact if exact.is_finite() else None


def within_bounds(rule: Rule, value: Decimal | None, total: int, *, hide: bool) -> Verdict:
    subject = rule.spec.metric or "the query's value"
    if value is None:
        if not total and rule.kind == "metric":
            return Verdict(rule, "skipped", "there is no record to measure")
        return Verdict(rule, "failed", f"{subject} is empty or not a number", total_rows=total)
    low, high = rule.spec.min, rule.spec.max
    inside = (low is None or value >= Decimal(low)) and (high is None or value <= Decimal(high))
    shown = HIDDEN if hide else number(value)
    return Verdict(rule, "passed" if inside else "failed", f"{subject} is {shown}", total_rows=total)


def baseline(rule: Rule, earlier: Sequence[Decimal]) -> Decimal | None:
    """What to compare with, given the trusted values before this one, oldest first."""
    spec = rule.spec.baseline
    if not earlier:
        return None
    if spec and spec.lowest_of:
        return min(earlier[-spec.lowest_of :])
    return median(earlier[-spec.median_of :]) if spec and spec.median_of else earlier[-1]


def compare(rule: Rule, value: Decimal | None, base: Decimal | None, *, hide: bool) -> tuple[bool, str]:
    """Whether a change is within the rule's bounds, and the change in words. A lost value is a drop of 100%."""
    if not base:
        return True, f"{rule.sql} has {'no' if base is None else 'a zero'} baseline to compare with"
    move = -abs(base) if value is None else value - base
    limit = rule.spec.max_drop if move < 0 else rule.spec.max_rise
    words = f"{rule.sql} {'fell' if move < 0 else 'rose'} {percent(abs(move / base))}" if move else f"{rule.sql} held"
    if not hide:
        words += f" (from {number(base)} to {'nothing' if value is None else number(value)})"
    return limit is None or abs(move) <= limit * abs(base), words

from decimal import Decimal
from pathlib import Path

import pytest

from medallion_lab.contract.document import Place
from medallion_lab.contract.rules import Policy
from medallion_lab.contract.spec import RuleSpec
from medallion_lab.gate.slices import Slice, judge_slices


def judged(candidate, published=None, approved="", **options):
    """Each letter names a slice."""
    spec = RuleSpec.model_validate({"name": "r", "change": "sum(x)", "max_drop": "30%"} | options)
    rule, published = Policy({}, "owner").written(spec, Place(Path(), {})), published or {}
    now, before = ({name: Decimal(value) for name, value in values.items()} for values in (candidate, published))
    slices = [Slice(n, now.get(n), before.get(n), n in now, n in before) for n in sorted(now | before)]
    return judge_slices(rule, slices, set(approved), hide=False)


def failing(*args, **options):
    return "".join(step.slice for step in judged(*args, **options) if not step.passed)


@pytest.mark.parametrize(("value", "failed"), [("70", ""), ("69.99", "b"), ("110", ""), ("110.01", "b")])
def test_a_change_of_exactly_the_bound_passes(value, failed):
    assert failing({"a": 100, "b": value}, max_rise="10%") == failed


def test_a_failed_slice_is_no_baseline():
    assert failing({"a": 100, "b": 25, "c": 25, "d": 90}) == "bc"


def test_only_slices_that_differ_are_judged_each_against_its_published_value():
    steps = judged({"a": 100, "b": 10, "c": 50}, {"a": 100, "b": 10, "c": 200})
    assert [(step.slice, step.passed, step.words) for step in steps] == [
        ("c", False, "sum(x) fell 75% (from 200 to 50)")
    ]


@pytest.mark.parametrize("value", [100, -100])
def test_a_vanished_slice_is_a_drop_of_100_percent(value):
    (step,) = judged({}, {"a": value})
    assert (step.passed, "fell 100%" in step.words) == (False, True)


@pytest.mark.parametrize(("value", "failed"), [(100, ""), (25, ""), (50, "c"), (10, "c")])
def test_after_an_approved_slice_either_level_passes(value, failed):
    published = {"a": 100, "b": 25}
    assert failing(published | {"c": value}, published, "b", max_rise="30%") == failed


def test_an_approved_level_ends_with_the_next_unaided_slice():
    published = {"a": 100, "b": 25, "c": 100}
    assert failing(published | {"d": 25}, published, "b") == "d"


def test_an_approved_slice_is_the_baseline_when_there_is_no_other():
    assert failing({"a": 25, "b": 1}, {"a": 25}, "a") == "b"


@pytest.mark.parametrize(
    ("baseline", "last", "failed"),
    [({"lowest_of": 3}, 35, ""), ({"lowest_of": 2}, 35, "d"), ({"median_of": 3}, 56, ""), ({"median_of": 3}, 55, "d")],
)
def test_a_baseline_can_look_further_back(baseline, last, failed):
    assert failing({"a": 50, "b": 80, "c": 200, "d": last}, baseline=baseline) == failed


def test_with_no_baseline_or_a_zero_one_the_rule_passes_and_says_so():
    steps = judged({"a": 0, "b": 5}, max_rise="1%")
    assert [(step.passed, step.words) for step in steps] == [
        (True, "sum(x) has no baseline to compare with"),
        (True, "sum(x) has a zero baseline to compare with"),
    ]

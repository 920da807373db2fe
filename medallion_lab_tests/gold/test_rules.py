import pytest

from medallion_lab.errors import QualityError
from medallion_lab_tests.gold.helpers import approve, last_events, open_incidents, sell

RULES = {
    "required": {"column": "note", "required": True},
    "unique": {"column": "revenue", "unique": True},
    "bounds": {"column": "revenue", "min": 1, "max": 10},
    "dates": {"column": "day", "max": "2026-03-01"},
    "values": {"column": "code", "values": ["010"]},
    "pattern": {"column": "code", "pattern": "01."},
    "check": {"check": "note = 'fine'"},
    "metric": {"metric": "sum(revenue)", "max": 10},
    "query": {"query": "select (select sum(revenue) from revenue) + count(*) from orders", "max": 11},
}
SQL = """select day, amount as revenue, case when amount <= 10 then 'fine' end as note, '0' || amount::int as code
         from orders"""


def test_every_kind_of_rule_passes_good_gold_and_rejects_bad(shop):
    shop.define(revenue={"sql": SQL, "rules": [{"name": name, **rule} for name, rule in RULES.items()]})
    assert (sell(shop, {1: 10}), shop.version) == (0, 1)
    assert (sell(shop, {2: 100, 3: 100}), shop.version, shop.total) == (3, 1, 10)
    assert open_incidents(shop) == sorted(RULES)
    failed = last_events(shop, "failed_rows")
    assert [failed[name] for name in RULES] == [2, 2, 2, 2, 2, 2, 2, 0, 0]


def test_nan_meets_no_bound(shop):
    rules = [{"name": "cell", "column": "x", "min": 0}, {"name": "sum", "metric": "sum(x)", "min": 0}]
    shop.define(revenue={"sql": "select 'NaN'::float as x", "rules": rules})
    assert (sell(shop, {1: 1}), open_incidents(shop)) == (3, ["cell", "sum"])


def test_an_observing_rule_publishes_and_alerts_unless_it_is_info(shop):
    rules = [{"name": severity, "check": "revenue < 10", "severity": severity} for severity in ("info", "warning")]
    shop.define(revenue={"rules": rules})
    assert (sell(shop, {1: 50}), shop.version, open_incidents(shop)) == (0, 1, ["warning"])
    assert (sell(shop, {1: 5}), open_incidents(shop)) == (0, [])


def test_a_rule_that_raises_rejects_and_cannot_be_approved(shop):
    rules = {
        "check": {"check": "('x' || revenue)::int > 0", "severity": "info"},
        "metric": {"metric": "sum(('x' || revenue)::int)", "min": 0},
        "query": {"query": "select 1 / (count(*) - 2) from revenue", "min": 0},
        "many": {"query": "select revenue from revenue", "min": 0},
    }
    shop.define(revenue={"rules": [{"name": name, **rule} for name, rule in rules.items()]})
    assert sell(shop, {1: 5, 2: 5}) == 3
    assert {last_events(shop, "status")[name] for name in rules} == {"error"}
    with pytest.raises(QualityError, match="cannot be approved"):
        approve(shop)
    assert shop.version is None

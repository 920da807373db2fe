import pytest

from medallion_lab.errors import MedallionError
from medallion_lab_tests.gold.helpers import approve, expect, withdraw
from medallion_lab_tests.shop import COLUMNS

SECRET, SALARY = "zq@secret.example", "987.25"
HEADER = "order_id,day,amount,email,salary"
PRIVATE = {"email": {"type": "text", "sensitive": True}, "salary": {"type": "float", "sensitive": True}}
ORDERS = {"columns": COLUMNS | PRIVATE}
RULES = [
    {"name": "check", "check": "email = 'x'"},
    {"name": "metric", "metric": "max(salary)", "max": 1},
    {"name": "query", "query": "select max(salary) from orders", "max": 1},
    {"name": "change", "change": "sum(salary)", "max_drop": "1%"},
    expect("distinct", "column_distinct_values_to_be_in_set", column="email", value_set=["x"]),
    expect("rows", "column_values_to_be_in_set", column="email", value_set=["x"]),
]
RAISING = [
    {"name": "cast", "check": "email::int > 0"},
    {"name": "cast_in_query", "query": "select max(email::int) from orders", "max": 1},
    expect("mean", "column_mean_to_be_between", column="email", max_value=1),
]


def leaks(shop):
    tables = ("dq_events", "journal", "incidents", "releases", "runs", "status")
    queries = [f"select t::text from medallion.{table} t" for table in tables]
    queries.append("select concat(verdicts, blocks) from medallion.partitions")
    rows = [row for query in queries for (row,) in shop.sql(query)]
    return [text for text in (*rows, shop.said) if "secret.example" in text or SALARY in text]


@pytest.fixture
def private(shop):
    shop.write("inbox/2026-03-01.csv", f"{HEADER}\na,2026-03-01,1,{SECRET},{SALARY}\n")
    shop.write("inbox/2026-03-02.csv", f"{HEADER}\nb,2026-03-02,1,z{SECRET},{SALARY}\n")
    return shop


def test_no_verdict_on_gold_shows_a_sensitive_value(private):
    people = {"sql": "select email, salary from orders", "slice": "email"}
    private.define(orders=ORDERS, revenue=people | {"rules": RULES})
    assert (private.run(), approve(private), withdraw(private, 2), leaks(private)) == (3, 0, 3, [])
    private.define(orders=ORDERS, revenue=people | {"rules": RAISING})
    assert (private.run(), leaks(private)) == (3, [])


def test_no_verdict_on_a_dataset_shows_a_sensitive_value(private):
    private.define(orders=ORDERS | {"rules": [rule | {"severity": "warning"} for rule in RULES + RAISING]})
    assert (private.run(), leaks(private)) == (3, [])


def test_no_failure_to_build_shows_a_sensitive_value(private):
    private.write("gold.py", "def numbers(orders): return orders.email.astype(int)")
    for table in ({"sql": "select email::int from orders"}, {"python": "gold.py:numbers"}):
        private.define(orders=ORDERS, gold={"numbers": table})
        with pytest.raises(MedallionError, match="details are hidden"):
            private.run()
    assert leaks(private) == []

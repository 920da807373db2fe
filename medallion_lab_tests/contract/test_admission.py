import pytest

from medallion_lab.errors import ProductError
from medallion_lab_tests.shop import REVENUE

PYTHON = {"python": "gold.py:made"}


def ruled(table=REVENUE, **rule):
    return {"revenue": table | {"rules": [{"name": "r", **rule}]}}


MISTAKES = [
    ({"revenue": {"sql": "select amuont from orders"}}, r"gold.revenue.sql.*orders.amount"),
    ({"revenue": {"sql": "select day from orders group day"}}, r"gold.revenue.sql.*syntax error"),
    ({"revenue": {"sql": "select day, day from orders"}}, r"gold.revenue.sql.*more than once"),
    ({"revenue": {"sql": "select day as _day from orders"}}, r"gold.revenue.*cannot name a column"),
    ({"revenue": {"sql": "select from orders"}}, r"gold.revenue.*needs a column"),
    ({"revenue": REVENUE | {"slice": "dya"}}, r"gold.revenue.slice.*did you mean 'day'"),
    (ruled(check="revenu > 0"), r"rules\[0\].check.*did you mean 'revenue'"),
    (ruled(change="sum(revenu)", max_drop="5%"), r"rules\[0\].change.*did you mean 'revenue'"),
    (ruled(column="revenu", min=0), r"rules\[0\].column.*did you mean 'revenue'"),
    (ruled(column="day", min=0), r"rules\[0\].*not a valid date"),
    (ruled(column="day", references="orders.day"), r"rules\[0\].*no row to hold"),
    (ruled(query="select sum(revenu) from revenue", min=0), r"rules\[0\].query.*revenue.revenue"),
    (ruled(query="select 1, 2", min=0), r"rules\[0\].query.*one value"),
    (ruled(expect="expect_column_values_to_be_unique", **{"with": {"column": "dya"}}), r"did you mean 'day'"),
    ({"revenue": {"python": "gold.py:mad"}}, r"did you mean 'made'"),
    ({"revenue": {"python": "gold.py:misnamed"}}, r"did you mean 'orders'"),
    (ruled(PYTHON, check="amount >"), r"rules\[0\].check.*does not work"),
    (ruled(PYTHON, expect="expect_column_to_exits"), r"did you mean 'expect_column_to_exist'"),
    (ruled(PYTHON, query="select 1 from revenue group day", min=0), r"rules\[0\].query.*syntax error"),
    ({"made": PYTHON, "after": {"sql": "select 1 from made group day"}}, r"gold.after.sql.*syntax error"),
]


def test_a_mistake_in_gold_is_refused_before_anything_runs(shop, subtests):
    shop.deliver(1, "a,@,1")
    shop.write("gold.py", "def made(orders): return orders\ndef misnamed(order): return order\n")
    for gold, words in MISTAKES:
        shop.define(gold=gold)
        with subtests.test(words), pytest.raises(ProductError, match=words):
            shop.run()
    assert shop.value("select count(*) from medallion.deliveries") == 0
    assert shop.value("select count(*) from medallion.products") == 0


def test_the_command_exits_2_for_an_invalid_product(shop):
    shop.define(orders={"kye": ["order_id"]})
    assert shop.command("run") == 2
    assert "did you mean 'key'" in shop.said

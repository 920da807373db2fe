import json

import pytest

UNUSUAL = [
    "table orders",
    "select day from orders; -- the end",
    "select $a$;)$a$ as t, E'\\';' as u from orders /* a /* nested; */ comment */",
    "select amount from orders order by amount using <",
    "select j.day from orders a join orders b using (day) as j",
    "select collation for (order_id) as c from (values (1)) v, (select * from only orders) o",
    "select order_id::bit varying(3) as b from orders",
    "select order_id from current_date, orders",
    "select day from shop_silver.orders",
    "with orders as (select day from orders) select * from orders",
    "with recursive t(n) as (select 1 union select n from t) cycle n set c using p select n from t, orders",
]


def gold(**queries):
    return "gold: " + json.dumps({name: {"sql": sql} for name, sql in queries.items()})


@pytest.mark.parametrize("sql", UNUSUAL)
def test_valid_postgresql_is_accepted_with_its_lineage(load, sql):
    assert load(gold(t=sql)).gold["t"].reads == {"orders"}


def test_a_column_named_like_a_table_makes_no_cycle_in_unusual_sql(load):
    product = load(gold(total="select 1 as total, 2 as top from orders order by top using <", top="table total"))
    assert list(product.gold) == ["total", "top"]


@pytest.mark.parametrize(
    "sql",
    [
        "drop table orders",
        "select 1; select 2",
        "select 1) a, (select 2",
        "select 'open",
        "-- nothing",
        "select * into copy from orders",
        "with gone as (delete from orders returning *) select * from gone",
    ],
)
def test_anything_but_one_select_is_refused(refusal, sql):
    assert "(gold.t.sql): the SQL" in refusal(gold(t=sql))


@pytest.mark.parametrize(
    ("sql", "sensitive"),
    [
        ("select day, count(*) from orders group by day", False),
        ("select upper(EMAIL) from orders", True),
        ("select * from orders", True),
        ("table orders", True),
        ("select to_jsonb(o) from orders o", True),
        ("select d from orders o (a, b, c, d)", True),
        ("select email from shop_silver.orders", True),
        ("select email from orders order by 1 using <", True),
    ],
)
def test_gold_that_may_carry_a_sensitive_column_is_sensitive_and_so_are_its_readers(load, sql, sensitive):
    tables = load(gold(t=sql, reader="select * from t")).gold
    assert [table.sensitive for table in tables.values()] == [sensitive, sensitive]

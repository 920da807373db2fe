import json

import pytest

from medallion_lab.contract.load import load_product
from medallion_lab.errors import UsageError
from medallion_lab.ledger import open_ledger
from medallion_lab.observe.lineage import impact
from medallion_lab.observe.lineage.tracing import trace
from medallion_lab.warehouse.reports import outline
from medallion_lab_tests.shop import COLUMNS, ORDERS, REVENUE, Shop

CUSTOMERS = {
    "owner": "crm",
    "sources": {"crm": {"files": "inbox/customers.csv"}},
    "key": ["customer_id"],
    "columns": {"customer_id": {"type": "text"}, "region": {"type": "text"}},
}
BUYER = {"customer_id": {"type": "text", "references": "customers.customer_id"}}
PRODUCT = {
    "datasets": {"customers": CUSTOMERS, "orders": ORDERS | {"columns": COLUMNS | BUYER}},
    "gold": {
        "revenue": REVENUE | {"owner": "finance"},
        "total": {"sql": "with orders as (select * from revenue) select sum(revenue) as total from orders"},
        "regions": {"sql": "select region, count(*) as customers from customers group by 1"},
    },
    "exposures": {"board": {"reads": ["total"], "owner": "ceo"}, "map": {"reads": ["regions"]}},
}


@pytest.fixture
def unrun(tmp_path):
    """A product whose database does not exist."""
    shop = Shop(tmp_path, "not a URL")
    shop.define(**PRODUCT)
    return shop


def reached(shop, name, side="downstream"):
    return [node["name"] for node in trace(load_product(shop.folder), name)[side]]


@pytest.mark.parametrize(
    ("name", "upstream", "downstream"),
    [
        ("crm", [], ["customers", "orders", "regions", "revenue", "total", "map", "board"]),
        ("orders", ["customers/crm", "orders/default", "customers"], ["revenue", "total", "board"]),
        ("regions", ["customers/crm", "customers"], ["map"]),
        ("board", ["customers/crm", "orders/default", "customers", "orders", "revenue", "total"], []),
        ("customers.region", ["customers/crm"], ["regions", "map"]),
        ("orders.order_id", ["orders/default"], []),
    ],
)
def test_lineage_runs_from_source_to_exposure(unrun, name, upstream, downstream):
    assert (reached(unrun, name, "upstream"), reached(unrun, name)) == (upstream, downstream)


def test_a_column_reaches_its_referrers_and_through_its_records_all_the_rest(unrun):
    assert reached(unrun, "customers.customer_id") == ["orders", "revenue", "total", "board"]
    assert reached(unrun, "customers.customer_id", "indirect") == ["regions", "map"]


@pytest.mark.parametrize(
    "table",
    [
        {"sql": "select * from orders"},
        {"sql": "select to_jsonb(o) as whole from orders o"},
        {"sql": "select day from orders where AMOUNT > 0"},
        {"sql": "select a.day from orders a join orders b using (amount)"},
        {"sql": "select a.day from orders a natural join orders b"},
        {"sql": "select c from orders o (a, b, c)"},
        {"python": "tables.py:revenue"},
    ],
    ids=str,
)
def test_no_way_of_reading_a_column_is_missed(unrun, table):
    unrun.write("tables.py", "def revenue(orders):\n    return orders\n")
    unrun.define(gold={"revenue": table, "days": {"sql": "select day, count(*) as n from orders group by 1"}})
    assert reached(unrun, "orders.amount") == ["revenue"]


def test_a_column_that_is_cleaned_from_another_carries_its_impact(unrun):
    columns = COLUMNS | {"sign": {"type": "text"}, "amount": {"type": "decimal(9,2)", "clean": "sign || amount"}}
    unrun.define(orders={"columns": columns})
    assert reached(unrun, "orders.sign") == ["revenue"]


def test_a_gold_table_may_have_the_name_of_its_dataset(unrun):
    unrun.define(gold={"orders": {"sql": "select * from orders"}}, exposures={"board": {"reads": ["orders"]}})
    assert [match["kind"] for match in trace(load_product(unrun.folder), "orders")["matches"]] == ["dataset", "gold"]
    assert reached(unrun, "board", "upstream") == ["orders/default", "orders", "orders"]


@pytest.mark.parametrize(("typo", "meant"), [("revenu", "revenue"), ("orders.amont", "amount"), ("Board", "board")])
def test_a_typo_gets_the_nearest_name(unrun, typo, meant):
    with pytest.raises(UsageError, match=f"did you mean '{meant}'"):
        reached(unrun, typo)


def test_the_commands_name_owners_before_any_run(unrun):
    assert unrun.command("impact revenue --json") == 0
    assert json.loads(unrun.said)["downstream"][-1] == {"kind": "exposure", "name": "board", "owner": "ceo"}
    assert unrun.command("lineage") == 0
    assert ["gold", "revenue", "finance", "orders"] in [line.split() for line in unrun.said.splitlines()]


def test_the_ledger_alone_knows_the_impact(shop):
    shop.define(**PRODUCT)
    shop.run()
    with open_ledger(shop.settings) as db:
        found = impact(outline(db, "shop"), "orders")
    assert (found.gold, found.exposures) == (["revenue", "total"], ["board"])

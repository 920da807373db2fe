from medallion_lab.defs import forms
from medallion_lab_tests.metrics.reading import Metrics
from medallion_lab_tests.shop import COLUMNS, ORDERS, SIGNED

STABLE = {"slice": "day", "rules": [{"name": "stable", "change": "sum(revenue)", "max_drop": "30%"}]}
CUSTOMERS = {
    "source": {"files": "customers.csv"},
    "key": ["id"],
    "block_above": "100%",
    "columns": {"id": {"type": "text"}, "age": {"type": "integer", "min": 0}},
}
HEADER = "order_id,day,amount,customer"


def test_a_block_explains_its_own_quarantine_and_no_other_days(shop):
    shop.define(orders={"block_above": "50%"})
    shop.deliver(1, "A,@,5", "B,@,5", "C,never,5")
    shop.deliver(2, "D,@,5", "E,@,-5", "F,@,-5")
    shop.run()
    assert Metrics(shop).causes == {"block_above": "", "amount_min": "orders.block_above", "day_type": ""}


def test_a_quarantine_that_outlasts_the_block_is_no_longer_explained(shop):
    shop.define(orders={"block_above": "50%"})
    shop.deliver(1, "D,@,5", "E,@,-5", "F,@,-5")
    shop.run()
    shop.do(forms.Waive(dataset="orders", partition="2026-03-01", rule="block_above", **SIGNED))
    assert Metrics(shop).causes == {"amount_min": ""}


def test_a_quarantined_parent_explains_its_own_children_only(shop):
    columns = COLUMNS | {"customer": {"type": "text", "references": "customers.id"}}
    shop.define(datasets={"customers": CUSTOMERS, "orders": ORDERS | {"columns": columns}})
    shop.write("customers.csv", "id,age\nann,30\nbob,-1\n")
    shop.deliver(1, "A,@,5,ann", "B,@,5,bob", header=HEADER)
    shop.run()
    metrics = Metrics(shop)
    assert metrics.causes == {"age_min": "", "customer_references": "customers.age_min"}
    assert metrics.value("held_records", dataset="orders") == 1
    shop.deliver(2, "C,@,5,nobody", header=HEADER)
    shop.run()
    assert Metrics(shop).causes == {"age_min": "", "customer_references": ""}


def test_a_stopped_source_explains_the_rejection_that_follows_it(shop):
    sources = {name: {"files": f"{name}/{{date}}.csv", "retry": {"attempts": 1}} for name in ("inbox", "erp")}
    orders = {key: value for key, value in ORDERS.items() if key != "source"} | {"sources": sources}
    shop.define(datasets={"orders": orders}, revenue=STABLE)
    shop.deliver(1, "A,@,5")
    shop.write("erp/2026-03-01.csv", "order_id,day,amount\nB,2026-03-01,95\n")
    shop.run()
    shop.deliver(2, "C,@,5")
    (shop.folder / "erp/2026-03-02.csv").symlink_to("away")
    shop.run()
    assert Metrics(shop).causes == {"source_available": "", "stable": "orders.source_available"}


def test_a_later_block_does_not_explain_an_earlier_rejection(shop):
    shop.define(revenue=STABLE)
    shop.deliver(1, "A,@,100")
    shop.run()
    shop.deliver(2, "B,@,1")
    shop.run()
    shop.deliver(3, "C,@", header="order_id,day")
    shop.run()
    assert Metrics(shop).causes == {"stable": "", "columns_present": ""}

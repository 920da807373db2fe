"""A shop with some of everything that a rebuild must get right."""

from medallion_lab.contract.load import load_product
from medallion_lab.defs import forms
from medallion_lab.pipeline import verify as checks
from medallion_lab.pipeline.run import Listener
from medallion_lab_tests.shop import COLUMNS, ORDERS, REVENUE, SIGNED
from medallion_lab_tests.silver.helpers import CUSTOMERS, TEXT, customers, discard, orders, withdraw

HEADER = "order_id,day,amount,customer"
DATASETS = {
    "customers": CUSTOMERS,
    "orders": ORDERS | {"columns": COLUMNS | {"customer": TEXT | {"references": "customers.id"}}},
}
STABLE = {"slice": "day", "rules": [{"name": "stable", "change": "sum(revenue)", "max_drop": "50%"}]}
SERVED = 131
ALL_BUT_THE_LEDGER = "drop schema shop_store, shop_silver, shop_published cascade"


def trade(shop):
    """A deleted parent, a fix, a discard, a held record, a withdrawn redelivery and an approved drop."""
    shop.define(datasets=DATASETS, gold={"revenue": REVENUE | STABLE})
    customers(shop, "a,1", "b,1", "c,1")
    orders(shop, 1, "1,@,100,a", "2,@,ten,b", "3,@,-1,a", "4,@,5,z", "5,@,x,a", header=HEADER)
    customers(shop, "a,2", "c,1")
    shop.fix("order_id = '2'", amount="10")
    discard(shop, "order_id = '3'")
    assert orders(shop, 2, "6,@,20,b", "7,@,1,c", header=HEADER) == 3
    shop.do(forms.Approve(**SIGNED))
    orders(shop, 2, "6,@,2000,b", header=HEADER)
    assert withdraw(shop, "inbox/2026-03-02.csv") == 3
    assert (shop.do(forms.Approve(**SIGNED)), shop.total) == (0, SERVED)


def verify(shop):
    return checks.verify(load_product(shop.folder), shop.settings, Listener())


def rebuild(shop):
    return shop.do(forms.Rebuild())


def prune(shop, days=0, versions=1):
    shop.do(forms.Prune(days=days, versions=versions))


def store(shop, dataset="orders"):
    return "shop_store.silver_" + str(shop.value(f"select id from medallion.datasets where name = '{dataset}'"))


def bronze(shop):
    return sorted((shop.settings.home / "bronze" / "shop").iterdir())

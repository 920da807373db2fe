from contextlib import closing, contextmanager

import psycopg2

from medallion_lab.defs import forms
from medallion_lab_tests.shop import SIGNED

STABLE = {"name": "stable", "change": "sum(revenue)", "max_drop": "30%", "severity": "critical"}
BY_DAY = {"slice": "day", "rules": [STABLE]}


def expect(name, expectation, **arguments):
    return {"name": name, "expect": f"expect_{expectation}", "with": arguments}


def sell(shop, amounts):
    """Deliver one order for each day, and run."""
    for day, amount in amounts.items():
        shop.deliver(day, f"o{day},@,{amount}")
    return shop.run()


def approve(shop, **fields):
    return shop.do(forms.Approve(**SIGNED, **fields))


def rollback(shop, **fields):
    return shop.do(forms.Rollback(**SIGNED, **fields))


def resume(shop):
    return shop.do(forms.Resume(**SIGNED))


def withdraw(shop, day):
    return shop.do(forms.Withdraw(dataset="orders", file=f"2026-03-{day:02}.csv", **SIGNED))


def last_events(shop, column, layer="gold"):
    """One column of each rule's latest event."""
    query = f"select distinct on (rule) rule, {column} from medallion.dq_events where layer = '{layer}'"
    return dict(shop.sql(f"{query} order by rule, id desc"))


def open_incidents(shop):
    return [rule for (rule,) in shop.sql("select rule from medallion.incidents where closed_at is null order by 1")]


def statuses(shop):
    return shop.sql("select technical, quality, publication from medallion.status")[0]


@contextmanager
def snapshot(shop):
    """A consumer's open transaction, as a function from a query to its value."""
    with closing(psycopg2.connect(shop.url)) as connection, connection.cursor() as cursor:
        connection.set_session(isolation_level="repeatable read")

        def value(query):
            cursor.execute(query)
            return cursor.fetchone()[0]

        yield value

import random
from collections import Counter

import pytest

from medallion_lab.defs import forms
from medallion_lab_tests.shop import COLUMNS, ORDERS, SIGNED

CUSTOMERS = {
    "source": {"files": "customers.csv"},
    "key": ["id"],
    "columns": {"id": {"type": "text"}, "kind": {"type": "text"}},
}
REFERRING = ORDERS | {
    "columns": COLUMNS | {"day": {"type": "date"}, "customer": {"type": "text", "references": "customers.id"}}
}
HEADER = "order_id,day,amount,customer"
SLICEABLE = {
    "by_day": "select day, sum(amount), count(distinct customer) from orders group by 1 having count(*) > 0",
    "by_week": "select date_trunc('week', day) as day, max(amount) from orders where amount > 1 group by 1",
    "joined": "select o.day, c.kind, sum(amount) from customers c join orders o on o.customer = c.id group by 1, 2",
    "passed_on": "select * from orders",
    "by_partition": "select _partition as day, count(*) from orders group by 1",
}
NOT_SLICEABLE = {
    "running": "select day, sum(sum(amount)) over (order by day) from orders group by 1",
    "share": "select day, sum(amount) / (select sum(amount) + 1 from orders) as share from orders group by 1",
    "first_day": "select customer, min(day) as day from orders group by 1",
    "top": "select day, order_id from orders order by amount desc, order_id limit 3",
    "rolled_up": "select day, count(*) from orders group by rollup (day)",
    "outer_side": "select o.day, count(*) from customers c left join orders o on o.customer = c.id group by 1",
    "latest": "select distinct on (customer) customer, day from orders order by customer, day, order_id",
    "clock": "select day, count(*) from orders where day < now() group by 1",
    "today": "select day, count(*) from orders where day < current_date group by 1",
    "today_as_text": "select day, count(*) from orders where day < 'today'::text::date group by 1",
    "on_gold": "select day, count(*) from passed_on group by 1",
}


def define(shop, queries):
    tables = {name: {"sql": sql, "slice": "day", "allow_empty": True} for name, sql in queries.items()}
    shop.define(datasets={"customers": CUSTOMERS | {"block_above": "100%"}, "orders": REFERRING}, gold=tables)
    shop.write("customers.csv", "id,kind\nC0,a\nC1,b\n")


def rebuilt(shop):
    tables = shop.value("select tables from medallion.candidates order by id desc limit 1")
    return {name: table["rebuilt_slices"] for name, table in tables.items()}


def differences(shop, queries):
    """Between what is published and what each query gives now."""
    schemas = "set search_path = shop_silver, shop_published; set timezone = UTC;"
    return {
        name: (found - right, right - found)
        for name, sql in queries.items()
        if (found := Counter(map(str, shop.sql(f"{schemas} table shop_published.{name}"))))
        != (right := Counter(map(str, shop.sql(f"{schemas} {sql}"))))
    }


def test_only_the_old_and_the_new_slice_of_a_changed_row_are_rebuilt(shop):
    queries = SLICEABLE | NOT_SLICEABLE
    define(shop, queries)
    shop.deliver(1, *(f"A{day},2026-02-{day:02},5,C0" for day in range(1, 21)), header=HEADER)
    shop.run()
    shop.deliver(2, "A3,2026-02-18,7,C0", header=HEADER)
    shop.run()
    assert rebuilt(shop) == dict.fromkeys(SLICEABLE, 2) | dict.fromkeys([*NOT_SLICEABLE, "by_partition"])
    assert differences(shop, queries) == {}


def test_a_change_to_a_joined_dataset_rebuilds_all(shop):
    define(shop, SLICEABLE)
    shop.deliver(1, *(f"A{day},2026-02-0{day},5,C0" for day in range(1, 6)), header=HEADER)
    shop.run()
    shop.write("customers.csv", "id,kind\nC0,z\nC1,b\n")
    shop.run()
    assert (rebuilt(shop)["joined"], rebuilt(shop)["by_day"]) == (None, 0)
    assert differences(shop, SLICEABLE) == {}


def test_a_redelivery_too_large_to_note_row_by_row_is_traced_by_its_delivery(shop):
    queries = {"by_day": SLICEABLE["by_day"]}
    define(shop, queries)
    shop.deliver(1, *(f"A{n},2026-02-0{1 + n % 2},1,C0" for n in range(21_000)), header=HEADER)
    shop.deliver(2, *(f"B{n},2026-01-0{n + 1},1,C0" for n in range(9)), header=HEADER)
    shop.run()
    shop.deliver(3, "C1,@,1,C0", header=HEADER)
    shop.run()
    shop.deliver(1, "A1,@,1,C0", header=HEADER)
    shop.run()
    assert (rebuilt(shop), differences(shop, queries)) == ({"by_day": 3}, {})


def test_gold_that_comes_back_has_what_arrived_while_it_was_away(shop):
    shop.define(revenue={"slice": "day"})
    shop.deliver(1, "A1,@,1")
    shop.run()
    shop.define(gold={})
    shop.deliver(2, "B1,@,10")
    shop.run()
    shop.define(revenue={"slice": "day"})
    assert (shop.run(), shop.total) == (0, 11)


def test_a_slice_that_a_join_merges_from_two_types_misses_no_change(shop):
    moments = "(select day::timestamp from (values (date '2026-03-01'), ('2026-03-02')) v (day)) m"
    joins = {"named": f"join {moments} using (day)", "unnamed": f"natural join {moments}"}
    queries = {name: f"select day, sum(amount) from orders {join} group by 1" for name, join in joins.items()}
    define(shop, queries)
    shop.deliver(1, *(f"A{n},@,1,C0" for n in range(9)), header=HEADER)
    shop.run()
    shop.deliver(2, "B1,@,1,C0", header=HEADER)
    assert (shop.run(), differences(shop, queries)) == (0, {})


def a_random_step(shop, chance):
    def record():
        day = chance.choice(["", *(f"2026-02-{day:02}" for day in range(1, 16))])
        return f"A{chance.randrange(40)},{day},{chance.choice('123456x')},C{chance.choice('000112')}"

    def deliver():
        shop.deliver(chance.randrange(1, 9), *(record() for _ in range(chance.randrange(1, 5))), header=HEADER)

    def fix():
        for key in shop.sql(
            "select min(payload ->> 'order_id') from medallion.quarantine where state = 'quarantined' "
            "having count(*) > 0"
        ):
            shop.fix(f"order_id = '{key[0]}'", amount="9", day=f"2026-02-{chance.randrange(1, 28):02}")

    def withdraw():
        for (file,) in shop.sql(
            "select max(file) from medallion.deliveries where loaded = 'live' and file like '%-03-%' "
            "having count(*) > 1"
        ):
            shop.do(forms.Withdraw(dataset="orders", file=file, **SIGNED))

    def customers():
        shop.write("customers.csv", f"id,kind\nC0,a\nC1,{chance.choice('ab')}\n" + chance.choice(["", "C2,a\n"]))

    chance.choice([deliver, deliver, deliver, deliver, fix, fix, withdraw, customers])()


@pytest.mark.parametrize("seed", [1])
def test_an_incremental_build_equals_a_full_one(shop, seed):
    chance, incremental = random.Random(seed), 0
    define(shop, SLICEABLE)
    shop.deliver(4, *(f"A{n},2026-02-{1 + n % 15:02},2,C{n % 3}" for n in range(40)), header=HEADER)
    for _ in range(14):
        a_random_step(shop, chance)
        assert shop.run() == 0
        assert differences(shop, SLICEABLE) == {}
        incremental += bool(rebuilt(shop)["by_day"])
    assert incremental > 5

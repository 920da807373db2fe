import random

import pytest

from medallion_lab.errors import UsageError
from medallion_lab_tests.shop import COLUMNS, ORDERS
from medallion_lab_tests.silver.helpers import (
    CUSTOMERS,
    DAY_1,
    DAY_2,
    INTEGER,
    PURCHASES,
    TEXT,
    blocks,
    columns,
    customers,
    define,
    entries,
    orders,
    picture,
    purchases,
    reprocess,
    send,
    silver,
    undo,
)

NOTED = {"header": "order_id,day,amount,note"}


def test_a_new_column_is_filled_from_bronze(shop):
    orders(shop, 1, "a,@,1,hello", **NOTED)
    shop.define(orders=columns(note=TEXT))
    assert (shop.run(), silver(shop, cells="note")) == (0, ["hello"])


def test_a_new_column_blocks_history_unless_since_excuses_it(shop):
    orders(shop, 1, "a,@,1")
    shop.define(orders=columns(note=TEXT | {"required": True}))
    assert (orders(shop, 2, "b,@,2,hello", **NOTED), blocks(shop)) == (3, {DAY_1: ["columns_present"]})
    shop.define(orders=columns(note=TEXT | {"required": True, "since": DAY_2}))
    assert (shop.run(), silver(shop, cells="order_id, note")) == (0, ["a,", "b,hello"])


def test_dropping_a_column_frees_the_records_that_it_kept_aside(shop):
    shop.define(orders=columns(note=INTEGER))
    orders(shop, 1, "a,@,1,x", "b,@,1,1", "b,@,1,2", **NOTED)
    shop.define()
    assert (shop.run(), shop.accounts()) == (0, {"accepted": 2, "superseded": 1})


def test_a_retyped_key_is_compared_in_its_new_type(shop):
    orders(shop, 1, "01,@,1", "x,@,1")
    orders(shop, 2, "1,@,2")
    shop.define(orders=columns(order_id=INTEGER))
    shop.run()
    assert (silver(shop), shop.accounts()) == (["1,2"], {"accepted": 1, "superseded": 1, "quarantined": 1})


@pytest.mark.parametrize(
    ("key", "rows"),
    [(["amount"], ["a,2", "b,1"]), (["order_id", "day"], ["a,1", "a,2", "b,1"]), ([], ["a,1", "a,2", "b,1"])],
)
def test_a_new_key_decides_every_winner_again(shop, key, rows):
    orders(shop, 1, "a,@,1")
    orders(shop, 2, "a,@,2", "b,@,1")
    shop.define(orders={"key": key})
    assert (shop.run(), silver(shop)) == (0, rows)


def test_a_rule_applies_to_history_and_so_does_its_removal(shop):
    orders(shop, 1, "a,@,1", "b,@,100")
    shop.define(orders=columns(amount=COLUMNS["amount"] | {"max": 10}))
    assert (shop.run(), shop.total) == (0, 1)
    shop.define()
    assert (shop.run(), shop.total, entries(shop, "state, rules")) == (0, 101, [("accepted", ["amount_max"])])


def test_an_edit_that_is_reverted_before_any_run_loses_no_value(shop):
    shop.define(orders=columns(note=TEXT))
    orders(shop, 1, "a,@,1,hello", **NOTED)
    shop.define()
    with pytest.raises(UsageError):
        undo(shop)
    shop.define(orders=columns(note=TEXT))
    assert (shop.run(), silver(shop, cells="note")) == (0, ["hello"])


def test_a_dataset_that_returns_to_the_product_catches_up_with_its_parent(shop):
    define(shop, customers=CUSTOMERS, orders=PURCHASES)
    purchases(shop, 1, "x,a")
    define(shop, customers=CUSTOMERS)
    customers(shop, "a,1")
    define(shop, customers=CUSTOMERS, orders=PURCHASES)
    assert (shop.run(), shop.accounts()) == (0, {"accepted": 1})


def test_children_follow_a_parent_whose_column_is_retyped(shop):
    child = PURCHASES | {
        "columns": {"order_id": TEXT, "customer": {"type": "decimal(4,1)", "references": "customers.id"}}
    }
    define(shop, customers=CUSTOMERS | {"columns": {"id": {"type": "decimal(4,1)"}}}, orders=child)
    customers(shop, "1,0", "1.5,0")
    purchases(shop, 1, "x,1", "y,1.5")
    define(shop, customers=CUSTOMERS | {"columns": {"id": INTEGER}}, orders=child)
    shop.run()
    assert shop.accounts() == {"accepted": 1, "held": 1}


def test_a_truncated_snapshot_blocks_even_as_its_key_is_retyped(shop):
    define(shop, customers=CUSTOMERS | {"block_above": "25%"})
    customers(shop, "1,1", "2,1", "3,1")
    define(shop, customers=CUSTOMERS | {"block_above": "25%", "columns": {"id": INTEGER, "tier": INTEGER}})
    assert customers(shop, "1,1") == 3
    assert customers(shop, "1,1", "2,1", "3,2") == 0


@pytest.mark.parametrize(
    "names",
    [
        ("order", "Unit Price", "50%", "{x}"),
        ("s", "r", "value", "partition"),
        ('a"b', "it's", "%s", "back\\slash"),
        ("line", "batch", "rule", "place"),
    ],
    ids=lambda names: names[0],
)
def test_a_column_may_have_any_name(shop, names):
    key, version, once, parent = names
    odd = {key: TEXT, version: INTEGER, once: TEXT | {"unique": True}, parent: TEXT | {"references": f"orders.{key}"}}
    define(shop, orders=ORDERS | {"key": [key], "version": version, "columns": odd})
    header = ",".join('"' + name.replace('"', '""') + '"' for name in names)
    send(shop, f"inbox/{DAY_1}.csv", header, "a,x,1,", "b,1,2,a", "c,1,3,", "d,1,3,", "e,1,4,", "e,1,5,")
    assert (shop.run(), shop.accounts()) == (0, {"quarantined": 5, "held": 1})
    assert shop.value("select sample -> 0 ->> '_line' from medallion.dq_events where rule = 'key_conflict'") == "6"
    shop.fix("_line = 2", **{version: "1"})
    shop.replay()
    before = picture(shop)
    reprocess(shop)
    assert (shop.accounts(), picture(shop)) == ({"accepted": 2, "quarantined": 4}, before)


def test_a_column_becomes_unique_though_silver_has_a_value_too_long_to_index(shop):
    shop.define(orders=columns(note=TEXT))
    orders(shop, 1, "a,@,1,short", f"b,@,2,{random.Random(0).randbytes(4000).hex()}", **NOTED)
    shop.define(orders=columns(note=TEXT | {"unique": True}))
    assert (shop.run(), silver(shop), entries(shop, "rules")) == (0, ["a,1"], [["record_well_formed"]])
    assert (orders(shop, 2, "c,@,3,short", **NOTED), entries(shop, "rules")[1]) == (0, ["note_unique"])
    assert shop.value("select count(*) from pg_indexes where schemaname = 'shop_store' and indexdef ~ 'note'") == 1


def test_a_column_gets_children_though_silver_has_a_value_too_long_to_index(shop):
    named = CUSTOMERS | {"columns": {"id": TEXT, "name": TEXT}}
    define(shop, customers=named)
    customers(shop, "1,Ann", f"2,{random.Random(0).randbytes(4000).hex()}", header="id,name")
    by_name = {"order_id": TEXT, "customer": TEXT | {"references": "customers.name"}}
    define(shop, customers=named, orders=PURCHASES | {"columns": by_name})
    assert (purchases(shop, 1, "A,Ann"), silver(shop, cells="order_id")) == (0, ["A"])
    assert entries(shop, "rules", "customers") == [["record_well_formed"]]


def test_an_expectation_on_distinct_values_says_which_it_missed(shop):
    arguments = {"column": "order_id", "value_set": ["a", "z"]}
    shop.define(
        orders={"rules": [{"name": "ids", "expect": "expect_column_distinct_values_to_equal_set", "with": arguments}]}
    )
    assert orders(shop, 1, "a,@,1", "b,@,1") == 3
    assert "observed unexpected ['b'], missing ['z']" in shop.said

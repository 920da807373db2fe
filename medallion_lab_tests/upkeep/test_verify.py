import hashlib
import json

import pytest

from medallion_lab.errors import MedallionError, UsageError
from medallion_lab_tests.conftest import administer
from medallion_lab_tests.shop import Shop
from medallion_lab_tests.silver.helpers import columns, orders, picture, reprocess
from medallion_lab_tests.upkeep.helpers import HEADER, SERVED, rebuild, store, trade, verify

FIRST = "orders 2026-03-01, inbox/2026-03-01.csv: "
DAMAGE = {
    "update {orders} set amount = 99 where order_id = '1'": FIRST + "line 2 differs from a rebuild in amount.",
    "delete from {orders} where order_id = '2'": FIRST + "line 3 is missing where a rebuild has it accepted.",
    "update {orders} set _state = 'accepted' where order_id = '4'": (
        FIRST + "line 5 is accepted where a rebuild has it held."
    ),
    "insert into {orders} (_delivery, _line, order_id) values (999, 1, 'x')": "orders: 1 row came from no delivery.",
    "update medallion.tallies set records = records + 1 where state = 'held'": (
        "orders 2026-03-01: the accounts have 2 held of inbox/2026-03-01.csv; Silver has 1."
    ),
    "delete from medallion.entries where state = 'held'": (
        "orders 2026-03-01: the accounts have 1 held of inbox/2026-03-01.csv; Silver has 1, and the quarantine lists 0."
    ),
    "update shop_store.gold_1 set revenue = 22 where revenue = 21": (
        "revenue: its rows in 2026-03-02 are not those that were built for version 2, 4."
    ),
    "drop view shop_published.revenue": "revenue: its published view is gone.",
}


def test_each_kind_of_damage_is_named_and_a_rebuild_mends_it(shop):
    trade(shop)
    whole, version = picture(shop), shop.version
    found = verify(shop)
    assert (found.differences, found.not_compared, found.files, found.records) == ([], {}, 5, 9)
    for damage, words in DAMAGE.items():
        shop.sql(damage.format(orders=store(shop)))
        assert words in verify(shop).differences, damage
        assert rebuild(shop) == 0
        assert (picture(shop), shop.total, shop.version) == (whole, SERVED, version), damage
    assert verify(shop).differences == []


def test_a_changed_byte_in_bronze_is_named_and_never_loaded(shop):
    orders(shop, 1, "1,@,10")
    orders(shop, 2, "2,@,20")
    sent = [(shop.folder / f"inbox/2026-03-0{day}.csv").read_bytes() for day in (1, 2)]
    damaged, lost = (shop.settings.home / "bronze/shop" / hashlib.sha256(each).hexdigest() for each in sent)
    damaged.chmod(0o600)
    damaged.write_bytes(sent[0].replace(b",10", b",19"))
    lost.unlink()
    assert shop.command("verify") == 1
    assert "Bronze's copy of inbox/2026-03-01.csv is damaged" in shop.said
    assert "Bronze has lost inbox/2026-03-02.csv" in shop.said
    with pytest.raises(MedallionError, match="damaged"):
        reprocess(shop)
    assert shop.value("select sum(amount) from shop_silver.orders") == 30


def test_it_changes_nothing_and_leaves_no_database(shop):
    orders(shop, 1, "1,@,10", "2,@,x")
    traces = "select (select count(*) from medallion.runs), (select count(*) from journal), count(*) from pg_database"
    before = shop.sql(traces)
    assert shop.command("verify --json") == 0
    assert json.loads(shop.said)["records"] == 2
    assert shop.sql(traces) == before


def test_a_dataset_that_need_not_equal_a_rebuild_is_said_to_be_left_out(shop):
    trade(shop)
    shop.write("customers.csv", "id\na\n")
    assert shop.run() == 3
    assert verify(shop).not_compared == {
        "customers": "snapshot is blocked, and keeps earlier rows meanwhile",
        "orders": "nor was its parent customers",
    }
    shop.write("customers.csv", "id,tier\na,1\nc,1\n")
    shop.run()
    shop.fix("order_id = '5'", amount="1")
    found = verify(shop)
    assert (found.differences, list(found.not_compared), found.records) == ([], ["orders"], 2)
    orders(shop, 3, "8,@,1", header=HEADER.replace(",customer", ""))
    found = verify(shop)
    assert (found.differences, found.not_compared, found.records) == ([], {}, 9)


def test_a_query_rule_on_a_table_of_the_users_own_does_not_stop_it(shop):
    shop.sql("create table control as select 10 as total")
    gap = "select sum(amount) - (select total from public.control) from orders"
    reconciles = {"name": "reconciles", "query": gap, "max": 0}
    shop.define(orders={"rules": [reconciles]})
    assert (orders(shop, 1, "1,@,10"), orders(shop, 2, "2,@,5")) == (0, 3)
    found = verify(shop)
    assert (found.differences, found.not_compared, found.records) == ([], {}, 1)


def test_a_role_that_may_not_create_a_database_verifies_too(shop, server_url):
    name = shop.url.rpartition("/")[2]
    administer(server_url, f"create role {name} login password 'x'", f"grant create on database {name} to {name}")
    plain = Shop(shop.folder, f"postgresql://{name}:x@{shop.url.partition('@')[2]}")
    orders(plain, 1, "1,@,10")
    plain.sql(f"update {store(plain)} set amount = 11")
    assert verify(plain).differences == [FIRST + "line 2 differs from a rebuild in amount."]


def test_a_contract_that_has_not_run_is_not_applied_by_looking(shop):
    with pytest.raises(UsageError, match="has never run"):
        verify(shop)
    orders(shop, 1, "1,@,10")
    shop.define(orders=columns(amount={"type": "text"}))
    with pytest.raises(UsageError, match="has changed since its last run"):
        verify(shop)
    assert shop.value("select amount from shop_silver.orders") == 10


def test_a_version_is_whole_after_a_change_of_time_zone(shop):
    instants = {"sql": "select day::timestamp at time zone 'UTC' as at, amount as revenue from orders"}
    for day, zone in enumerate(("Asia/Tokyo", "Europe/Paris"), 1):
        shop.define(revenue=instants, timezone=zone)
        orders(shop, day, f"{day},@,10")
    assert (shop.version, verify(shop).differences) == (2, [])

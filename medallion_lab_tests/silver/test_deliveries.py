import hashlib

import pytest

from medallion_lab.errors import MedallionError
from medallion_lab.pipeline.run import Listener
from medallion_lab_tests.shop import ORDERS
from medallion_lab_tests.silver.helpers import (
    DAY_1,
    DAY_2,
    DAY_3,
    blocks,
    entries,
    orders,
    reprocess,
    send,
    silver,
    waive,
    withdraw,
)

HEADER = "order_id,day,amount"
A, B, C = (f"{name},{DAY_1},{amount}" for name, amount in (("a", 1), ("b", 2), ("c", 3)))


def part(shop, name, *lines, day=DAY_1):
    send(shop, f"inbox/{day}_{name}.csv", HEADER, *lines)


def test_bronze_keeps_a_delivery_byte_for_byte(shop):
    content = f"\ufeff{HEADER}\r\n a ,{DAY_1},1\r\n\r\n".encode()
    shop.write(f"inbox/{DAY_1}.csv", content)
    shop.run()
    digest = hashlib.sha256(content).hexdigest()
    assert shop.sql("select sha256, bytes from medallion.deliveries") == [(digest, len(content))]
    assert (shop.settings.home / "bronze" / "shop" / digest).read_bytes() == content


def test_the_same_bytes_under_the_same_name_are_not_new(shop):
    orders(shop, 1, A)
    orders(shop, 1, A)
    assert (shop.value("select count(*) from medallion.deliveries"), shop.version) == (1, 1)


def test_a_redelivery_replaces_its_predecessor_and_closes_its_entries(shop):
    orders(shop, 1, A, B, "x,@,-1")
    orders(shop, 1, "a,@,5")
    assert (silver(shop), shop.accounts(), entries(shop)) == (["a,5"], {"accepted": 1}, ["superseded"])


def test_a_file_that_returns_to_earlier_bytes_is_new(shop):
    orders(shop, 1, A)
    orders(shop, 1, B)
    orders(shop, 1, A)
    assert silver(shop) == ["a,1"]


def test_withdrawing_a_redelivery_brings_back_its_predecessor_with_its_entries(shop):
    orders(shop, 1, A, "x,@,-1")
    orders(shop, 1, B, "y,@,-1")
    withdraw(shop, f"{DAY_1}.csv")
    shop.run()
    assert (silver(shop), entries(shop)) == (["a,1"], ["quarantined", "discarded"])


def test_removing_a_file_removes_nothing(shop):
    orders(shop, 1, A)
    (shop.folder / f"inbox/{DAY_1}.csv").unlink()
    assert (shop.run(), reprocess(shop), silver(shop)) == (0, 0, ["a,1"])


def test_a_copy_of_a_live_file_is_recorded_and_not_loaded(shop):
    part(shop, "one", A)
    part(shop, "two", A)
    shop.run()
    assert shop.sql("select is_copy from medallion.deliveries order by id") == [(False,), (True,)]
    assert shop.accounts() == {"accepted": 1}


@pytest.mark.parametrize(("second", "rows"), [(A, ["a,1", "b,2"]), (C, ["b,2", "c,3"])])
def test_a_file_is_no_copy_of_one_that_is_redelivered_with_it(shop, second, rows):
    part(shop, "one", A)
    part(shop, "two", B)
    shop.run()
    part(shop, "one", B)
    part(shop, "two", second)
    shop.run()
    assert silver(shop) == rows


def test_without_a_key_bytes_of_another_date_block_until_waived(shop):
    shop.define(orders={"key": []})
    orders(shop, 1, A)
    assert (orders(shop, 2, A), blocks(shop)) == (3, {DAY_2: ["file_not_resent"]})
    assert (waive(shop, DAY_2, "file_not_resent"), silver(shop)) == (0, ["a,1", "a,1"])


def test_resent_bytes_enter_once_the_misdated_original_is_withdrawn(shop):
    shop.define(orders={"key": []})
    orders(shop, 1, A)
    orders(shop, 2, A)
    assert (withdraw(shop, f"{DAY_1}.csv"), silver(shop, cells="_partition")) == (0, [DAY_2])


def test_with_a_key_resent_bytes_are_superseded(shop):
    orders(shop, 1, A)
    assert (orders(shop, 2, A), shop.accounts()) == (0, {"accepted": 1, "superseded": 1})


@pytest.mark.parametrize("content", ["", HEADER + "\n"])
def test_an_empty_redelivery_blocks_and_the_last_rows_stay(shop, content):
    orders(shop, 1, A)
    shop.write(f"inbox/{DAY_1}.csv", content)
    assert (shop.run(), blocks(shop), silver(shop)) == (3, {DAY_1: ["delivery_not_empty"]}, ["a,1"])


def test_allowed_empty_days_are_not_taken_for_resent_files(shop):
    shop.define(orders={"allow_empty": True, "key": []})
    assert [orders(shop, 1, A), orders(shop, 2), orders(shop, 3)] == [0, 0, 0]
    assert shop.value(f"select received from medallion.accounts where partition = '{DAY_3}'") == 0


def test_scratch_files_and_folders_are_not_deliveries(shop):
    shop.define(orders={"source": {"files": "inbox/{date}*"}})
    shop.write(f"inbox/{DAY_1}.csv.part", "order_id,da")
    shop.write(f"inbox/{DAY_1}_attachments/note.txt", "hello")
    assert (orders(shop, 1, A), shop.value("select count(*) from medallion.deliveries")) == (0, 1)


def test_a_lost_bronze_file_is_named(shop):
    orders(shop, 1, A)
    next((shop.settings.home / "bronze" / "shop").iterdir()).unlink()
    with pytest.raises(MedallionError, match=f"Bronze has lost inbox/{DAY_1}.csv"):
        reprocess(shop)
    assert silver(shop) == ["a,1"]


@pytest.fixture
def dangling(shop):
    """Day 2 is a link into a share that is not mounted."""
    shop.define(orders={"source": ORDERS["source"] | {"retry": {"attempts": 3, "wait": "10ms"}}})
    orders(shop, 1, A)
    (shop.folder / f"inbox/{DAY_2}.csv").symlink_to(shop.folder / "share.csv")


@pytest.mark.usefixtures("dangling")
def test_a_transient_error_is_retried_with_backoff_and_then_stops_the_source(shop):
    assert shop.run() == 1
    pauses = "select split_part(message, 'again in ', 2) from medallion.journal where kind = 'retry' order by id"
    assert shop.sql(pauses) == [("0.01 s",), ("0.02 s",)]
    assert shop.sql("select retries, failure_class from medallion.sources") == [(2, "transient")]
    send(shop, "share.csv", HEADER, B)
    assert (shop.run(), shop.total) == (0, 3)
    assert shop.sql("select rule, closed_at is not null from medallion.incidents") == [("source_available", True)]


@pytest.mark.usefixtures("dangling")
def test_a_source_that_recovers_between_attempts_opens_no_incident(shop, monkeypatch):
    monkeypatch.setattr(
        Listener, "note", lambda _, level, __: level == "warning" and send(shop, "share.csv", HEADER, B)
    )
    assert (shop.run(), shop.total, shop.value("select count(*) from medallion.incidents")) == (0, 3, 0)


def test_a_contract_error_is_not_retried_and_stops_no_other_source(shop):
    shop.define(orders={"source": None, "sources": {"erp": {"files": "erp/{date}.csv"}, "web": ORDERS["source"]}})
    send(shop, "erp/2026-02-30.csv", HEADER, B)
    assert (orders(shop, 1, A), silver(shop), shop.version) == (1, ["a,1"], None)
    assert shop.sql("select retries, failure_class from medallion.sources where name = 'erp'") == [(0, "contract")]


def test_an_inbox_that_cannot_be_listed_stops_the_source(shop):
    shop.define(orders={"source": ORDERS["source"] | {"retry": {"attempts": 1}}})
    (shop.folder / "inbox").symlink_to("inbox")
    assert shop.run() == 1
    assert "cannot read inbox" in shop.said

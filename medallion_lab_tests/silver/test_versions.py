import pytest

from medallion_lab_tests.silver.helpers import (
    DAY_1,
    DAY_2,
    INTEGER,
    TEXT,
    columns,
    entries,
    orders,
    send,
    silver,
    withdraw,
)

HEADER = "order_id,day,amount,v,status"
VERSIONED = columns(v=INTEGER, status=TEXT) | {"version": "v", "deleted_when": "status = 'gone'"}


@pytest.fixture
def day(shop):
    shop.define(orders=VERSIONED, gold={})
    return lambda day, *lines: orders(shop, day, *lines, header=HEADER)


def test_the_highest_version_wins_and_then_the_latest_partition(shop, day):
    day(2, "a,@,1,9,", "b,@,1,1,")
    day(3, "a,@,2,2,", "b,@,2,1,")
    day(1, "a,@,3,10,", "b,@,3,1,")
    assert (silver(shop), shop.accounts()) == (["a,3", "b,2"], {"accepted": 2, "superseded": 4})


def test_records_that_are_equal_in_value_are_copies(shop, day):
    day(1, "a,@,1,1,", "a,@,1.00,1,")
    assert (shop.accounts(), entries(shop)) == ({"accepted": 1, "superseded": 1}, [])


def test_without_a_key_equal_records_all_count(shop):
    shop.define(orders={"key": []})
    orders(shop, 1, "a,@,1", "a,@,1")
    assert shop.accounts() == {"accepted": 2}


def test_ties_that_differ_are_all_quarantined_and_the_older_row_stays(shop, day):
    day(1, "a,@,1,1,")
    day(2, "a,@,2,2,", "a,@,3,2,", "a,@,3,2,")
    assert silver(shop) == ["a,1"]
    assert entries(shop, "state, rules, payload ->> 'amount'") == [("quarantined", ["key_conflict"], n) for n in "233"]


def test_a_tie_stays_quarantined_under_a_newer_version(shop, day):
    day(1, "a,@,1,1,", "a,@,2,1,", "a,@,3,2,")
    assert (silver(shop), shop.accounts()) == (["a,3"], {"accepted": 1, "quarantined": 2})


def test_a_tie_between_two_files_ends_when_one_is_withdrawn(shop, day):
    day(1, "a,@,1,1,")
    send(shop, f"inbox/{DAY_1}_b.csv", HEADER, f"a,{DAY_1},2,1,")
    shop.run()
    assert silver(shop) == []
    withdraw(shop, f"{DAY_1}_b.csv")
    assert (silver(shop), entries(shop)) == (["a,1"], ["accepted", "discarded"])


def test_the_runner_up_returns_when_the_winner_is_withdrawn(shop, day):
    day(1, "a,@,1,1,")
    day(2, "a,@,2,2,")
    withdraw(shop, f"{DAY_2}.csv")
    assert (silver(shop), shop.accounts()) == (["a,1"], {"accepted": 1})


def test_a_deletion_takes_its_key_out_until_a_newer_version_comes(shop, day):
    day(1, "a,@,1,1,", "b,@,1,1,")
    day(2, "a,@,1,2,gone")
    assert (silver(shop), shop.accounts()) == (["b,1"], {"accepted": 1, "superseded": 1, "deleted": 1})
    day(3, "a,@,5,3,", "b,@,1,0,gone")
    assert silver(shop) == ["a,5", "b,1"]


def test_an_old_replay_never_overwrites_newer_data(shop, day):
    day(1, "a,@,-1,1,")
    day(2, "a,@,2,2,")
    shop.fix("amount = '-1'", amount="1")
    shop.replay()
    assert (silver(shop), entries(shop)) == (["a,2"], ["superseded"])


def test_the_evidence_counts_rows_whose_newest_record_is_set_aside(shop):
    orders(shop, 1, "a,@,1", "b,@,-1")
    orders(shop, 2, "a,@,-1", "b,@,2")
    stale = "select evidence #> '{silver,orders,stale}' from medallion.releases where is_current"
    assert (silver(shop), shop.value(stale)) == (["a,1", "b,2"], 1)


def test_with_source_in_the_key_each_source_has_its_own_rows(shop):
    sources = {name: {"files": f"{name}/{{date}}.csv"} for name in ("erp", "web")}
    shop.define(orders={"source": None, "sources": sources, "key": ["_source", "order_id"]})
    send(shop, f"erp/{DAY_1}.csv", "order_id,day,amount", f"a,{DAY_1},1")
    send(shop, f"web/{DAY_1}.csv", "order_id,day,amount", f"a,{DAY_1},2")
    shop.run()
    assert silver(shop, cells="_source, amount::int") == ["erp,1", "web,2"]

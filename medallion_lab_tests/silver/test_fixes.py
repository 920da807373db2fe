import shutil

import pytest

from medallion_lab.defs import forms
from medallion_lab.errors import UsageError
from medallion_lab_tests.shop import SIGNED
from medallion_lab_tests.silver.helpers import (
    CUSTOMERS,
    DAY_1,
    PURCHASES,
    TEXT,
    columns,
    customers,
    define,
    discard,
    entries,
    last_event,
    orders,
    purchases,
    reprocess,
    send,
    silver,
    undo,
)

B = "order_id = 'b'"


@pytest.fixture
def broken(shop):
    orders(shop, 1, "a,@,1", "b,@,-2")
    return shop


def test_an_entry_has_the_original_text_and_every_rule_that_failed(shop):
    shop.define(orders={"rules": [{"name": "short", "column": "order_id", "pattern": ".", "owner": "crm"}]})
    orders(shop, 1, "a,@,1", "bb,@,-2.0")
    payload = {"order_id": "bb", "day": DAY_1, "amount": "-2.0"}
    assert entries(shop, "file, line, rules, payload") == [(f"inbox/{DAY_1}.csv", 3, ["amount_min", "short"], payload)]


def test_a_fix_is_audited_and_counts_from_the_next_replay(broken):
    broken.fix(B, amount="2")
    assert silver(broken) == ["a,1"]
    assert (broken.replay(), broken.total, entries(broken, "state, payload ->> 'amount'")) == (
        0,
        3,
        [("accepted", "-2")],
    )
    audit = """select decided_by, reason, before ->> 'amount', after
        from medallion.patches join medallion.decisions on id = decision_id"""
    assert broken.sql(audit) == [("tester", "because", "-2", {"amount": "2"})]


def test_a_bad_fix_returns_to_quarantine_and_the_latest_fix_wins(broken):
    broken.fix(B, amount="two")
    broken.replay()
    assert entries(broken, "state, rules") == [("quarantined", ["amount_type"])]
    broken.fix("amount = '-2'", amount="2")
    broken.replay()
    assert silver(broken) == ["a,1", "b,2"]


def test_a_fix_follows_a_record_that_is_sent_again_but_only_in_its_partition(broken):
    broken.fix(B, amount="2")
    orders(broken, 1, "b,@,-2", "c,@,-2")
    orders(broken, 2, f"b,{DAY_1},-2")
    reprocess(broken)
    assert (silver(broken), broken.accounts()) == (["b,2"], {"accepted": 1, "quarantined": 2})


def test_undo_takes_back_one_decision_at_a_time(broken):
    broken.fix(B, amount="2")
    broken.fix(B, amount="3")
    undo(broken)
    broken.replay()
    assert silver(broken) == ["a,1", "b,2"]
    undo(broken, where=B)
    broken.replay()
    assert (silver(broken), entries(broken)) == (["a,1"], ["quarantined"])
    with pytest.raises(UsageError, match="no fix or discard"):
        undo(broken)


def test_a_discard_stays_on_record_closes_the_incident_and_can_be_undone(broken):
    discard(broken, B)
    assert entries(broken, "state, reason") == [("discarded", "discarded by tester: because")]
    assert broken.value("select resolution from medallion.incidents") == "given up by a decision"
    undo(broken)
    broken.replay()
    assert entries(broken, "state, rules") == [("quarantined", ["amount_min"])]


@pytest.mark.parametrize("values", [{"_raw": f"b,{DAY_1},2"}, {"order_id": "b", "day": DAY_1, "amount": "2"}])
def test_a_malformed_record_is_fixed_by_its_line_or_by_its_cells(shop, values):
    orders(shop, 1, "a,@,1", "b,@,2,5")
    assert entries(shop, "payload") == [{"_raw": f"b,{DAY_1},2,5"}]
    shop.fix("_raw like 'b,%'", **values)
    shop.replay()
    assert silver(shop) == ["a,1", "b,2"]
    orders(shop, 1, "b,@,2,5")
    assert silver(shop) == ["b,2"]


@pytest.mark.parametrize(
    ("where", "values", "words"),
    [
        ("order_id = 'a'", {"amount": "2"}, "No set-aside record"),
        (B, {"amont": "2"}, "amount"),
        ("amount <", {"amount": "2"}, "--where does not work"),
        (B, {"_raw": "b,2"}, "still malformed"),
    ],
)
def test_a_mistaken_fix_is_refused_and_decides_nothing(broken, where, values, words):
    with pytest.raises(UsageError, match=words):
        broken.fix(where, **values)
    assert broken.value("select count(*) from medallion.decisions") == 0


def test_a_replay_reads_no_bronze_and_rewrites_no_other_row(broken):
    untouched = "select ctid::text, xmin::text from shop_store.silver_1 where order_id = 'a'"
    before = broken.sql(untouched)
    shutil.rmtree(broken.settings.home / "bronze")
    broken.do(forms.Fix(dataset="orders", rule="amount_min", set_sql={"amount": "ltrim(amount, '-')"}, **SIGNED))
    assert (broken.replay(), broken.total, broken.sql(untouched)) == (0, 3, before)


def test_a_replay_in_a_snapshot_reads_none_of_the_past(shop):
    define(shop, customers=CUSTOMERS)
    customers(shop, "a,1", "b,1")
    customers(shop, "a,x")
    shutil.rmtree(shop.settings.home / "bronze")
    shop.fix("id = 'a'", "customers", tier="2")
    assert (shop.replay(), silver(shop, "customers", "id, tier")) == (0, ["a,2"])


def test_a_replay_reads_a_record_in_the_spelling_of_its_whole_file(shop):
    shop.write(f"inbox/{DAY_1}.csv", "order_id;day;amount\na;25/03/2026;1,5\n;01/03/2026;1,250\n")
    shop.run()
    shop.fix("order_id is null", order_id="b")
    shop.replay()
    assert silver(shop, cells="day, amount") == [f"{DAY_1},1.25", "2026-03-25,1.50"]


def test_a_fix_reaches_the_same_record_in_another_file_of_the_partition(shop):
    define(shop, customers=CUSTOMERS, orders=PURCHASES | {"key": []})
    purchases(shop, 1, "x,a")
    customers(shop, "a,1", "b,1")
    send(shop, f"inbox/{DAY_1}_b.csv", "order_id,customer", "x,a", "y,a")
    shop.run()
    shop.fix("order_id = 'x'", customer="b")
    shop.replay()
    assert silver(shop, cells="order_id, customer") == ["x,b", "x,b", "y,a"]


def test_a_fix_outlives_a_new_column(broken):
    broken.fix(B, amount="2")
    broken.define(orders=columns(note=TEXT))
    orders(broken, 1, "b,@,-2,late", header="order_id,day,amount,note")
    assert silver(broken) == ["b,2"]


def test_a_replay_counts_a_warning_over_its_whole_partition(shop):
    shop.define(orders={"rules": [{"name": "small", "check": "amount < 100", "severity": "warning"}]})
    orders(shop, 1, "a,@,1", "b,@,x", "c,@,100")
    shop.fix(B, amount="200")
    shop.replay()
    shop.fix(B, amount="100")
    shop.replay()
    assert shop.sql("select rule from medallion.incidents where closed_at is null") == [("small",)]
    assert last_event(shop, "small") == ("failed", "2 of 3 records (66.67%) fail")

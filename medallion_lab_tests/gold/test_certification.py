import pytest

from medallion_lab.defs import forms
from medallion_lab.errors import QualityError, UsageError
from medallion_lab.pipeline.certify import certify
from medallion_lab_tests.gold.helpers import BY_DAY, approve, sell, statuses
from medallion_lab_tests.shop import COLUMNS, ORDERS


class BuildOnly(forms.RunForm):
    publishes = False


class CertifyOnly(forms.RunForm):
    def apply(self, run):
        certify(run)


def test_a_blocked_partition_holds_back_good_ones(shop):
    shop.define(orders={"block_above": "10%"})
    assert (sell(shop, {1: 5}), sell(shop, {2: -1, 3: 5}), shop.run(), shop.total) == (0, 3, 3, 5)
    assert statuses(shop) == ("success", "critical", "blocked")
    assert (sell(shop, {2: 1}), shop.total, statuses(shop)) == (0, 11, ("success", "ok", "published"))


def test_held_records_over_the_limit_hold_back_publication_until_approved(shop):
    columns = COLUMNS | {"parent": {"type": "text", "references": "orders.order_id"}}
    shop.define(orders={"block_above": "10%", "columns": columns})
    header = "order_id,day,amount,parent"
    shop.deliver(1, "a,@,1,", header=header)
    shop.run()
    shop.deliver(2, "b,@,1,nobody", header=header)
    assert (shop.run(), shop.version) == (3, 1)
    shop.deliver(3, "c,@,1,a", header=header)
    assert (shop.run(), approve(shop), shop.run(), shop.total) == (3, 0, 0, 2)


def test_a_stopped_source_holds_back_publication_until_it_answers(shop):
    sell(shop, {1: 5})
    shop.write("inbox/2026-13-45.csv", "")
    shop.define(revenue={"sql": "select day, 2 * amount as revenue from orders"}, orders=ORDERS)
    assert (shop.run(), shop.replay(), shop.total) == (1, 3, 5)
    assert statuses(shop) == ("failure", "ok", "blocked")
    (shop.folder / "inbox/2026-13-45.csv").unlink()
    assert (shop.run(), shop.total) == (0, 10)


def test_a_candidate_is_invisible_and_is_not_certified_under_another_contract(shop):
    sell(shop, {1: 100})
    shop.deliver(2, "b,@,1")
    shop.do(BuildOnly())
    assert (shop.total, statuses(shop)) == (100, ("success", "ok", "pending"))
    shop.define(revenue=BY_DAY)
    shop.do(CertifyOnly())
    assert (shop.total, shop.run(), shop.total) == (100, 3, 100)


def test_a_rule_without_a_verdict_has_not_passed(shop):
    shop.deliver(1, "a,@,1")
    shop.do(BuildOnly())
    shop.sql("update medallion.candidates set evidence = jsonb_set(evidence, '{verdicts,revenue}', '[]')")
    assert (shop.do(CertifyOnly()), shop.version) == (3, None)
    assert (shop.do(forms.Reprocess()), shop.version) == (0, 1)


def test_an_approval_is_signed_and_covers_only_the_data_that_it_saw(shop):
    shop.define(revenue={"rules": [{"name": "small", "metric": "max(revenue)", "max": 10}]})
    assert (sell(shop, {1: 50}), sell(shop, {1: 60})) == (3, 3)
    with pytest.raises(QualityError, match="out of date"):
        approve(shop, candidate=1)
    assert (approve(shop, candidate=2), shop.run(), shop.do(forms.Reprocess())) == (0, 0, 0)
    assert shop.sql("select decided_by, reason from medallion.releases where is_current") == [("tester", "because")]
    with pytest.raises(UsageError, match="no rejected candidate"):
        approve(shop)
    assert (sell(shop, {2: 1}), shop.total) == (3, 60)


def test_a_missing_column_cannot_be_approved(shop):
    sell(shop, {1: 5})
    shop.deliver(2, "b,@", header="order_id,day")
    assert sell(shop, {3: 5}) == 3
    with pytest.raises(QualityError, match="cannot be approved"):
        approve(shop)

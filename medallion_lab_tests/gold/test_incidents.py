from medallion_lab.defs import forms
from medallion_lab_tests.gold.helpers import BY_DAY, open_incidents, resume, rollback, sell, statuses, withdraw
from medallion_lab_tests.shop import SIGNED

HISTORY = "select rule, resolution from medallion.incidents order by id"


def test_one_incident_stays_open_until_the_fixed_data_is_published(shop):
    shop.deliver(1, "a,@,1", "b,@,-1")
    shop.run()
    assert (sell(shop, {2: -1}), statuses(shop)) == (0, ("success", "error", "published"))
    rollback(shop, to=1)
    shop.fix("amount = '-1'", amount="1")
    assert (shop.replay(), open_incidents(shop)) == (3, ["amount_min"])
    assert (resume(shop), shop.sql(HISTORY)) == (0, [("amount_min", "the data is published")])


def test_an_incident_closes_when_its_data_is_given_up(shop):
    shop.deliver(1, "a,@,1", "b,@,-1")
    shop.deliver(2)
    assert shop.run() == 3
    shop.do(forms.Discard(dataset="orders", where="order_id = 'b'", **SIGNED))
    assert open_incidents(shop) == ["delivery_not_empty"]
    assert withdraw(shop, 2) == 0
    assert {resolution for _, resolution in shop.sql(HISTORY)} == {"given up by a decision"}


def test_a_rejection_is_a_technical_success_and_each_one_opens_an_incident(shop):
    shop.define(revenue=BY_DAY)
    assert (sell(shop, {1: 100}), sell(shop, {2: 25}), shop.run()) == (0, 3, 3)
    assert statuses(shop) == ("success", "critical", "blocked")
    assert (sell(shop, {2: 100}), statuses(shop), sell(shop, {3: 1})) == (0, ("success", "ok", "published"), 3)
    assert shop.sql(HISTORY) == [("stable", "the data is published"), ("stable", None)]

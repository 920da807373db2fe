import pytest

from medallion_lab_tests.silver.helpers import orders, silver


@pytest.mark.parametrize("check", ["amount / amount >= 0.5", "10 / amount > 0", "10 // amount::int > 0"])
def test_a_division_by_zero_is_unknown_and_so_fails_that_record_alone(shop, check):
    shop.define(orders={"rules": [{"name": "share", "check": check}]})
    assert (orders(shop, 1, "a,@,5", "b,@,0"), silver(shop)) == (0, ["a,5"])

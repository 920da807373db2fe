import json

import pytest

from medallion_lab.cli.options import LAB, LAB_MARK, settings_for
from medallion_lab_tests.shop import Shop


def test_the_demo_handles_six_incidents_and_leaves_a_lab_to_look_at(newcomer):
    assert newcomer.command("demo") == 0, newcomer.said
    assert "99,153 accepted, 847 quarantined" in newcomer.said
    assert "fell 75%" in newcomer.said
    assert "3.1 M EUR" in newcomer.said
    days = newcomer.sql("select orders, round(revenue / 1e6, 1)::text from sales_published.daily_revenue")
    assert days == [(100_000, "12.4")] * 4
    assert newcomer.sql("select count(*), count(distinct order_id) from sales_silver.orders") == [(400_000, 400_000)]
    assert newcomer.sql("select state, count(*) from medallion.quarantine group by 1") == [("accepted", 847)]

    assert newcomer.command("status --json") == 0
    status = json.loads(newcomer.said)
    assert (status["product"], status["version"], status["incidents"]) == ("sales", 5, [])


def test_an_unknown_number_is_refused_before_anything_runs(newcomer):
    assert newcomer.command("scenario 1 99") == 2
    assert "no scenario '99'" in newcomer.said
    assert not newcomer.settings.home.exists()


def test_the_lab_leaves_a_real_product_of_the_same_name_alone(shop):
    shop.define(name="sales")
    shop.deliver(1, "a,@,10")
    shop.run()
    elsewhere = Shop(shop.folder / "elsewhere", shop.url)
    assert elsewhere.command("scenario 1") == 2
    assert "already has a product named sales" in elsewhere.said
    assert shop.value("select count(*) from medallion.deliveries") == 1


def test_a_real_product_does_not_inherit_the_labs_orders(shop):
    shop.write(f".medallion/{LAB_MARK}", "")
    shop.write(f".medallion/{LAB}/product.yaml", "name: shop")
    assert shop.command("run") == 2
    assert "also has a product named shop" in shop.said


@pytest.mark.parametrize(("folder", "home"), [(LAB, "."), ("copy", "copy/.medallion")])
def test_only_the_labs_own_folder_finds_its_home_above_it(tmp_path, folder, home):
    (tmp_path / LAB_MARK).touch()
    assert settings_for(tmp_path / folder).home == (tmp_path / home).resolve()


def test_a_product_in_the_current_folder_comes_before_the_lab(shop):
    shop.write(f".medallion/{LAB_MARK}", "")
    shop.write(f".medallion/{LAB}/product.yaml", "name: sales")
    assert shop.command("status --json") == 0
    assert json.loads(shop.said)["product"] == "shop"

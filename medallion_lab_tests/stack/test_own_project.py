"""`definitions_for` in somebody else's Dagster project."""

import dagster as dg

from medallion_lab import definitions_for
from medallion_lab.pipeline import demand
from medallion_lab_tests.shop import Shop


def test_two_products_share_a_project_a_home_and_a_database(tmp_path, database_url, monkeypatch):
    monkeypatch.setenv("MEDALLION_DATABASE_URL", database_url)
    monkeypatch.setenv("MEDALLION_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(demand, "QUIET_FOR", 0)
    monkeypatch.chdir(tmp_path)
    amounts = {"shop": 5, "shop_eu": 7}
    for name, amount in amounts.items():
        shop = Shop(tmp_path / name, database_url)
        shop.define(name=name)
        shop.deliver(1, f"A1,@,{amount}")

    @dg.asset(deps=[["shop_eu", "published", "revenue"]])
    def forecast():
        pass

    own = dg.Definitions(assets=[forecast])
    project = dg.Definitions.merge(own, *(definitions_for(f"{name}/product.yaml") for name in amounts))
    dg.Definitions.validate_loadable(project)
    monkeypatch.chdir("/")
    with dg.instance_for_test() as instance:
        for sensor in ("shop_intake", "shop_eu_intake", "shop_certifier", "shop_eu_certifier"):
            definition = project.resolve_sensor_def(sensor)
            with dg.build_sensor_context(instance=instance, definitions=project) as context:
                (_,) = definition.evaluate_tick(context).run_requests
            project.resolve_job_def(definition.job_name).execute_in_process(instance=instance)
        (parent,) = project.resolve_asset_graph().get(forecast.key).parent_keys
        assert instance.get_latest_materialization_event(parent)
    assert {name: shop.value(f"select revenue from {name}_published.revenue") for name in amounts} == amounts

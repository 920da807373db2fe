import dagster as dg

from medallion_lab import definitions_for

CRITICAL = {"rules": [{"name": "small", "check": "amount < 50", "severity": "critical", "owner": "finance"}]}


def key(layer, table):
    return dg.AssetKey(["shop", layer, table])


def launch(shop, instance, *keys, partition=None):
    """Materialize assets without their checks."""
    selection = dg.AssetSelection.assets(*keys).without_checks()
    result = dg.materialize(
        list(definitions_for(shop.folder).assets), instance=instance, selection=selection, partition_key=partition
    )
    return {(event.asset_key, event.partition) for event in result.get_asset_materialization_events()}


def checks_of(shop, instance, job):
    result = definitions_for(shop.folder).resolve_job_def(job).execute_in_process(instance=instance)
    return {check.check_name: check for check in result.get_asset_check_evaluations()}


def test_every_definition_loads_whatever_the_names(shop):
    columns = {"Prix €": {"type": "integer", "min": 0}, "Prix $": {"type": "integer", "min": 0}}
    shop.define(orders={"columns": columns, "key": [], "owner": "Équipe ventes"}, revenue={"sql": "select 1 as one"})
    definitions = definitions_for(shop.folder / "product.yaml")
    dg.Definitions.validate_loadable(definitions)
    graph = definitions.resolve_asset_graph()
    assert graph.get(key("published", "revenue")).parent_keys == {key("gold", "revenue")}
    assert graph.get(key("silver", "orders")).is_partitioned
    assert len([check for check in graph.asset_check_keys if check.name.startswith("Prix")]) == 4


def test_each_layer_can_be_launched_alone(shop, instance):
    shop.deliver(1, "A1,@,5")
    assert launch(shop, instance, key("bronze", "orders")) == {(key("bronze", "orders"), "2026-03-01")}
    assert launch(shop, instance, key("silver", "orders"), partition="2026-03-01") == {
        (key("silver", "orders"), "2026-03-01")
    }
    assert launch(shop, instance, key("gold", "revenue")) == {(key("gold", "revenue"), None)}
    assert shop.version is None
    assert launch(shop, instance, key("published", "revenue")) == {(key("published", "revenue"), None)}
    assert shop.total == 5


def test_no_selection_gets_round_a_gate(shop, instance):
    shop.deliver(1, "A1,@,60")
    launch(shop, instance, key("bronze", "orders"), key("silver", "orders"), key("gold", "revenue"))
    shop.define(orders=CRITICAL)
    assert launch(shop, instance, key("published", "revenue")) == set()
    launch(shop, instance, key("gold", "revenue"))
    assert launch(shop, instance, key("published", "revenue")) == set()
    assert shop.version is None


def test_a_failed_check_says_what_an_operator_needs_and_the_run_succeeds(shop, instance):
    shop.define(orders=CRITICAL)
    shop.deliver(1, "A1,@,60", "A2,@,1")
    checks = checks_of(shop, instance, "shop_pipeline")
    facts = checks["small"].metadata
    assert (checks["small"].passed, checks["amount_min"].passed, checks["certified"].passed) == (False, True, False)
    assert (facts["expected"].value, facts["owner"].value, facts["failed rows"].value) == ("amount < 50", "finance", 1)
    assert facts["sample"].records[0].data["order_id"] == "A1"
    assert instance.get_materialized_partitions(key("silver", "orders")) == set()


def test_materializing_a_partition_replays_it(shop, instance):
    shop.deliver(1, "A1,@,x", "A2,@,1")
    checks_of(shop, instance, "shop_pipeline")
    shop.fix("true", amount="2")
    assert launch(shop, instance, key("silver", "orders"), partition="2026-03-01")
    assert shop.accounts() == {"accepted": 2}

import dagster as dg

from medallion_lab import definitions_for
from medallion_lab.defs import forms
from medallion_lab.pipeline import demand


def tick(shop, instance, sensor, cursor=None):
    """Give what the sensor asks for, and its cursor."""
    definitions = definitions_for(shop.folder)
    with dg.build_sensor_context(instance=instance, definitions=definitions, cursor=cursor) as context:
        result = definitions.resolve_sensor_def(f"shop_{sensor}").evaluate_tick(context)
    return [request.tags["medallion/why"] for request in result.run_requests], result.cursor


def execute(shop, instance, job):
    definitions_for(shop.folder).resolve_job_def(f"shop_{job}").execute_in_process(instance=instance)


def test_a_file_is_taken_only_once_it_has_stopped_changing(shop, instance, monkeypatch):
    shop.deliver(1, "A1,@,5")
    assert tick(shop, instance, "intake")[0] == []
    monkeypatch.setattr(demand, "QUIET_FOR", 0)
    (why,), cursor = tick(shop, instance, "intake")
    assert why.startswith("inbox/2026-03-01.csv is new")
    assert tick(shop, instance, "intake", cursor)[0] == []


def test_each_candidate_is_certified(shop, instance):
    shop.deliver(1, "A1,@,5")
    execute(shop, instance, "pipeline")
    assert tick(shop, instance, "certifier")[0] == ["candidate 1 awaits certification"]
    execute(shop, instance, "certify")
    assert (shop.version, tick(shop, instance, "certifier")[0]) == (1, [])


def test_a_quality_block_is_not_retried_but_a_changed_product_is_run(shop, instance):
    shop.define(orders={"block_above": "1%"})
    shop.deliver(1, "A1,@,x")
    assert shop.run() == 3
    shop.write("inbox/2026-03-01.csv.part", "")
    assert tick(shop, instance, "intake")[0] == []
    shop.define()
    assert tick(shop, instance, "intake")[0][0].startswith("the product file has changed")


def test_a_crashed_run_is_failed_in_dagster_and_picked_up(shop, instance):
    shop.deliver(1, "A1,@,5")
    shop.do(forms.RunForm())
    job = definitions_for(shop.folder).resolve_job_def("shop_pipeline")
    dead = instance.create_run_for_job(job, status=dg.DagsterRunStatus.STARTED)
    shop.sql(f"update medallion.runs set id = '{dead.run_id}', status = 'running', backend = 0 where verb = 'run'")
    assert tick(shop, instance, "intake")[0] == ["the last run did not finish"]
    assert instance.get_run_by_id(dead.run_id).is_failure

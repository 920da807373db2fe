"""What Dagster is told, without a browser."""

import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

import dagster as dg
import pytest
import yaml
from dagster._core.definitions.run_request import InstigatorType
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteRepositoryOrigin
from dagster._core.scheduler.instigation import InstigatorState, InstigatorStatus

from medallion_lab import definitions_for
from medallion_lab.contract.load import load_product
from medallion_lab.defs.operator import open_operator
from medallion_lab.pipeline.run import Listener
from medallion_lab_tests.running import eventually
from medallion_scenarios import jobs
from medallion_scenarios.workspace import copy_product

CRITICAL = {"rules": [{"name": "small", "check": "amount < 50", "severity": "critical"}]}
SILVER = dg.AssetKey(["shop", "silver", "orders"])
WAITING = """
    select count(*) from pg_locks join pg_database d on d.oid = database
    where locktype = 'advisory' and not granted and datname = current_database()"""


def run(shop, instance, **tags):
    job = definitions_for(shop.folder).resolve_job_def("shop_pipeline")
    return job.execute_in_process(instance=instance, tags=tags)


def partition_status(shop, instance):
    days = definitions_for(shop.folder).resolve_asset_graph().get(SILVER).partitions_def
    return instance.get_status_by_partition(SILVER, ["2026-03-01"], days)["2026-03-01"].name


def test_a_blocked_redelivery_shows_as_failed_until_it_is_mended(shop, instance):
    shop.define(orders=CRITICAL)
    seen = []
    for amount in (1, 60, 2):
        shop.deliver(1, f"A1,@,{amount}")
        assert run(shop, instance).success
        seen.append(partition_status(shop, instance))
    assert seen == ["MATERIALIZED", "FAILED", "MATERIALIZED"]


def test_each_job_that_a_next_step_links_to_takes_the_form_in_the_link(shop, instance):
    shop.define(orders=CRITICAL, revenue={"rules": [{"name": "large", "metric": "count(*)", "min": 9}]})
    shop.deliver(1, "A1,@,1")
    checks = run(shop, instance).get_asset_check_evaluations()
    shop.deliver(2, "A2,@,60")
    shop.write("inbox/2026-03-03.csv", "other\n1\n")
    checks += run(shop, instance).get_asset_check_evaluations()
    steps = "\n".join(check.description for check in checks if not check.passed)
    links = re.findall(r"\(/guess/(\w+)/playground/setup\?config=([^)]+)\)", steps)
    verbs = {"approve", "discard", "fix", "quarantine", "replay", "waive", "withdraw"}
    assert {job for job, _ in links} == {f"shop_{verb}" for verb in verbs}
    assert "medallion " not in steps
    definitions = definitions_for(shop.folder)
    for job, config in set(links):
        dg.validate_run_config(definitions.resolve_job_def(job), yaml.safe_load(unquote(config)))


def test_a_sensors_run_waits_for_an_operator_who_is_not_to_be_disturbed(shop, instance):
    shop.deliver(1, "A1,@,1")
    with ThreadPoolExecutor() as pool, open_operator(load_product(shop.folder), shop.settings, Listener()) as operator:
        with operator.undisturbed():
            launched = pool.submit(run, shop, instance, **{"dagster/sensor_name": "shop_intake"})
            eventually(lambda: shop.value(WAITING) or launched.done())
            assert shop.value("select count(*) from medallion.deliveries") == 0
        assert launched.result().success
    assert shop.accounts() == {"accepted": 1}


def test_a_scenarios_job_says_so_if_the_sensor_is_off(shop, instance):
    copy_product(shop.folder / "lab")
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("medallion_lab"), "__repository__")
    origin = repository.get_instigator_origin("sales_certifier")
    instance.add_instigator_state(InstigatorState(origin, InstigatorType.SENSOR, InstigatorStatus.STOPPED))
    job = jobs.definitions(shop.folder / "lab").resolve_job_def("scenario_01_ordinary_day")
    with pytest.raises(dg.Failure, match="The sensor sales_certifier is off"):
        job.execute_in_process(instance=instance)
    assert not (shop.folder / "lab" / "inbox").exists()

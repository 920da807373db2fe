import time

import dagster as dg
from dagster._core.definitions.run_request import InstigatorType
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteInstigatorOrigin, RemoteRepositoryOrigin
from dagster._core.scheduler.instigation import InstigatorState, InstigatorStatus, TickData, TickStatus

from medallion_lab import definitions_for

DAY = 86400


def launch(shop, instance, job, config=None):
    return definitions_for(shop.folder).resolve_job_def(job).execute_in_process(config, instance).run_id


def prune(shop, instance):
    return launch(shop, instance, "shop_prune", {"ops": {"form": {"config": {"days": 0}}}})


def tick(instance, sensor, days_ago):
    origin = RemoteInstigatorOrigin(RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("lab"), "all"), sensor)
    state = InstigatorState(origin, InstigatorType.SENSOR, InstigatorStatus.RUNNING)
    instance.add_instigator_state(state)
    for days in days_ago:
        when = time.time() - days * DAY
        facts = state.instigator_origin_id, sensor, InstigatorType.SENSOR, TickStatus.SUCCESS, when
        instance.create_tick(TickData(*facts, run_ids=[], run_keys=[], selector_id=state.selector_id))
    return lambda: len(instance.get_ticks(state.instigator_origin_id, state.selector_id))


def test_a_prune_takes_old_runs_with_their_checks_and_ticks_and_no_partition_goes_missing(shop, instance):
    runs = []
    for day, amount in ((1, 1), (2, 1), (2, 2)):
        shop.deliver(day, f"A{day},@,{amount}")
        runs.append(launch(shop, instance, "shop_pipeline"))
    own, foreign = tick(instance, "shop_intake", [5, 0]), tick(instance, "shop_front_intake", [5])
    pruning = prune(shop, instance)
    assert instance.get_materialized_partitions(dg.AssetKey(["shop", "silver", "orders"])) == {
        "2026-03-01",
        "2026-03-02",
    }
    assert set(instance.get_run_ids()) == {runs[0], runs[2], pruning}
    assert set(shop.sql("select run_id from medallion_dagster.asset_check_executions")) == {(runs[0],), (runs[2],)}
    assert (own(), foreign()) == (1, 1)

import os
import signal
import sys
import threading
from contextlib import closing

import dagster as dg
import psycopg2
import pytest
from dagster._core.definitions.reconstruct import ReconstructableRepository

from medallion_lab import definitions_for
from medallion_lab.contract.load import load_product
from medallion_lab.defs.cluster import launcher
from medallion_lab.defs.cluster.protocol import terms
from medallion_lab.defs.executor import check_cluster
from medallion_lab.defs.instance import open_instance
from medallion_lab.errors import UsageError
from medallion_lab.ledger import open_ledger
from medallion_lab.settings import Settings
from medallion_lab_tests.cluster.machines import PASSWORD, await_ready, runs, stored_by_dagster, takers, worker
from medallion_lab_tests.conftest import administer
from medallion_lab_tests.running import eventually, running
from medallion_lab_tests.shop import SIGNED, Shop

pytestmark = pytest.mark.xdist_group("cluster")
GATE = {"name": "gate", "query": "select count(*) from (select pg_advisory_xact_lock_shared(7)) as waited", "min": 1}
WAITING = "select count(*) from pg_locks where locktype = 'advisory' and objid = 7 and not granted"
DAYS = {1: ["A1,@,5", "A2,@,x", "A3,@,7", "A3,@,7"], 2: ["A1,@,6", "B1,@,-1", "B2,@,9"]}
RESULT = ("select * from shop_published.revenue order by day", "select * from medallion.accounts order by partition")


def stock(shop, store, bucket):
    """The inbox is in S3, and building Gold waits while the test holds a lock."""
    shop.define(orders={"source": {"files": f"{bucket}/inbox/{{date}}.csv"}}, revenue={"rules": [GATE]})
    for day, lines in DAYS.items():
        date = f"2026-03-{day:02}"
        store.pipe_file(
            f"{bucket}/inbox/{date}.csv", "\n".join(["order_id,day,amount", *lines]).replace("@", date).encode()
        )


@pytest.fixture
def alone(tmp_path_factory, server_url, shop):
    """Another shop, with its own database and Bronze in its home."""
    name = f"{shop.url.rpartition('/')[2]}_alone"
    administer(server_url, f"create database {name}")
    yield Shop(tmp_path_factory.mktemp("alone"), f"{shop.url}_alone")
    administer(server_url, f"drop database {name} with (force)")


def shop_repository():
    return definitions_for(os.environ["SHOP"])


@pytest.fixture
def launch(shop, monkeypatch):
    """Launch a job from this process. Give what its step failed with."""
    for name, value in {"SHOP": str(shop.folder), **shop.environment, "MEDALLION_DAGSTER_URL": ""}.items():
        monkeypatch.setenv(name, value)

    def launch(job, config=None):
        code = ReconstructableRepository.for_module(__name__, "shop_repository").get_reconstructable_job(job)
        type(code).get_definition.cache_clear()
        type(code).get_repository_definition.cache_clear()
        with open_ledger(shop.settings) as db, open_instance(db, shop.settings) as instance:
            result = dg.execute_job(code, instance, config)
        return "".join(event.event_specific_data.error.message for event in result.all_events if event.is_step_failure)

    return launch


def test_killing_the_worker_that_has_the_step_changes_no_result(
    shop, alone, store, bucket, broker, tmp_path_factory, monkeypatch
):
    monkeypatch.setenv("PATH", str(shop.folder))  # So that `up` starts no Prometheus.
    stock(shop, store, bucket)
    folders = [tmp_path_factory.mktemp("worker") for _ in range(2)]
    with closing(psycopg2.connect(shop.url)) as holder, worker(shop, folders[0]) as a, worker(shop, folders[1]) as b:
        holder.cursor().execute("select pg_advisory_xact_lock(7)")
        with running(shop.folder, shop.url):
            eventually(lambda: shop.value(WAITING))
            workers = {a.pid: a, b.pid: b}
            killed = workers.pop(*takers(shop))
            killed.kill()
            eventually(lambda: not shop.value(WAITING))
            holder.rollback()
            stock(alone, store, bucket)
            assert alone.run() == 0
            eventually(lambda: ("shop_certify", "SUCCESS") in runs(shop))
    assert runs(shop) == [("shop_pipeline", "FAILURE"), ("shop_pipeline", "SUCCESS"), ("shop_certify", "SUCCESS")]
    assert takers(shop) == [killed.pid, *workers, *workers]
    assert (shop.version, shop.total) == (1, 22)
    assert list(map(shop.sql, RESULT)) == list(map(alone.sql, RESULT))
    assert len(store.find(f"{bucket}/shop")) == len(DAYS)
    assert f"The worker {killed.pid}@" in (stored := stored_by_dagster(shop))
    assert PASSWORD not in stored + "".join((folder / "log").read_text() for folder in folders)


def test_a_worker_runs_only_the_launchers_product(shop, store, bucket, broker, launch, tmp_path_factory):
    stock(shop, store, bucket)
    folder, same = tmp_path_factory.mktemp("worker"), (shop.folder / "product.yaml").read_text()
    with worker(shop, folder):
        await_ready(folder)
        (folder / "product.yaml").write_text(same.replace("sum(amount)", "max(amount)"))
        assert "copy of the product differs from the launcher's" in launch("shop_run")
        assert shop.value("select count(*) from medallion.products") == 0
        (folder / "product.yaml").write_text(same)
        shop.run()
        fix = {"dataset": "orders", "where": "amount = 'x'", "set": {"amount": "1"}, **SIGNED}
        assert launch("shop_fix", {"ops": {"form": {"config": fix}}}) == ""
    assert shop.value("select count(*) from medallion.decisions") == 1


def test_a_step_that_no_worker_takes_fails_and_is_not_run_later(shop, store, bucket, broker, launch, tmp_path_factory):
    stock(shop, store, bucket)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(launcher, "LONGEST_WAIT", 0)
        assert "No worker for shop took this step" in launch("shop_pipeline")
    with worker(shop, folder := tmp_path_factory.mktemp("worker")):
        eventually(lambda: "succeeded" in (folder / "log").read_text())
    assert (takers(shop), shop.value("select count(*) from medallion.runs")) == ([], 0)


def test_terminating_a_run_stops_its_step_and_spares_the_worker(shop, store, bucket, broker, launch, tmp_path_factory):
    def terminate():
        eventually(lambda: shop.value(WAITING))
        os.kill(os.getpid(), signal.SIGINT)

    stock(shop, store, bucket)
    with closing(psycopg2.connect(shop.url)) as holder, worker(shop, tmp_path_factory.mktemp("worker")) as process:
        holder.cursor().execute("select pg_advisory_xact_lock(7)")
        threading.Thread(target=terminate).start()
        assert launch("shop_pipeline") == "The run was terminated."
        eventually(lambda: not shop.value(WAITING))
        assert process.poll() is None


def test_a_wrong_password_fails_the_run_and_is_not_stored(shop, bucket, broker, launch, monkeypatch):
    monkeypatch.setenv("MEDALLION_BROKER_URL", broker.replace(PASSWORD, "mistyped"))
    assert "Cannot use the Redis in MEDALLION_BROKER_URL" in launch("shop_pipeline")
    assert "mistyped" not in stored_by_dagster(shop)


def test_a_command_needs_no_worker(shop, bucket, broker):
    shop.deliver(1, "A1,@,5")
    assert (shop.command("run"), shop.total) == (0, 5)


def test_a_local_inbox_counts_as_the_same_only_if_it_is_shared(shop, bucket, tmp_path_factory):
    copied, linked = (Shop(tmp_path_factory.mktemp("other"), shop.url) for _ in range(2))
    shop.deliver(1, "A1,@,5")
    copied.deliver(1, "A1,@,5")
    (linked.folder / "inbox").symlink_to(shop.folder / "inbox")
    own, *others = (terms(load_product(each.folder), shop.settings) for each in (shop, copied, linked))
    assert [other == own for other in others] == [False, True]


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("", "A worker needs MEDALLION_BROKER_URL"),
        ("amqp://:hunter2@127.0.0.1", "not of the form"),
        ("redis://:hunter2/x@127.0.0.1", "not of the form"),
        ("redis://:hunter2@127.0.0.1", "needs MEDALLION_BRONZE_URL"),
    ],
)
def test_a_wrong_setting_is_named_and_not_quoted(tmp_path, monkeypatch, url, words):
    monkeypatch.setenv("MEDALLION_BROKER_URL", url)
    with pytest.raises(UsageError, match=words) as refusal:
        check_cluster(Settings(tmp_path))
    assert "hunter2" not in str(refusal.value)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("MEDALLION_BROKER_URL", "redis://127.0.0.1")
    monkeypatch.setitem(sys.modules, "dagster_celery", None)
    with pytest.raises(UsageError, match=r"pip install 'medallion-lab\[celery\]'"):
        check_cluster(Settings(tmp_path))

"""One live stack, shared by all these tests. The last one takes it down, and up again."""

import shutil
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import psutil
import pytest

from medallion_lab.ledger import open_ledger
from medallion_lab.pipeline.demand import QUIET_FOR
from medallion_lab.settings import Settings
from medallion_lab.stack import postgres
from medallion_lab.stack.postgres.cluster import Cluster
from medallion_lab_tests.running import eventually, running, stack_in
from medallion_lab_tests.shop import REVENUE, Shop

pytestmark = pytest.mark.xdist_group("running")

# As the page of a job asks for its runs.
RUNS = """query($job: String!) { runsOrError(filter: {
    pipelineName: $job, tags: [{key: ".dagster/repository", value: "__repository__@medallion_lab"}]
}) { ... on Runs { results { runId status } } } }"""
LAUNCH = """mutation($job: String!) { launchRun(executionParams: {selector: {
    jobName: $job, repositoryName: "__repository__", repositoryLocationName: "medallion_lab"
}}) { __typename } }"""
WAITING = """
    select r.id from medallion.runs r join pg_locks l on l.pid = r.backend
    where r.verb = '{}' and r.status = 'running' and not l.granted
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("served"), None)
    shop.define(retention={"days": 30})
    with running(shop.folder) as stack:
        shop.url = postgres.database_url(shop.settings)
        yield shop, stack


@pytest.fixture
def shop(served):
    return served[0]


@pytest.fixture
def stack(served):
    return served[1]


def runs(stack, job):
    return {run["runId"]: run["status"] for run in stack.ask(RUNS, job=job)["runsOrError"]["results"]}


def revenue(shop, day):
    published = shop.version and shop.sql(f"select revenue from shop_published.revenue where day = '2026-03-{day:02}'")
    return published and published[0][0]


@contextmanager
def held(shop, table):
    """A run that writes to the table waits until the block ends."""
    with open_ledger(shop.settings) as db, db.transaction():
        db.execute(f"lock table medallion.{table} in share mode")
        yield


def waiting_worker(shop, stack, verb):
    run = eventually(lambda: shop.value(WAITING.format(verb)))
    port = shop.value(f"select client_port from pg_stat_activity, medallion.runs where pid = backend and id = '{run}'")
    (worker,) = [p for p in stack.processes() if port in [c.laddr.port for c in p.net_connections()]]
    return run, worker


def test_everything_listens_on_loopback_only(stack):
    sockets = [connection for process in stack.processes() for connection in process.net_connections()]
    listening = {(s.laddr.ip.removeprefix("::ffff:"), s.laddr.port) for s in sockets if s.status == "LISTEN"}
    assert listening == {("127.0.0.1", port) for port in stack.ports.values()}


def test_the_password_is_on_no_command_line_and_in_no_file_that_others_may_read(shop, stack):
    password = urlsplit(shop.url).password
    assert not [process for process in stack.processes() if password in " ".join(process.cmdline())]
    readable = [file for file in stack.home.rglob("*") if file.is_file() and file.stat().st_mode & 0o077]
    assert not [file for file in readable if password.encode() in file.read_bytes()]
    assert password not in stack.said


def test_the_ui_has_no_telemetry_and_no_popup(stack):
    assert stack.ask("{ shouldShowNux }") == {"shouldShowNux": False}
    assert "telemetry:\n  enabled: false" in stack.ask("{ instance { info } }")["instance"]["info"]


def test_a_file_is_published_whole_with_no_command_though_its_run_and_certification_are_killed(shop, stack):
    shop.deliver(1, "A1,@,5")
    time.sleep(QUIET_FOR / 2)
    with held(shop, "pointers"):
        with held(shop, "partitions"):
            shop.deliver(1, "A1,@,5", "A2,@,7")
            run, worker = waiting_worker(shop, stack, "run")
            worker.kill()
        certification, worker = waiting_worker(shop, stack, "certify")
        worker.kill()
    assert eventually(lambda: revenue(shop, 1)) == 12
    assert shop.value("select count(*) from medallion.deliveries where partition = '2026-03-01'") == 1
    assert runs(stack, "shop_pipeline")[run] == runs(stack, "shop_certify")[certification] == "FAILURE"


def test_a_commands_run_shows_under_its_job(shop, stack):
    assert stack.command("replay") == 0
    assert runs(stack, "shop_replay") == {shop.value("select id from medallion.runs where verb = 'replay'"): "SUCCESS"}


def test_the_daemon_takes_up_the_nightly_prune(shop):
    schedules = "select status from medallion_dagster.instigators where instigator_type = 'SCHEDULE'"
    assert eventually(lambda: shop.sql(schedules)) == [("DECLARED_IN_CODE",)]


def test_an_edited_product_shows_in_the_ui_without_a_restart(shop, stack):
    def assets():
        return [node["assetKey"]["path"] for node in stack.ask("{ assetNodes { assetKey { path } } }")["assetNodes"]]

    shop.define(gold={"revenue": REVENUE, "sold": {"sql": "select count(*) as orders from orders"}})
    assert eventually(lambda: ["shop", "gold", "sold"] in assets())


def test_a_second_up_restarts_what_died_and_nothing_else(stack):
    before = {name: stack.service(name).record()["pid"] for name in ("code", "webserver", "daemon")}
    psutil.Process(before["webserver"]).kill()
    assert stack.command("up", MEDALLION_UI_PORT="") == 0
    assert [name for name, pid in before.items() if stack.service(name).record()["pid"] != pid] == ["webserver"]
    assert stack.url in stack.said


def test_a_home_serves_one_product_at_a_time(stack, tmp_path):
    Shop(tmp_path, None)
    assert stack.command("up", "--product", str(tmp_path)) == 2
    assert f"is serving {stack.folder}" in stack.said


def test_down_in_a_copied_home_spares_the_original(stack, tmp_path):
    shutil.copytree(stack.home / "stack", tmp_path / ".medallion" / "stack")
    with stack_in(tmp_path) as copy:
        assert (copy.command("down"), copy.said) == (0, "Nothing was running.\n")
    assert stack.service("daemon").is_running()


def test_down_leaves_no_process_not_even_an_orphaned_run_and_keeps_the_data(shop, stack):
    database = psutil.Process(Cluster.under(stack.home).postmaster().pid)
    with held(shop, "partitions"):
        shop.deliver(2, "B1,@,3")
        stack.ask(LAUNCH, job="shop_pipeline")
        _, worker = waiting_worker(shop, stack, "run")
        worker.suspend()
    everything = [*stack.processes(), database, *database.children()]
    worker.parent().kill()
    assert stack.command("down") == 0
    assert [p for p in everything if p.is_running() and p.status() != psutil.STATUS_ZOMBIE] == []
    with open_ledger(Settings(stack.home)) as db:
        assert db.value("select count(*) from medallion.runs") > 0
    assert stack.command("up") == 0, stack.said

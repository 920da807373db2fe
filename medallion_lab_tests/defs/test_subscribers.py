import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import dagster as dg
import pyarrow.parquet as pq
import pytest

from medallion_lab import definitions_for
from medallion_lab.defs import forms
from medallion_lab_tests.metrics.reading import Metrics
from medallion_lab_tests.running import eventually
from medallion_lab_tests.shop import SIGNED
from medallion_lab_tests.sources.servers import serving


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.awake.wait()
        self.server.received += [message] * (self.server.status == 200)
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hook(shop, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hook)
    server.status, server.received, server.awake = 200, [], threading.Event()
    server.awake.set()
    monkeypatch.setenv("HOOK", f"http://127.0.0.1:{server.server_port}/hunter2")
    shop.define(revenue={"slice": "day"}, subscribers={"lake": {"parquet": "lake"}, "bi": {"webhook": "${HOOK}"}})
    with serving(server):
        yield server


def publish(shop, day, amount):
    shop.deliver(day, f"A{day},@,{amount}")
    assert shop.run() == 0


def exported(shop):
    return pq.read_table(shop.folder / "lake/current/revenue.parquet").sort_by("day").to_pylist()


def test_the_command_serves_each_subscriber(shop, hook):
    shop.deliver(1, "A1,@,90071992547409.93")
    assert shop.command("run") == 0
    assert exported(shop) == [{"day": date(2026, 3, 1), "revenue": Decimal("90071992547409.93")}]
    assert [message["version"] for message in hook.received] == [1]


def test_a_number_too_long_for_a_parquet_decimal_is_not_rounded(shop):
    shop.define(revenue={"sql": "select amount + 1e40 as day from orders"}, subscribers={"lake": {"parquet": "lake"}})
    publish(shop, 1, 1)
    shop.do(forms.Notify(subscriber=""))
    assert exported(shop) == [{"day": f"{10**40 + 1}.00"}]


def test_a_webhook_says_which_slices_changed_also_on_a_rollback(shop, hook):
    publish(shop, 1, 1)
    shop.deliver(1, "A1,@,5")
    publish(shop, 2, 2)
    shop.do(forms.Rollback(**SIGNED))
    shop.do(forms.Notify())
    first, second = "2026-03-01", "2026-03-02"
    assert [
        (m["event"], *(m["tables"]["revenue"][k] for k in ("added", "restated", "removed"))) for m in hook.received
    ] == [
        ("published", [first], [], []),
        ("published", [second], [first], []),
        ("rolled_back", [], [first], [second]),
    ]
    assert [row["revenue"] for row in exported(shop)] == [1]
    assert sorted(path.name for path in (shop.folder / "lake").iterdir()) == ["current", "v1", "v2"]


def test_one_that_is_down_misses_nothing_and_costs_no_other_anything(shop, hook):
    hook.status = 503
    for day in (1, 2, 3):
        publish(shop, day, 1)
        shop.do(forms.Notify())
    assert len(exported(shop)) == 3
    incident = "select observed, closed_at is null from medallion.incidents"
    assert shop.sql(incident) == [("bi is 3 releases behind: the server answered 503", True)]
    # As a failed run, its alert would silence the one for a stale product.
    assert [sample.labels["kind"] for sample in Metrics(shop).all("incident_open")] == ["observed"]
    hook.status = 200
    shop.do(forms.Notify())
    shop.do(forms.Notify())
    assert ([message["version"] for message in hook.received], shop.sql(incident)[0][1]) == ([1, 2, 3], False)


def test_one_that_is_slow_delays_neither_publication_nor_another(shop, hook):
    publish(shop, 1, 1)
    hook.awake.clear()
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(shop.do, forms.Notify())
        eventually((shop.folder / "lake/current").exists)
        publish(shop, 2, 1)
        assert (shop.version, hook.received) == (2, [])
        hook.awake.set()
        slow.result()
    assert "hunter2" not in shop.value("select string_agg(message, '') from medallion.journal")


def test_each_has_a_sensor_that_launches_its_own_run(shop, hook, instance):
    publish(shop, 1, 1)
    definitions = definitions_for(shop.folder)

    def requests(name):
        with dg.build_sensor_context(instance=instance, definitions=definitions) as context:
            return definitions.resolve_sensor_def(f"shop_notifier_{name}").evaluate_tick(context).run_requests

    (request,) = requests("bi")
    definitions.resolve_job_def("shop_notify").execute_in_process(request.run_config, instance)
    assert (len(hook.received), len(requests("bi")), len(requests("lake"))) == (1, 0, 1)

import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import Queue
from threading import Event, Thread

import pytest

from medallion_lab.defs import forms
from medallion_lab.errors import MedallionError
from medallion_lab.ledger import open_ledger
from medallion_lab.observe.openlineage import emit, emit_briefly, emit_forever
from medallion_lab_tests.shop import COLUMNS, SIGNED
from medallion_lab_tests.silver.helpers import orders
from medallion_lab_tests.upkeep.helpers import prune

SPEC = os.environ.get("SPEC_OF_OPENLINEAGE")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.awake.wait()
        status = next(self.server.statuses, 201)
        self.server.requests.append((status, self.path, self.headers["Authorization"], event))
        self.server.arrivals.put(event)
        self.send_response(status)
        self.send_header("Location", "/login")
        self.end_headers()

    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


class Endpoint(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.arrivals, self.statuses, self.awake = [], Queue(), iter(()), Event()
        self.awake.set()

    @property
    def events(self):
        return [event for status, *_, event in self.requests if status == 201]

    def ends(self, job):
        return [e for e in self.events if e["job"]["name"] == f"shop.{job}" and e["eventType"] != "START"]

    def take(self, shop):
        with open_ledger(shop.settings) as db:
            return emit(db, self.url)


@pytest.fixture
def endpoint():
    with Endpoint() as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.awake.set()
        server.shutdown()


def assertions(dataset):
    return {found["assertion"]: found for found in dataset["inputFacets"]["dataQualityAssertions"]["assertions"]}


def fields(dataset):
    return {field["name"]: field.get("type") for field in dataset["facets"]["schema"]["fields"]}


def test_events_link_the_source_to_the_published_table_with_quality_facets(rejected, endpoint):
    endpoint.take(rejected)
    chain = [endpoint.ends(job)[0] for job in ("bronze.orders", "silver.orders", "gold.revenue", "certify")]
    assert [e["outputs"][0]["name"] for e in chain[:-1]] == [e["inputs"][0]["name"] for e in chain[1:]]
    (bronze,), (silver,), (served,) = chain[1]["inputs"], chain[1]["outputs"], chain[3]["outputs"]
    assert [name for name, found in assertions(bronze).items() if not found["success"]] == ["amount_min"]
    assert bronze["inputFacets"]["dataQualityMetrics"]["rowCount"] == 2
    assert silver["outputFacets"]["outputStatistics"]["rowCount"] == 1
    assert fields(silver) == {"order_id": "text", "day": "date", "amount": "numeric(18,2)"}
    assert served["name"].endswith(".shop_published.revenue")
    assert served["facets"]["version"]["datasetVersion"] == "1"

    refusal = endpoint.ends("certify")[1]
    assert (refusal["eventType"], refusal["outputs"]) == ("FAIL", [])
    assert "fell 75%" in assertions(refusal["inputs"][0])["stable"]["actual"]


@pytest.mark.parametrize("status", [503, 302])
def test_a_refused_event_is_kept_and_a_taken_one_is_not_sent_again(rejected, endpoint, status):
    endpoint.statuses = iter([201, 201, status])
    with pytest.raises(MedallionError, match=f"answers {status}"):
        endpoint.take(rejected)
    assert [endpoint.take(rejected), endpoint.take(rejected)] == [14, 0]
    assert [event["eventType"] == "START" for event in endpoint.events] == [True, False] * 8
    assert len({event["run"]["runId"] for event in endpoint.events}) == 8


def test_a_late_event_tells_of_the_product_as_it_was_but_keeps_a_new_secret(rejected, endpoint):
    columns = COLUMNS | {"amount": COLUMNS["amount"] | {"sensitive": True}}
    rejected.define(orders={"columns": columns}, gold={"days": {"sql": "select day from orders"}})
    rejected.run()
    endpoint.take(rejected)
    assert list(fields(endpoint.ends("gold.revenue")[0]["outputs"][0])) == ["day", "revenue"]
    assert "from 100 to 25" not in json.dumps(endpoint.events)


def test_a_command_does_not_wait_for_an_endpoint_that_hangs(rejected, endpoint, monkeypatch):
    monkeypatch.setenv("OPENLINEAGE_URL", endpoint.url)
    endpoint.awake.clear()
    emit_briefly(rejected.settings)
    assert endpoint.events == []
    endpoint.awake.set()
    endpoint.take(rejected)
    assert len(endpoint.events) == 16


def test_the_exporter_sends_what_happens_while_it_runs(shop, endpoint):
    stop = Event()
    thread = Thread(target=emit_forever, args=[shop.settings, endpoint.url, stop])
    thread.start()
    try:
        shop.deliver(1, "a,@,1")
        shop.run()
        jobs = [endpoint.arrivals.get(timeout=60)["job"]["name"] for _ in range(8)]
    finally:
        stop.set()
        thread.join()
    assert jobs[::2] == ["shop.bronze.orders", "shop.silver.orders", "shop.gold.revenue", "shop.certify"]


def test_the_command_sends_with_the_key_and_the_namespace(rejected, endpoint, monkeypatch):
    for name, value in {"URL": f"{endpoint.url}/", "API_KEY": "k3y", "NAMESPACE": "acme"}.items():
        monkeypatch.setenv(f"OPENLINEAGE_{name}", value)
    assert rejected.command("lineage --send") == 0
    seen = {(path, key, event["job"]["namespace"]) for _, path, key, event in endpoint.requests}
    assert seen == {("/api/v1/lineage", "Bearer k3y", "acme")}


@pytest.mark.skipif(not SPEC, reason="SPEC_OF_OPENLINEAGE does not name the spec folder of OpenLineage's repository")
def test_every_kind_of_event_meets_the_specification(rejected, endpoint):
    from jsonschema import Draft202012Validator as Validator
    from referencing import Registry, Resource

    rejected.do(forms.Approve(**SIGNED))
    rejected.do(forms.Rollback(**SIGNED))
    rejected.deliver(3, "d,@", header="order_id,day")
    rejected.run()
    rejected.deliver(3, "d,@,25")
    rejected.define(revenue={"sql": "select 1 / (amount - amount) as ratio from orders"})
    with pytest.raises(MedallionError):
        rejected.run()
    endpoint.take(rejected)

    files = [Path(SPEC, "OpenLineage.json"), *Path(SPEC, "facets").glob("*.json")]
    registry = [Resource.from_contents(json.loads(file.read_text())) for file in files] @ Registry()
    parts = []
    json.loads(json.dumps(endpoint.events), object_hook=lambda part: parts.append(part) or part)
    claims = [(part[key], part) for part in parts for key in ("schemaURL", "_schemaURL") if key in part]
    for url, part in claims:
        Validator({"$ref": url}, registry=registry, format_checker=Validator.FORMAT_CHECKER).validate(part)
    assert len({url for url, _ in claims}) == 8
    assert all(endpoint.ends(job) for job in ("rollback", "run"))


def test_a_release_whose_evidence_was_pruned_holds_up_no_later_event(shop, endpoint):
    orders(shop, 1, "1,@,1")
    endpoint.take(shop)
    for amount in (2, 3, 4, 5):
        orders(shop, 1, f"1,@,{amount}")
    prune(shop)
    endpoint.take(shop)
    assert len(endpoint.ends("certify")) == 5

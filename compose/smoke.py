"""Plays an incident on a new Compose stack, and looks for it wherever it should show. Run it after `make up`."""

import base64
import json
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

ROOT = Path(__file__).parents[1]
ONE_SHOT = {"prepare", "grants"}
PATIENCE = 120
PORTS = {"grafana": 3000, "prometheus": 9090, "exporter": 9464}


def run(*command: str) -> str:
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


@cache
def address(service: str) -> str:
    return "http://" + run("docker", "compose", "port", service, str(PORTS[service]))


@cache
def login() -> dict[str, str]:
    return {"Authorization": "Basic " + base64.b64encode(f"admin:{run('compose/stack', 'password')}".encode()).decode()}


def ask(service: str, path: str, body: object = None, **query: str) -> Any:
    request = urllib.request.Request(
        f"{address(service)}{path}?{urlencode(query)}",
        json.dumps(body).encode() if body else None,
        {"Content-Type": "application/json", **(login() if service == "grafana" else {})},
    )
    with urllib.request.urlopen(request, timeout=30) as response:
        return json.load(response)


def every_server_is_healthy() -> bool:
    containers = map(json.loads, run("docker", "compose", "ps", "--format=json").splitlines())
    healthy = {each["Service"] for each in containers if each["Health"] == "healthy"}
    return healthy == set(run("docker", "compose", "config", "--services").split()) - ONE_SHOT


def prometheus_has_the_served_version() -> bool:
    series = ask("prometheus", "/api/v1/query", query='medallion_served_version{product="sales"} > 0')
    return bool(series["data"]["result"])


def the_receiver_has_the_alert() -> bool:
    heard = {(alert["labels"]["alertname"], alert["status"]) for alert in ask("exporter", "/alerts")}
    return ("CandidateRejected", "firing") in heard


def loki_has_a_line_with_a_run_id() -> bool:
    path = "/api/datasources/proxy/uid/medallion-loki/loki/api/v1/query_range"
    return bool(ask("grafana", path, query='{job="medallion"} | json | run_id != ""')["data"]["result"])


def grafana_has_every_dashboard() -> bool:
    shipped = {json.loads(file.read_text())["uid"] for file in ROOT.glob("grafana/dashboards/*.json")}
    return shipped == {found["uid"] for found in ask("grafana", "/api/search", type="dash-db")}


def grafana_reaches_every_datasource() -> bool:
    paths = (f"/api/datasources/uid/medallion-{name}/health" for name in ("prometheus", "loki", "ledger"))
    return all(ask("grafana", path)["status"] == "OK" for path in paths)


def grafana_reads_the_ledger() -> bool:
    sql = "select product from medallion.status"
    query = {"refId": "A", "datasource": {"uid": "medallion-ledger"}, "format": "table", "rawSql": sql}
    answer = ask("grafana", "/api/ds/query", {"queries": [query], "from": "now-1h", "to": "now"})
    return bool(answer["results"]["A"]["frames"][0]["data"]["values"] == [["sales"]])


def eventually(check: Callable[[], bool]) -> None:
    claim, deadline, trouble = check.__name__.replace("_", " "), time.monotonic() + PATIENCE, ""
    while time.monotonic() < deadline:
        try:
            if check():
                print(f"ok: {claim}", flush=True)
                return
        except OSError as error:
            trouble = str(error)
        time.sleep(2)
    sys.exit(f"Not true after {PATIENCE} s: {claim}. {trouble}")


if __name__ == "__main__":
    eventually(every_server_is_healthy)
    print(run("compose/stack", "medallion", "scenario", "5"))
    eventually(prometheus_has_the_served_version)
    eventually(the_receiver_has_the_alert)
    eventually(loki_has_a_line_with_a_run_id)
    eventually(grafana_has_every_dashboard)
    eventually(grafana_reaches_every_datasource)
    eventually(grafana_reads_the_ledger)

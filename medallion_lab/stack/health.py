"""Health checks. Each says what is still wrong, or nothing."""

import json
import time
import urllib.request
from http.client import HTTPException
from typing import Any

from medallion_lab.stack import ports

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
LONGEST_SILENCE = 60
LOCATIONS = """{ workspaceOrError { ... on Workspace { locationEntries { locationOrLoadError {
    __typename ... on PythonError { message } } } } } }"""
# Without a range, Dagster lists only the ticks of the code server's first port.
SENSORS = """{ repositoriesOrError { ... on RepositoryConnection { nodes { sensors {
    name minIntervalSeconds sensorState { status ticks(limit: 2, dayRange: 1) { status timestamp } } } } } } }"""


class Lasting(str):
    """A problem that waiting will not cure."""


def listening(port: int) -> str | None:
    return None if ports.is_listening(port) else f"nothing listens on port {port}"


def answers(port: int, path: str) -> str | None:
    try:
        with _DIRECT.open(f"http://{ports.LOOPBACK}:{port}{path}", timeout=15):
            return None
    except (OSError, HTTPException) as error:
        return f"{path} on port {port}: {error}"


def location_loaded(ui_port: int) -> str | None:
    entries = ask_dagster(ui_port, LOCATIONS).get("workspaceOrError", {}).get("locationEntries")
    if not entries:
        return "the UI does not answer"
    location = entries[0]["locationOrLoadError"] or {}
    if location.get("__typename") == "RepositoryLocation":
        return None
    message = location.get("message", "").strip()
    if not message or "Unreachable" in message:
        return "it cannot reach the code server"
    return Lasting(f"the definitions did not load: {message}")


def sensors_ticking(ui_port: int, started: float) -> str | None:
    repositories = ask_dagster(ui_port, SENSORS).get("repositoriesOrError", {}).get("nodes")
    if not repositories:
        return "the UI lists no sensors"
    since = max(started, time.time() - LONGEST_SILENCE)
    for sensor in repositories[0]["sensors"]:
        state = sensor["sensorState"]
        expected = state["status"] == "RUNNING" and sensor["minIntervalSeconds"] <= LONGEST_SILENCE / 2
        ticked = any(tick["timestamp"] > since and tick["status"] in ("SKIPPED", "SUCCESS") for tick in state["ticks"])
        if expected and not ticked:
            return f"the sensor {sensor['name']} has not ticked"
    return None


def ask_dagster(ui_port: int, query: str, **variables: object) -> dict[str, Any]:
    """The answer to a GraphQL query; empty if there is none."""
    body = json.dumps({"query": query, "variables": variables}).encode()
    request = urllib.request.Request(
        f"http://{ports.LOOPBACK}:{ui_port}/graphql", body, {"Content-Type": "application/json"}
    )
    try:
        with _DIRECT.open(request, timeout=15) as response:
            return dict(json.load(response).get("data") or {})
    except (OSError, HTTPException, ValueError):
        return {}

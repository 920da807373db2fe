"""The committed dashboards' queries, filled in as Grafana documents that it does."""

import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import quote

import pytest

ROOT = Path(__file__).parents[2]
BOARDS = {file.name: json.loads(file.read_text()) for file in sorted((ROOT / "grafana/dashboards").glob("*.json"))}
FORMATS = {
    "sqlstring": lambda value: "'" + value.replace("'", "''") + "'",
    "percentencode": lambda value: quote(value, safe=""),
}


def parts(board):
    """The name, holder and query of each panel, annotation and variable that asks a datasource."""
    for panel in board["panels"]:
        for target in panel["targets"]:
            yield panel["title"], panel, target.get("rawSql") or target["expr"]
    for annotation in board["annotations"]["list"]:
        yield f"{annotation['name']} (annotation)", annotation, annotation["target"]["rawSql"]
    for variable in board["templating"]["list"]:
        if variable["type"] == "query":
            yield variable["name"], variable, variable["query"]


def queries(uid, kind=None):
    """Each distinct one, as a test's parameter."""
    found = {
        query: f"{board['title']}: {name}"
        for board in BOARDS.values()
        for name, holder, query in parts(board)
        if holder["datasource"]["uid"] == uid and kind in (None, holder.get("type"))
    }
    assert found
    return [pytest.param(query, id=name) for query, name in found.items()]


def filled(query, product="sales", run=""):
    now = datetime.now(UTC)
    start, end = f"'{(now - timedelta(days=1)).isoformat()}'", f"'{now.isoformat()}'"
    query = re.sub(r"\$__timeFilter\((.*?)\)", rf"\1 between {start} and {end}", query)
    query = query.replace("$__timeFrom()", start).replace("$__timeTo()", end).replace("$__auto", "5m")
    values = {"product": product, "run": run}
    return re.sub(r"\$\{(\w+):(\w+)\}", lambda found: FORMATS[found[2]](values[found[1]]), query)

import re

import pytest
import yaml

from grafana.boards.__main__ import FOLDER, generated
from medallion_lab_tests.dashboards.boards import BOARDS, ROOT, parts

each_board = pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)


def test_the_committed_dashboards_are_those_that_make_dashboards_writes():
    assert {file.name: file.read_text() for file in FOLDER.iterdir()} == generated()


def test_the_datasources_in_use_are_those_provisioned():
    provisioned = yaml.safe_load((ROOT / "grafana/provisioning/datasources/medallion.yaml").read_text())["datasources"]
    used = [holder["datasource"] for board in BOARDS.values() for _, holder, _ in parts(board)]
    assert {(each["uid"], each["type"]) for each in used} == {(each["uid"], each["type"]) for each in provisioned}


@each_board
def test_no_variable_enters_a_query_unquoted(board):
    safe = r'\$__\w+|\$\{\w+:sqlstring\}|"\$\{\w+:percentencode\}"'
    assert [query for _, _, query in parts(board) if "$" in re.sub(safe, "", query)] == []


@each_board
def test_panels_fill_the_grid_without_overlapping(board):
    places = [panel["gridPos"] for panel in board["panels"]]
    cells = sorted((p["y"] + y, p["x"] + x) for p in places for y in range(p["h"]) for x in range(p["w"]))
    assert cells == [(y, x) for y in range(cells[-1][0] + 1) for x in range(24)]


@each_board
def test_a_style_names_a_column_that_its_query_has(board):
    styled = [
        (override["matcher"]["options"], panel["targets"][0].get("rawSql") or panel["targets"][0]["expr"])
        for panel in board["panels"]
        for override in panel["fieldConfig"]["overrides"]
        if override["matcher"]["id"] == "byName"
    ]
    assert [name for name, query in styled if not re.search(rf'as {name}\b|"{name}"', query)] == []

"""The lineage as boxes in columns, for the template to draw."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from medallion_lab.observe.lineage import KINDS, Lineage, Node
from medallion_lab.observe.report.case import Case

WIDTH, HEIGHT, ACROSS, DOWN, HEADING = 164, 46, 44, 22, 28
TITLES = {"source": "Sources", "dataset": "Datasets", "gold": "Gold tables", "exposure": "Consumers"}


class Box(NamedTuple):
    x: int
    y: int
    name: str
    owner: str
    tone: str


@dataclass(frozen=True)
class Diagram:
    width: int
    height: int
    headings: list[tuple[int, str]]
    boxes: list[Box]
    edges: list[str]


def diagram(case: Case) -> Diagram:
    """A kind has one column, and an edge within it loops round the left: so no edge passes behind a box."""
    lineage, tones = Lineage(case.outline), _tones(case)
    columns: dict[str, list[Node]] = defaultdict(list)
    for node in lineage.nodes:
        columns[node.kind].append(node)
    tallest = max(map(len, columns.values()))
    boxes: dict[Node, Box] = {}
    headings = []
    for index, kind in enumerate(kind for kind in KINDS if kind in columns):
        x, nodes = index * (WIDTH + ACROSS), columns[kind]
        headings.append((x, TITLES[kind]))
        if kind == "exposure":
            nodes.sort(key=lambda node: min(boxes[feeder].y for feeder in lineage.feeders[node]))
        for row, node in enumerate(nodes):
            y = HEADING + (2 * row + tallest - len(nodes)) * (HEIGHT + DOWN) // 2
            boxes[node] = Box(x, y, node.name.removesuffix("/default"), lineage.owners[node], tones.get(node, "plain"))
    edges = [_edge(boxes[feeder], boxes[node]) for node in lineage.nodes for feeder in lineage.feeders[node]]
    size = len(headings) * (WIDTH + ACROSS) - ACROSS, HEADING + tallest * (HEIGHT + DOWN) - DOWN
    return Diagram(*size, headings, list(boxes.values()), edges)


def _edge(start: Box, end: Box) -> str:
    if start.x == end.x:
        y1, y2, out = start.y + HEIGHT - 10, end.y + 10, start.x - ACROSS // 2
        return f"M{start.x},{y1} C{out},{y1} {out},{y2} {end.x},{y2}"
    x1, y1, y2, middle = start.x + WIDTH, start.y + HEIGHT // 2, end.y + HEIGHT // 2, end.x - ACROSS // 2
    return f"M{x1},{y1} C{middle},{y1} {middle - 4},{y2} {end.x},{y2}"


def _tones(case: Case) -> dict[Node, str]:
    """Each table takes the tone of its gravest rule."""
    order = ("plain", "good", "warn", "bad")
    found = [(ruling.layer, ruling.table, ruling.tone) for ruling in case.rulings]
    objected = "warn" if case.candidate.version else "bad"
    found += [(objection["layer"], objection["dataset"], objected) for objection in case.objections]
    found.sort(key=lambda item: order.index(item[2]))
    return {Node("gold" if layer == "gold" else "dataset", table): tone for layer, table, tone in found}

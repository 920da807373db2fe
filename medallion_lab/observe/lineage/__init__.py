"""What feeds what, from source to exposure, read from a product's outline."""

from collections.abc import Mapping
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

Outline = Mapping[str, Any]
KINDS = ("source", "dataset", "gold", "exposure")


class Node(NamedTuple):
    """An exposure may share a table's name, so the kind is part of what names a node."""

    kind: str
    name: str


class Lineage:
    """A dataset is fed by its sources, and by the datasets that it `references`: they decide which records it holds."""

    def __init__(self, outline: Outline) -> None:
        def table(name: str, reader: str) -> Node:
            """Where a dataset and a Gold table share a name, SQL reads the first and an exposure the second."""
            return Node("dataset" if name in outline["datasets"] and reader != "exposure" else "gold", name)

        self.feeders: dict[Node, list[Node]] = {}
        self.owners: dict[Node, str] = {}
        for kind, section in (("dataset", "datasets"), ("gold", "gold"), ("exposure", "exposures")):
            for name, facts in sorted(outline[section].items()):
                node = Node(kind, name)
                sources = [Node("source", f"{name}/{source}") for source in facts.get("sources", ())]
                self.feeders |= {source: [] for source in sources}
                self.feeders[node] = [*sources, *(table(read, kind) for read in facts["reads"])]
                self.owners |= dict.fromkeys([*sources, node], facts["owner"])
        self.depths: dict[Node, int] = {}
        for node in TopologicalSorter(self.feeders).static_order():
            self.depths[node] = max((self.depths[feeder] + 1 for feeder in self.feeders[node]), default=0)
        self.nodes = sorted(self.feeders, key=lambda node: (KINDS.index(node.kind), self.depths[node], node.name))

    def upstream(self, *starts: Node) -> list[Node]:
        reached = set(starts)
        for node in reversed(self.nodes):
            reached.update(self.feeders[node] if node in reached else ())
        return [node for node in self.nodes if node in reached and node not in starts]

    def downstream(self, *starts: Node) -> list[Node]:
        reached = set(starts)
        for node in self.nodes:
            if reached.intersection(self.feeders[node]):
                reached.add(node)
        return [node for node in self.nodes if node in reached and node not in starts]


@dataclass(frozen=True)
class Impact:
    gold: list[str]
    exposures: list[str]


def impact(outline: Outline, name: str) -> Impact:
    """What is downstream of a dataset or a Gold table. Nothing is, of one that has left the product."""
    reached = Lineage(outline).downstream(Node("dataset", name), Node("gold", name))
    return Impact(*(sorted(node.name for node in reached if node.kind == kind) for kind in ("gold", "exposure")))

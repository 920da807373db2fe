"""What feeds a named part of a product, and what it reaches. It needs the product file, and no run."""

from collections.abc import Iterable
from typing import Any

from medallion_lab.contract.model import Product
from medallion_lab.errors import UsageError
from medallion_lab.observe.lineage import Lineage, Node
from medallion_lab.observe.lineage.columns import readers
from medallion_lab.warehouse.registry import outline_of
from medallion_lab.wording import unknown


def graph(product: Product) -> list[dict[str, Any]]:
    """Every node after those that feed it."""
    lineage = Lineage(outline_of(product))
    return [
        {**described, "reads": [feeder._asdict() for feeder in lineage.feeders[node]]}
        for node, described in zip(lineage.nodes, _described(product, lineage, lineage.nodes), strict=True)
    ]


def trace(product: Product, name: str) -> dict[str, Any]:
    """A name that several nodes have stands for them all. `indirect` is what a column reaches only by its records."""
    lineage = Lineage(outline_of(product))
    names = _names(product, lineage)
    table, dot, column = name.partition(".")
    if name in names:
        nodes = names[name]
        found = _described(product, lineage, nodes)
        upstream, downstream, indirect = lineage.upstream(*nodes), lineage.downstream(*nodes), []
    elif dot and table in product.datasets:
        dataset, node = product.datasets[table], Node("dataset", table)
        if column not in dataset.columns:
            raise UsageError(unknown("column", column, dataset.columns))
        found = [{"kind": "column", "name": name, "owner": dataset.owner}]
        direct = readers(product, dataset, column)
        reached = {*direct, *lineage.downstream(*direct)}
        upstream = [feeder for feeder in lineage.feeders[node] if feeder.kind == "source"]
        downstream = [other for other in lineage.nodes if other in reached]
        indirect = [other for other in lineage.downstream(node) if other not in reached]
    elif dot and table in product.gold:
        raise UsageError(f"Only a dataset's columns are traced.\nFor the whole table:  medallion impact {table}")
    else:
        raise UsageError(unknown("name", name, names))
    sides = {"upstream": upstream, "downstream": downstream, "indirect": indirect}
    return {"name": name, "matches": found} | {side: _described(product, lineage, on) for side, on in sides.items()}


def _names(product: Product, lineage: Lineage) -> dict[str, list[Node]]:
    names: dict[str, list[Node]] = {}
    for node in lineage.nodes:
        names.setdefault(node.name, []).append(node)
    for dataset in product.datasets.values():
        for source in dataset.spec.sources:
            names.setdefault(source, []).append(Node("source", f"{dataset.name}/{source}"))
    return names


def _described(product: Product, lineage: Lineage, nodes: Iterable[Node]) -> list[dict[str, Any]]:
    def where(node: Node) -> dict[str, str]:
        dataset, _, source = node.name.partition("/")
        return {"from": product.datasets[dataset].sources[source].where} if node.kind == "source" else {}

    return [{**node._asdict(), "owner": lineage.owners[node], **where(node)} for node in nodes]

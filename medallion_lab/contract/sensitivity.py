"""The columns that are sensitive: those marked so, and those that get their values from one."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations

from medallion_lab.contract.spec import DatasetSpec, ProductSpec


def sensitive_columns(product: ProductSpec, dataset: str) -> frozenset[str]:
    specs = product.datasets.items()
    hidden = {f"{name}.{column}" for name, spec in specs for column, c in spec.columns.items() if c.sensitive}
    flows = [flow for name, spec in specs for flow in _flows(name, spec)] if hidden else []
    while reached := {target for origin, target in flows if origin in hidden} - hidden:
        hidden |= reached
    return frozenset(column for column in product.datasets[dataset].columns if f"{dataset}.{column}" in hidden)


def _flows(name: str, spec: DatasetSpec) -> Iterator[tuple[str, str]]:
    """Each pair of columns, as `dataset.column`, of which the second may hold the first's values."""
    parents = [(column, c.references) for column, c in spec.columns.items()]
    for column, parent in [*parents, *((rule.column, rule.references) for rule in spec.rules)]:
        if parent:
            yield parent, f"{name}.{column}"
    for column, clean in ((column, c.clean.lower()) for column, c in spec.columns.items() if c.clean):
        words = set(re.findall(r"\w+", clean))
        for other in spec.columns:
            if words & {"_raw", "columns"} or words.issuperset(re.findall(r"\w+", other.lower())):
                yield f"{name}.{other}", f"{name}.{column}"
    for source in filter(None, (spec.source, *spec.sources.values())):
        by_header = defaultdict(list)
        for column, c in spec.columns.items():
            header = source.headers.get(column) or c.header or column
            by_header[re.sub(r"[\W_]", "", header).casefold()].append(f"{name}.{column}")
        for twins in by_header.values():
            yield from permutations(twins, 2)

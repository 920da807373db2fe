"""Read a product file, and refuse it unless all of it makes sense."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from medallion_lab.contract.datasets import resolve_dataset
from medallion_lab.contract.document import Place, locate, read_document
from medallion_lab.contract.gold import resolve_gold
from medallion_lab.contract.model import Dataset, GoldTable, Product
from medallion_lab.contract.names import check_known, check_name
from medallion_lab.contract.spec import ProductSpec
from medallion_lab.errors import ProductError
from medallion_lab.wording import unknown

SHAPES = {
    "model_type": "a mapping, like {key: value}",
    "dict_type": "a mapping, like {key: value}",
    "list_type": "a list, like [a, b]",
    "string_type": "a single value",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
}


def load_product(path: Path) -> Product:
    """Load `path`, or the `product.yaml` in it."""
    file = locate(path)
    written, place = read_document(file)
    try:
        spec = ProductSpec.model_validate(written)
    except ValidationError as error:
        raise ProductError("\n".join(_explain(details, place) for details in error.errors())) from None
    check_name(spec.name, place.at("name"), suffix="_published")
    if f"{spec.name}_".startswith("pg_"):
        place.at("name").refuse("PostgreSQL keeps names that start with pg_ for itself")
    for name, exposure in spec.exposures.items():
        for table in exposure.reads:
            check_known("Gold table", table, spec.gold, place.at("exposures", name, "reads"))
    folders = [Path(subscriber.parquet) for subscriber in spec.subscribers.values() if subscriber.parquet]
    if len(set(folders)) < len(folders):
        place.at("subscribers").refuse("two subscribers cannot share a folder")
    for name in spec.subscribers:
        check_name(name, place.at("subscribers", name))
    datasets = _datasets(spec, place.at("datasets"))
    return Product(file, spec, datasets, _gold(spec, datasets, place.at("gold")))


def _datasets(spec: ProductSpec, place: Place) -> dict[str, Dataset]:
    datasets = {name: resolve_dataset(name, spec, place.at(name)) for name in spec.datasets}
    return {name: datasets[name] for name in _ordered({n: d.reads for n, d in datasets.items()}, place)}


def _gold(spec: ProductSpec, datasets: Mapping[str, Dataset], place: Place) -> dict[str, GoldTable]:
    tables = {name: resolve_gold(name, spec, datasets, place.at(name)) for name in spec.gold}
    needs = {name: table.reads - datasets.keys() for name, table in tables.items()}
    ordered: dict[str, GoldTable] = {}
    for name in _ordered(needs, place):
        inherited = any(ordered[parent].sensitive for parent in needs[name])
        ordered[name] = replace(tables[name], sensitive=True) if inherited else tables[name]
    return ordered


def _ordered(needs: Mapping[str, Collection[str]], place: Place) -> list[str]:
    try:
        return list(TopologicalSorter({name: sorted(before) for name, before in needs.items()}).static_order())
    except CycleError as error:
        cycle = error.args[1]
        place.at(cycle[0]).refuse(f"these depend on each other in a cycle: {' -> '.join(reversed(cycle))}")


def _explain(error: ErrorDetails, root: Place) -> str:
    place = root.at(*(step for step in error["loc"] if step != "[key]"))
    context = error.get("ctx", {})
    match error["type"]:
        case "key":
            return f"{place.at(context['key'])}: {error['msg']}"
        case "missing":
            return f"{place}: `{error['loc'][-1]}` is missing"
        case "literal_error":
            words = context["expected"].split("'")[1::2]
            return f"{place}: {unknown('value', str(error['input']), words)}"
        case "value_error":
            return f"{place}: {context['error']}"
        case kind if kind in SHAPES:
            return f"{place}: this must be {SHAPES[kind]}"
    return f"{place}: {error['msg']}"

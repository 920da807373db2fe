"""What the asset graph says of each table before anything has run."""

import re
from collections.abc import Iterator

import dagster as dg

from medallion_lab.contract.model import Dataset, GoldTable, Product
from medallion_lab.contract.rules import Rule
from medallion_lab.defs.keys import CERTIFIED, asset_key, check_keys, is_partitioned, partitions_name
from medallion_lab.defs.markdown import plain


def pipeline_specs(product: Product) -> Iterator[dg.AssetSpec]:
    days = dg.DynamicPartitionsDefinition(name=partitions_name(product))
    for dataset in product.datasets.values():
        partitions = days if is_partitioned(dataset) else None
        sources = ", ".join(source.where for source in dataset.sources.values())
        words = f"Every delivery of {dataset.name}, byte for byte, from {sources}."
        yield _spec(product, "bronze", dataset, words, []).replace_attributes(partitions_def=partitions)
        parents = [asset_key(product, "silver", parent) for parent in sorted(dataset.reads)]
        words = f"The accepted rows of {dataset.name}. Materializing a partition replays what it has set aside."
        silver = _spec(product, "silver", dataset, words, [asset_key(product, "bronze", dataset.name), *parents])
        columns = [
            dg.TableColumn(name, str(column.type), column.description) for name, column in dataset.columns.items()
        ]
        metadata = {
            "dagster/table_name": f"{product.name}_silver.{dataset.name}",
            "dagster/column_schema": dg.TableSchema(columns),
        }
        yield silver.replace_attributes(partitions_def=partitions, metadata=metadata)
    for table in product.gold.values():
        reads = [asset_key(product, "silver" if n in product.datasets else "gold", n) for n in sorted(table.reads)]
        yield _spec(product, "gold", table, f"The latest candidate of {table.name}. Consumers cannot see it.", reads)


def published_specs(product: Product) -> Iterator[dg.AssetSpec]:
    for table in product.gold.values():
        words = f"The certified version of {table.name}. It materializes only on publication."
        spec = _spec(product, "published", table, words, [asset_key(product, "gold", table.name)])
        yield spec.replace_attributes(metadata={"dagster/table_name": f"{product.name}_published.{table.name}"})


def rule_checks(product: Product) -> list[dg.AssetCheckSpec]:
    """None is `blocking`: the ledger enforces each verdict, whether or not its check is launched."""
    return [
        dg.AssetCheckSpec(
            key.name,
            asset=key.asset_key,
            description=plain(
                f"Expected: {(rule.spec.description or rule.expected).rstrip('.')}. "
                f"If not ({rule.severity}), {_consequence(key.asset_key.path[1], rule)}. Owner: {rule.owner}."
            ),
        )
        for key, rule in check_keys(product).items()
    ]


def _consequence(layer: str, rule: Rule) -> str:
    if rule.observes:
        return "that is logged, and the data goes on"
    if layer == "silver" and rule.action == "isolate":
        return f"the record is {'held' if rule.kind == 'references' else 'quarantined'}, and the rest goes on"
    stopped = {"bronze": "publication", "silver": "the partition", "gold": "the candidate"}[layer]
    return f"the pipeline itself blocks {stopped}, though Dagster calls this check non-blocking"


def certification_checks(product: Product) -> list[dg.AssetCheckSpec]:
    words = "Consumers have all the data that Silver has, and nothing holds back publication."
    return [
        dg.AssetCheckSpec(CERTIFIED, asset=asset_key(product, "published", n), description=words) for n in product.gold
    ]


def _spec(
    product: Product, layer: str, table: Dataset | GoldTable, words: str, deps: list[dg.AssetKey]
) -> dg.AssetSpec:
    return dg.AssetSpec(
        asset_key(product, layer, table.name),
        deps=deps,
        description=plain(" ".join(filter(None, [f"{layer.title()}.", table.spec.description, words]))),
        group_name=product.name,
        kinds={layer, "postgres"} if layer == "published" else {layer},
        owners=[_owner(table.owner)],
        skippable=True,
    )


def _owner(name: str) -> str:
    """Dagster knows two kinds of owner: an e-mail address and a team."""
    is_address = re.fullmatch(r"[\w.+-]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,7}", name, re.ASCII)
    return name if is_address else "team:" + re.sub(r"[^\w-]", "_", name, flags=re.ASCII)

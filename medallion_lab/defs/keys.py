"""The names that a product has in Dagster. They are stable, and each starts with the product's own."""

import re

import dagster as dg

from medallion_lab.contract.model import Dataset, GoldTable, Product, fingerprint
from medallion_lab.contract.rules import Rule

CERTIFIED = "certified"
STEP = "form"
INTAKE, CERTIFIER = "intake", "certifier"


def asset_key(product: Product, layer: str, table: str) -> dg.AssetKey:
    return dg.AssetKey([product.name, layer, table])


def job_name(product: Product, verb: str) -> str:
    return f"{product.name}_{verb}"


def notifier(subscriber: str) -> str:
    return f"notifier_{subscriber}"


def sensor_lock(sensor: str) -> str:
    """A sensor's runs take this lock, so whoever holds it makes them wait."""
    return f"sensor:{sensor}"


def partitions_name(product: Product) -> str:
    return f"{product.name}_partitions"


def is_partitioned(dataset: Dataset) -> bool:
    return any(source.dated for source in dataset.sources.values())


def check_keys(product: Product) -> dict[dg.AssetCheckKey, Rule]:
    """One for each rule."""
    tables: list[Dataset | GoldTable] = [*product.datasets.values(), *product.gold.values()]
    return {
        dg.AssetCheckKey(asset_key(product, _layer(table, rule), table.name), _check_name(rule.name)): rule
        for table in tables
        for rule in table.rules.values()
    }


def _layer(table: Dataset | GoldTable, rule: Rule) -> str:
    return "gold" if isinstance(table, GoldTable) else "bronze" if rule.on_source else "silver"


def _check_name(rule: str) -> str:
    """Dagster takes only ASCII words, whereas a rule is named after any column."""
    word = re.sub(r"\W", "_", rule, flags=re.ASCII)
    return word if word == rule else f"{word}_{fingerprint(rule)[:6]}"

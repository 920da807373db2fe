"""The product as the ledger knows it."""

from collections.abc import Mapping
from typing import Any

from medallion_lab.contract.model import Dataset, GoldTable, Product, fingerprint
from medallion_lab.contract.rules import SEVERITIES, Builtin, Rule
from medallion_lab.errors import MedallionError
from medallion_lab.warehouse import subscriptions
from medallion_lab.warehouse.db import Db, Name, as_json, statements
from medallion_lab.warehouse.store import Store, schema_name
from medallion_lab.warehouse.views import drop_view, views_in

SQL = statements("registry")


def product_lock(product: str) -> str:
    """Its Silver, Gold and pointer change only under this."""
    return f"product:{product}"


def registration(product: Product) -> str:
    return fingerprint(product.fingerprint, product.spec.model_dump(exclude_defaults=True))


def registered(db: Db, product: Product) -> tuple[str | None, str | None]:
    """The registration and the contract that were last recorded under this product's name."""
    row = db.row("select registration, contract from medallion.products where name = {name}", name=product.name)
    return (row.registration, row.contract) if row else (None, None)


def require_stores(db: Db, product: str) -> None:
    if not db.value("select count(*) from pg_namespace where nspname = {name}", name=schema_name(product, "store")):
        raise MedallionError(f"The ledger knows {product}, but its Silver and Gold are gone.\nNext:  medallion rebuild")


def register(db: Db, product: Product) -> None:
    """Record the product and shape its Silver. A dataset that is no longer written keeps all that it stored."""
    for kind in ("store", "silver", "published"):
        db.execute("create schema if not exists {schema}", schema=Name(schema_name(product.name, kind)))
    db.execute(
        SQL["product"],
        name=product.name,
        registration=registration(product),
        contract=product.fingerprint,
        outline=as_json(outline_of(product)),
        datasets=as_json([{"name": d.name, "block_above": d.spec.block_above} for d in product.datasets.values()]),
        rules=as_json([*_rules("silver", product.datasets), *_rules("gold", product.gold)]),
    )
    subscriptions.enrol(db, product.name, product.spec.subscribers)
    silver = schema_name(product.name, "silver")
    for name in set(views_in(db, silver)) - product.datasets.keys():
        drop_view(db, silver, name)
    for dataset in product.datasets.values():
        Store(db, product, dataset).reshape()


def revisions(db: Db, product: str) -> dict[str, int]:
    query = "select name, revision from medallion.datasets where product = {product} and active order by name"
    return dict(db.rows(query, product=product))


def bump(db: Db, product: str, dataset: str) -> None:
    """Whatever was built from this dataset's Silver is now out of date."""
    update = "update medallion.datasets set revision = revision + 1 where (product, name) = ({product}, {dataset})"
    db.execute(update, product=product, dataset=dataset)


def _rules(layer: str, tables: Mapping[str, Dataset | GoldTable]) -> list[dict[str, Any]]:
    return [
        {
            "layer": "bronze" if rule.on_source else layer,
            "dataset": table.name,
            "gravity": SEVERITIES.index(rule.severity),
            **{key: getattr(rule, key) for key in ("name", "kind", "severity", "action", "owner", "expected")},
        }
        for table in tables.values()
        for rule in table.rules.values()
    ]


def _inputs(dataset: Dataset, rule: Rule) -> dict[str, Any]:
    """Where a rule on rows names the columns that it reads."""
    columns = dataset.key if rule.name == Builtin.CONFLICT else [rule.column] if rule.column else []
    inputs = {"columns": columns, "check": rule.spec.check, "arguments": [e["kwargs"] for e in rule.expectations]}
    return {key: value for key, value in inputs.items() if value}


def outline_of(product: Product) -> dict[str, Any]:
    return {
        "owner": product.spec.owner,
        "timezone": product.spec.timezone,
        "datasets": {
            name: {
                "owner": d.owner,
                "reads": sorted(d.reads),
                "sources": list(d.sources),
                "sensitive": sorted(d.sensitive),
                "columns": list(d.columns),
                "rules": {rule.name: inputs for rule in d.rules.values() if (inputs := _inputs(d, rule))},
            }
            for name, d in product.datasets.items()
        },
        "gold": {name: {"owner": table.owner, "reads": sorted(table.reads)} for name, table in product.gold.items()},
        "exposures": {
            name: {"owner": exposure.owner or product.spec.owner, "reads": exposure.reads}
            for name, exposure in product.spec.exposures.items()
        },
    }

"""Whether the last candidate still speaks for the product."""

from collections.abc import Mapping, Sequence
from typing import Any

from medallion_lab.contract.model import Product, fingerprint
from medallion_lab.pipeline.findings import Finding, obstacles
from medallion_lab.warehouse import gold, registry, releases
from medallion_lab.warehouse.db import Db, Name, Row
from medallion_lab.warehouse.store import schema_name
from medallion_lab.warehouse.views import columns_of, consumers_fingerprint, views_in


def silver_state(db: Db, product: Product) -> str:
    return fingerprint(registry.revisions(db, product.name))


def situation(db: Db, product: Product, found: Sequence[Finding]) -> str:
    """All that certification weighs besides the candidate itself."""
    consumers = consumers_fingerprint(db, schema_name(product.name, "published"))
    places = [(finding.key, finding.partition, finding.failed_rows) for finding in found]
    return fingerprint(places, releases.pointer(db, product.name).pinned, consumers)


def has_current_data(db: Db, product: Product, candidate: Row) -> bool:
    return candidate is not None and (candidate.silver, candidate.contract) == (
        silver_state(db, product),
        product.fingerprint,
    )


def content(table: Mapping[str, Any] | None) -> object:
    return table and (table["shape"], table["rows"], table["digest"])


def same_data(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """Of two candidates' tables."""
    return all(content(one.get(name)) == content(other.get(name)) for name in {*one, *other})


def is_served(db: Db, product: Product) -> bool:
    """Whether consumers have all that Silver has to give."""
    if not product.gold:
        return True
    candidate = releases.latest_candidate(db, product.name)
    if not has_current_data(db, product, candidate) or candidate.status not in ("published", "unchanged"):
        return False
    served = releases.served(db, product.name)
    return same_data(served.tables, candidate.tables)


def fits_the_views(db: Db, product: Product, candidate: Row) -> bool:
    """Whether consumers have exactly its tables and columns. A rollback leaves them those of a later version."""
    schema = schema_name(product.name, "published")
    shown = {name: dict(columns_of(db, Name(schema, name))) for name in views_in(db, schema)}
    return shown == {
        name: dict(gold.shape(db, product.name, t["shape"]).columns) for name, t in candidate.tables.items()
    }


def is_current(db: Db, product: Product, candidate: Row) -> bool:
    """Whether a new candidate would only repeat this one and its fate."""
    if not has_current_data(db, product, candidate):
        return False
    pointer = releases.pointer(db, product.name)
    if candidate.status in ("published", "unchanged"):
        return bool(pointer.pinned or (is_served(db, product) and fits_the_views(db, product, candidate)))
    if candidate.status == "stale" or candidate.base_id != pointer.candidate_id:
        return False
    return bool(
        candidate.status == "candidate" or candidate.situation == situation(db, product, obstacles(db, product))
    )


def needs_build(db: Db, product: Product) -> bool:
    """There is no Gold from nothing, nor while a block stands that no decision could lift."""
    if not product.gold or not any(registry.revisions(db, product.name).values()):
        return False
    if is_current(db, product, releases.latest_candidate(db, product.name)):
        return False
    return not any(finding.final for finding in obstacles(db, product))

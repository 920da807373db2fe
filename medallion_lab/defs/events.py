"""Tell Dagster what the ledger says that a run did."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import dagster as dg

from medallion_lab.contract.model import Product
from medallion_lab.defs.advice import UNSIGNED, job_link, next_step
from medallion_lab.defs.keys import CERTIFIED, asset_key, check_keys, is_partitioned
from medallion_lab.defs.markdown import plain
from medallion_lab.pipeline.findings import Finding, findings
from medallion_lab.pipeline.freshness import is_served
from medallion_lab.pipeline.outcome import served_words
from medallion_lab.warehouse import gold, journal, partitions, releases
from medallion_lab.warehouse.db import Db, Row
from medallion_lab.wording import listed

MOST_PARTITIONS = 10
BLOCKED = "medallion/blocked"
SERVED_THEN = "served version at the time"  # Certification comes later, in a run of its own.
SILVER = ("silver", "blocked", "unloaded")


def materializations(db: Db, product: Product, run_id: str) -> Iterator[dg.AssetMaterialization | dg.AssetObservation]:
    """A blocked partition did not materialize, nor did the published tables of a rejected candidate."""
    latest = {
        # Of what one run made of a partition in Silver, only the last counts.
        (SILVER if line.kind in SILVER else line.kind, line.dataset, line.partition, line.details.get("file")): line
        for line in journal.of_run(db, run_id)
    }
    accounts = partitions.accounts(db, product.name)
    served = releases.pointer(db, product.name).version or "none"
    for line in sorted(latest.values(), key=lambda line: line.id):
        if line.kind in ("bronze", *SILVER):
            partition = line.partition if is_partitioned(product.datasets[line.dataset]) else None
            key = asset_key(product, "bronze" if line.kind == "bronze" else "silver", line.dataset)
            metadata = line.details
            if line.kind in SILVER:
                metadata = {**_silver_facts(accounts, line.dataset, line.partition), SERVED_THEN: served}
            if line.kind == "blocked":
                yield dg.AssetObservation(key, plain(line.message), metadata, partition, {BLOCKED: "true"})
            else:
                yield dg.AssetMaterialization(key, plain(line.message), metadata, partition)
        elif line.kind in ("gold", "published"):
            candidate = releases.candidate(db, product.name, line.details["candidate"])
            for name in [line.dataset] if line.dataset else product.gold.keys() & candidate.tables.keys():
                metadata = _gold_facts(db, product, candidate, name)
                metadata["served version" if line.kind == "published" else SERVED_THEN] = served
                yield dg.AssetMaterialization(asset_key(product, line.kind, name), plain(line.message), metadata)


def _silver_facts(accounts: Sequence[Row], dataset: str, partition: str) -> dict[str, Any]:
    """Dagster's overview shows only the latest materialization, so each tells of the whole dataset too."""
    own = {account.partition: account for account in accounts if account.dataset == dataset}
    waiting = [
        f"{name} ({aside})"
        for name, account in reversed(own.items())
        if account.status == "loaded" and (aside := _counts([account], ("quarantined", "held")))
    ]
    return {
        "this partition": f"{partition}: {_counts([own[partition]] if partition in own else []) or 'no record'}",
        "all partitions": _counts(list(own.values())) or "no record",
        "partitions to replay": listed(waiting, MOST_PARTITIONS) or "none",
        "dagster/row_count": sum(account.accepted for account in own.values()),
    }


def _counts(accounts: Sequence[Row], states: Sequence[str] = partitions.STATES) -> str:
    totals = {state: sum(getattr(account, state) for account in accounts) for state in states}
    return ", ".join(f"{total:,} {state}" for state, total in totals.items() if total)


def _gold_facts(db: Db, product: Product, candidate: Row, name: str) -> dict[str, Any]:
    table = candidate.tables[name]
    columns = gold.shape(db, product.name, table["shape"]).columns
    return {
        "candidate": candidate.id,
        "dagster/row_count": table["rows"],
        "dagster/column_schema": dg.TableSchema([dg.TableColumn(*column) for column in columns]),
        **{f"slices {kind}": len(table[kind]) for kind in ("added", "restated", "removed")},
    }


def evaluations(
    db: Db, product: Product, run_id: str, launched: Collection[dg.AssetCheckKey]
) -> Iterator[dg.AssetCheckEvaluation]:
    """The checks that were launched, and those whose result the run changed. A check fails while any partition does."""
    failing = defaultdict(list)
    everything = findings(db, product)
    for finding in everything:
        failing[finding.key].append(finding)
    last = {(event.layer, event.dataset, event.rule): event for event in journal.last_events(db, product.name)}
    evaluated = journal.evaluated_by(db, run_id)
    for key, rule in check_keys(product).items():
        _, layer, table = key.asset_key.path
        found, event = failing[layer, table, rule.name], last.get((layer, table, rule.name))
        if key not in launched and (layer, table) not in evaluated:
            continue
        if found:
            yield _failed(product, key, found, event.sample if event else [], served_words(db, product))
        elif event and event.status != "skipped":
            observed = event.observed if event.status == "passed" else "the last failure has been dealt with"
            metadata = {"expected": rule.expected, "observed": observed, "owner": rule.owner}
            yield dg.AssetCheckEvaluation(key.asset_key, key.name, passed=True, metadata=metadata, blocking=False)
    yield from _certified(
        db, product, [f for f in everything if f.blocks], certifying=CERTIFIED in {k.name for k in launched}
    )


def _certified(
    db: Db, product: Product, blocks: Sequence[Finding], *, certifying: bool
) -> Iterator[dg.AssetCheckEvaluation]:
    consumers, served = served_words(db, product, still=bool(blocks)), is_served(db, product)
    for name in product.gold:
        key = dg.AssetCheckKey(asset_key(product, "published", name), CERTIFIED)
        if blocks:
            yield _failed(product, key, blocks, [], consumers)
        elif certifying or served:
            pinned = not served and releases.pointer(db, product.name).pinned
            resume = (
                f"A rollback has pinned the version. To end that, launch {job_link(product, 'resume', **UNSIGNED)}."
            )
            yield dg.AssetCheckEvaluation(
                key.asset_key,
                key.name,
                served,
                {"observed": consumers},
                severity=dg.AssetCheckSeverity.WARN,
                description=resume if pinned else None,
                blocking=False,
            )


def _failed(
    product: Product, key: dg.AssetCheckKey, found: Sequence[Finding], sample: list[dict[str, Any]], consumers: str
) -> dg.AssetCheckEvaluation:
    first = found[0]
    metadata: dict[str, Any] = {
        "expected": first.expected,
        "observed": "\n".join(
            f"{f.partition}: {f.observed}" if f.partition else f.observed for f in found[:MOST_PARTITIONS]
        ),
        "failed rows": sum(finding.failed_rows for finding in found),
        "action": first.action,
        "owner": first.owner,
    }
    if first.blocks:  # Otherwise a certification is about to change what they see.
        metadata["consumers"] = consumers
    if sample := first.sample or sample:
        names = list(dict.fromkeys(name for record in sample for name in record))
        records = [dg.TableRecord({name: str(record.get(name) or "") for name in names}) for record in sample]
        metadata["sample"] = dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(name) for name in names]))
    severity = dg.AssetCheckSeverity.WARN if first.action == "observe" else dg.AssetCheckSeverity.ERROR
    # The description is the one place where Dagster shows links without a click.
    words = f"{plain(first.sentence)}\n\n**Next step**\n\n{next_step(product, first)}"
    return dg.AssetCheckEvaluation(
        key.asset_key, key.name, False, metadata, severity=severity, description=words, blocking=False
    )

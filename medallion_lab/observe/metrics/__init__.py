"""The ledger as Prometheus metrics. Nothing is kept between scrapes, so a restart loses nothing."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, SupportsFloat
from urllib.parse import quote

from prometheus_client.core import Metric

from medallion_lab.contract.rules import SEVERITIES
from medallion_lab.observe.lineage import impact
from medallion_lab.observe.metrics.incidents import Causes, Incident, open_incidents
from medallion_lab.warehouse import journal
from medallion_lab.warehouse.db import Db, Row
from medallion_lab.warehouse.metrics import heartbeat_age, read, snapshot
from medallion_lab.warehouse.partitions import STATES
from medallion_lab.warehouse.reports import report
from medallion_lab.wording import clipped, listed

HELP = {
    "dq_pass_ratio": "Share of records that passed the rule when it last ran; 1 or 0 for a rule on a whole table",
    "failed_records": "Records that failed the rule when it last ran",
    "quarantine_ratio": "Share of the newest partition's records that are in quarantine",
    "freshness_delay_seconds": "Age, by its source's time, of the newest delivery that consumers have",
    "freshness_limit_seconds": "The delay beyond which the dataset is stale",
    "volume_deviation_ratio": "The newest partition's size against the median of the seven before; -0.5 is half",
    "retries_total": "Attempts at a source that were repeated",
    "time_to_recovery_seconds": "How long the rule's last closed incident was open",
    "held_records": "Records that wait for a parent",
    "records": "Records of the live deliveries, by state",
    "backlog": "What waits at each stage: deliveries, partitions, records or candidates",
    "served_version": "The version that consumers see; 0 before the first",
    "technical_status": "1 for the current answer to: did the code run?",
    "quality_status": "1 for the worst severity among the open incidents",
    "publication_status": "1 for the current answer to: did the data reach consumers?",
    "runs_total": "Runs that have ended, by how",
    "dataset_info": "A dataset's owner and what depends on it",
    "incident_open": "1 for each open incident",
    "incident_opened_timestamp_seconds": "When an open incident began",
    "incident_failed_records": "Records that an open incident is about",
    "incident_info": "The words of an open incident's alert",
    "daemon_heartbeat_age_seconds": "Time since the heartbeat of Dagster's sensor daemon",
    "ledger_up": "Whether this scrape could read the ledger",
}
ENDINGS = ("success", "failure", "crashed", "refused")
STATUSES = {
    "technical": ("never run", "running", "success", "failure", "crashed"),
    "quality": ("ok", *SEVERITIES),
    "publication": ("nothing published", "pending", "published", "blocked", "pinned"),
}
LONGEST_TEXT = 500
# A daily delivery may be two hours late; a slower source gets the same leeway in proportion.
LEAST_STALE_SECONDS = 26 * 3600
LEEWAY = 26 / 24


class Sample(NamedTuple):
    name: str
    value: SupportsFloat
    labels: dict[str, str]


@dataclass(frozen=True)
class Options:
    ui_url: str
    stale_after: float | None = None
    """In seconds. Without it, the limit follows each dataset's own rhythm."""


@dataclass(frozen=True)
class Scrape:
    """What prometheus-client calls a collector. Without samples, it says that the ledger could not be read."""

    samples: list[Sample] | None

    def collect(self) -> Iterator[Metric]:
        by_name = defaultdict(list)
        for sample in (*(self.samples or ()), Sample("ledger_up", self.samples is not None, {})):
            by_name[sample.name].append(sample)
        for name, samples in by_name.items():
            kind = "counter" if name.endswith("_total") else "gauge"
            metric = Metric(f"medallion_{name.removesuffix('_total')}", HELP[name], kind)
            for _, value, labels in samples:
                metric.add_sample(f"medallion_{name}", labels, float(value))
            yield metric


def read_ledger(db: Db, options: Options) -> list[Sample]:
    with snapshot(db) as products:
        age = heartbeat_age(db)
        samples = [] if age is None else [Sample("daemon_heartbeat_age_seconds", age, {})]
        for status in products:
            for part in (_statuses, _rules, _records, _freshness, _incidents):
                for name, value, labels in part(db, status, options):
                    samples.append(Sample(name, value, {"product": status.product, **labels}))
    return samples


def _statuses(db: Db, status: Row, _: Options) -> Iterator[Sample]:
    yield Sample("served_version", status.version or 0, {})
    for name, values in STATUSES.items():
        for value in values:
            yield Sample(f"{name}_status", value == getattr(status, name), {"status": value})
    runs = dict(read(db, "runs", status.product))
    for ending in ENDINGS:
        yield Sample("runs_total", runs.get(ending, 0), {"status": ending})
    for dataset, source, retries in read(db, "retries", status.product):
        if source in status.outline["datasets"].get(dataset, {}).get("sources", ()):
            yield Sample("retries_total", retries, {"dataset": dataset, "source": source})


def _rules(db: Db, status: Row, _: Options) -> Iterator[Sample]:
    for event in journal.last_events(db, status.product):
        if event.status != "skipped":
            by_rows = event.status == "failed" and 0 < event.failed_rows <= event.total_rows
            passed = 1 - event.failed_rows / event.total_rows if by_rows else event.status == "passed"
            yield Sample("dq_pass_ratio", passed, _place(event))
            yield Sample("failed_records", event.failed_rows, _place(event))
    for recovery in read(db, "recoveries", status.product):
        yield Sample("time_to_recovery_seconds", recovery.seconds, _place(recovery))


def _records(db: Db, status: Row, _: Options) -> Iterator[Sample]:
    accounts = report(db, "datasets", status.product)
    for account in accounts:
        yield Sample("held_records", account["held"], {"dataset": account["dataset"]})
        for state in STATES:
            yield Sample("records", account[state], {"dataset": account["dataset"], "state": state})
    for dataset, received, quarantined, usual in read(db, "volumes", status.product):
        yield Sample("quarantine_ratio", quarantined / (received or 1), {"dataset": dataset})
        if usual:
            yield Sample("volume_deviation_ratio", received / usual - 1, {"dataset": dataset})
    (waiting,) = read(db, "waiting", status.product)
    stages = {
        "bronze": len(report(db, "backlog", status.product)),
        "silver": waiting.partitions,
        "quarantine": sum(account["quarantined"] + account["held"] for account in accounts),
        "gold": waiting.candidates,
    }
    for stage, count in stages.items():
        yield Sample("backlog", count, {"stage": stage})


def _freshness(db: Db, status: Row, options: Options) -> Iterator[Sample]:
    datasets = status.outline["datasets"]
    ages = read(db, "freshness", status.product, has_gold=bool(status.outline["gold"]), datasets=list(datasets))
    for name, facts in datasets.items():
        yield Sample("dataset_info", 1, {"dataset": name, "owner": facts["owner"], **_reach(status, name)})
    for age in ages:
        yield Sample("freshness_delay_seconds", age.delay, {"dataset": age.dataset})
    # A list without dates may rightly never change, so it sets the pace only where nothing else does.
    for age in [age for age in ages if age.dated] or sorted(ages, key=lambda age: age.delay)[:1]:
        limit = options.stale_after or max(LEAST_STALE_SECONDS, LEEWAY * float(age.longest_gap))
        yield Sample("freshness_limit_seconds", limit, {"dataset": age.dataset})


def _incidents(db: Db, status: Row, options: Options) -> Iterator[Sample]:
    incidents = open_incidents(db, status.product, status.outline)
    causes = Causes(db, status.product, status.outline, incidents)
    for incident in incidents:
        identity = {**_place(incident), "kind": incident.kind, "severity": incident.severity, "owner": incident.owner}
        yield Sample("incident_open", 1, identity)
        yield Sample("incident_opened_timestamp_seconds", incident.opened_at.timestamp(), identity)
        yield Sample("incident_failed_records", incident.failed_rows, identity)
        cause = causes.of(incident)
        words = {
            "state": "mended" if incident.cleared_at else "failing",
            "served": str(status.version or "none"),
            "cause": f"{cause.dataset}.{cause.rule}" if cause else "",
            "run_url": f"{options.ui_url}/runs/{quote(incident.run_id, safe='')}",
            **{name: clipped(getattr(incident, name), LONGEST_TEXT) for name in ("expected", "observed", "next_step")},
            **_reach(status, *(status.outline["datasets"] if incident.kind == "run" else [incident.dataset])),
        }
        yield Sample("incident_info", 1, identity | words)


def _place(row: Row | Incident) -> dict[str, str]:
    return {"layer": row.layer, "dataset": row.dataset, "rule": row.rule}


def _reach(status: Row, *tables: str) -> dict[str, str]:
    """Who is affected when these tables are wrong or late."""
    impacts = [impact(status.outline, table) for table in tables]
    gold = {name for each in impacts for name in each.gold} | (status.outline["gold"].keys() & tables)
    exposures = {name for each in impacts for name in each.exposures}
    return {
        "gold": listed(sorted(gold), 20) or "none",
        "exposures": listed(sorted(exposures), 20) or "none",
    }

"""All that the ledger knew about one candidate when it was decided."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from medallion_lab.errors import UsageError
from medallion_lab.observe.report.rules import Ruling, gold_rulings, silver_rulings
from medallion_lab.observe.status import status
from medallion_lab.warehouse import evidence, releases
from medallion_lab.warehouse.db import Db, Row
from medallion_lab.wording import HIDDEN

LOOK = "\nLook:  medallion history"
RELEASES_SHOWN = 20
# The parts of a decision that cannot quote a record.
PLAIN_DETAILS = ("records", "rule", "rules", "partition", "file", "from", "to", "candidate")


@dataclass(frozen=True)
class Case:
    candidate: Row
    base: Row
    """What consumers saw meanwhile, if anything."""
    twin: Row
    """The release that has the same data, if any."""
    outline: Mapping[str, Any]
    since: datetime | None
    until: datetime
    veiled: bool
    """A column has become sensitive since, so no value that was recorded then may be shown."""
    tables: dict[str, dict[str, Any]]
    rulings: list[Ruling]
    objections: list[dict[str, Any]]
    partitions: Mapping[str, list[dict[str, Any]]]
    decisions: list[dict[str, Any]]
    incidents: list[dict[str, Any]]
    earlier: list[Row]
    today: Mapping[str, Any]

    @property
    def name(self) -> str:
        return f"version {self.candidate.version}" if self.candidate.version else f"candidate {self.candidate.id}"

    @property
    def accounts(self) -> dict[str, dict[str, int]]:
        return dict(sorted(self.candidate.evidence["silver"].items()))

    def total(self, *states: str) -> int:
        return sum(account[state] for account in self.accounts.values() for state in states)


def choose(db: Db, product: str, version: int | None, candidate: int | None) -> Row:
    if candidate:
        if not (found := releases.candidate(db, product, candidate)):
            raise UsageError(f"{product} has no candidate {candidate}.{LOOK}")
        return found
    if version:
        if not (found := evidence.release(db, product, version)):
            raise UsageError(f"{product} has no version {version}.{LOOK}")
        return found
    if not (latest := releases.latest_candidate(db, product)):
        raise UsageError(f"{product} has no release or candidate to report on yet.\nLook:  medallion status")
    served = releases.served(db, product)
    return served if served and latest.status != "rejected" else latest


def gather(db: Db, candidate: Row) -> Case:
    product = candidate.product
    if "verdicts" not in candidate.evidence:
        raise UsageError(f"The evidence for that release of {product} has been pruned.{LOOK}")
    base = releases.candidate(db, product, candidate.base_id)
    since, until = base and evidence.settled_at(db, base.id), evidence.settled_at(db, candidate.id)
    secret_from = evidence.last_made_sensitive(db, product)

    def predates_a_secret(moment: datetime) -> bool:
        return secret_from is not None and moment < secret_from

    def decision(row: Row) -> dict[str, Any]:
        hide = predates_a_secret(row.decided_at)
        details = {key: value for key, value in row.details.items() if key in PLAIN_DETAILS or not hide}
        return {**row._asdict(), "details": details, "is_new": since is None or row.decided_at > since}

    veiled, dossier = predates_a_secret(candidate.built_at), evidence.dossier(db, candidate.id)
    verdicts = evidence.gold_verdicts(db, candidate, until)
    rulings = [*gold_rulings(verdicts), *silver_rulings(dossier.rules if dossier else [])]
    return Case(
        candidate=candidate,
        base=base,
        twin=releases.candidate(db, product, candidate.evidence["same_as"]),
        outline=evidence.outline_at(db, product, candidate.built_at),
        since=since,
        until=until,
        veiled=veiled,
        tables={name: _unnamed(table) if veiled else table for name, table in sorted(candidate.tables.items())},
        rulings=[ruling.veiled() if veiled else ruling for ruling in rulings],
        objections=[_unobserved(objection, veiled) for objection in candidate.objections],
        partitions=dossier.accounts if dossier else {},
        decisions=[decision(row) for row in evidence.decisions(db, product, until)],
        incidents=[
            _unobserved(row._asdict(), predates_a_secret(row.opened_at))
            for row in evidence.incidents(db, product, since, until)
        ],
        earlier=evidence.earlier_releases(db, product, candidate.id, RELEASES_SHOWN - 1),
        today=status(db, product),
    )


def _unobserved(finding: dict[str, Any], hide: bool) -> dict[str, Any]:
    return finding | {"observed": HIDDEN} if hide else finding


def _unnamed(table: dict[str, Any]) -> dict[str, Any]:
    return table | {kind: [HIDDEN] * len(table[kind]) for kind in ("added", "restated", "removed")}

"""The ledger as it stood at some moment: for reports, and for lineage events that are sent late."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from medallion_lab.contract.rules import Builtin
from medallion_lab.warehouse.db import Db, Row, as_json, statements

SQL = statements("evidence")
PARTITIONS_PER_RULE = 3
PARTITIONS_PER_DATASET = 31


def keep_dossier(db: Db, product: str, candidate: int, accounts: Sequence[Row]) -> None:
    """`accounts` are in the order of their partitions."""
    by_dataset = defaultdict(list)
    for account in accounts:
        by_dataset[account.dataset].append(account._asdict())
    latest = as_json({name: own[-PARTITIONS_PER_DATASET:] for name, own in by_dataset.items()})
    db.execute(SQL["keep_dossier"], product=product, candidate=candidate, accounts=latest, shown=PARTITIONS_PER_RULE)


def dossier(db: Db, candidate: int) -> Row:
    return db.row("select rules, accounts from medallion.dossiers where candidate_id = {id}", id=candidate)


def outline_at(db: Db, product: str, at: datetime) -> dict[str, Any]:
    found: dict[str, Any] = db.value(SQL["outline_at"], product=product, at=at)
    return found


def last_made_sensitive(db: Db, product: str) -> datetime | None:
    """What was recorded before then may quote a value that is sensitive now."""
    found: datetime | None = db.value(SQL["last_made_sensitive"], product=product)
    return found


def settled_at(db: Db, candidate: int) -> datetime:
    found: datetime = db.value(SQL["settled_at"], candidate=candidate)
    return found


def gold_verdicts(db: Db, candidate: Row, until: datetime) -> dict[str, list[dict[str, Any]]]:
    verdicts = {table: list(own) for table, own in candidate.evidence["verdicts"].items()}
    for event in db.rows(SQL["publishing_verdicts"], candidate=candidate.id, until=until, rule=str(Builtin.COMPATIBLE)):
        verdicts[event.dataset].append(event._asdict())
    return verdicts


def overruled(db: Db, product: str) -> list[dict[str, Any]]:
    """The objections in spite of which the served data was approved."""
    return db.column(SQL["overruled"], product=product)


def decisions(db: Db, product: str, until: datetime) -> list[Row]:
    """The newest first."""
    return db.rows(SQL["decisions"], product=product, until=until)


def incidents(db: Db, product: str, since: datetime | None, until: datetime) -> list[Row]:
    """Those that were open at some time in between."""
    return db.rows(SQL["incidents"], product=product, since=since, until=until)


def earlier_releases(db: Db, product: str, candidate: int, limit: int) -> list[Row]:
    return db.rows(SQL["earlier_releases"], product=product, candidate=candidate, limit=limit)[::-1]


def step(db: Db, line: Row) -> Row:
    """`verb`, `began_at` and `is_current_contract`, for a line of the journal."""
    return db.row(SQL["step"], **line._asdict())


def step_verdicts(db: Db, line: Row) -> list[dict[str, Any]]:
    """What the line's run had found of the line's partition by then."""
    return [row._asdict() for row in db.rows(SQL["step_verdicts"], **line._asdict())]


def release(db: Db, product: str, version: int) -> Row:
    query = "select * from medallion.candidates where (product, version) = ({product}, {version})"
    return db.row(query, product=product, version=version)

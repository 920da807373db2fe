"""The record of runs: what each did, in words, and every verdict that it reached."""

from collections.abc import Mapping, Sequence
from typing import Any

from medallion_lab.warehouse.db import Db, Row, as_json, statements

SQL = statements("journal")


def mark_crashed(db: Db, product: str) -> None:
    """End the runs whose process has gone."""
    db.execute(SQL["mark_crashed"], product=product)


def start_run(db: Db, product: str, verb: str, parameters: Mapping[str, object], origin: Mapping[str, str]) -> None:
    db.execute(SQL["start_run"], product=product, verb=verb, parameters=as_json(parameters), **origin)


def finish_run(db: Db, run_id: str, status: str, failure_class: str | None, error: str | None) -> None:
    db.execute(SQL["finish_run"], run_id=run_id, status=status, failure_class=failure_class, error=error)


def last_run(db: Db, product: str) -> Row:
    """The last run to have ended, of those that move data."""
    return db.row(SQL["last_run"], product=product)


def write(db: Db, product: str, run_id: str, details: Mapping[str, object], **fields: str | None) -> None:
    """`fields` are `level`, `kind`, `dataset`, `partition` and `message`."""
    db.execute(SQL["write"], product=product, run_id=run_id, details=as_json(details), **fields)


def of_run(db: Db, run_id: str) -> list[Row]:
    return db.rows("select * from medallion.journal where run_id = {run_id} order by id", run_id=run_id)


def add_events(
    db: Db,
    product: str,
    run_id: str,
    layer: str,
    dataset: str,
    partition: str | None,
    verdicts: Sequence[Mapping[str, Any]],
) -> None:
    place = {"layer": layer, "dataset": dataset, "partition": partition}
    db.execute(SQL["add_events"], product=product, run_id=run_id, verdicts=as_json(verdicts), **place)


def last_events(db: Db, product: str) -> list[Row]:
    """Each rule's latest event."""
    return db.rows(SQL["last_events"], product=product)


def evaluated_by(db: Db, run_id: str) -> set[tuple[str, str]]:
    """The layers and tables of which a run evaluated a rule."""
    query = "select distinct layer, dataset from medallion.dq_events where run_id = {run_id}"
    return {tuple(row) for row in db.rows(query, run_id=run_id)}


def last_attempt(db: Db, product: str) -> Row:
    """The last run that set out to refine and build, as it stands now."""
    return db.row(SQL["last_attempt"], product=product)


def run_states(db: Db, run_ids: Sequence[str]) -> dict[str, str]:
    return dict(db.rows(SQL["run_states"], ids=list(run_ids)))


def connection_name(db: Db) -> str:
    return str(db.value(SQL["connection_name"]))


def is_connected(db: Db, name: str) -> bool:
    backend, _, since = name.partition("@")
    return bool(db.value(SQL["is_connected"], backend=backend, since=since))


def is_busy(db: Db, product: str) -> bool:
    return bool(db.value(SQL["is_busy"], product=product))

"""Incidents as the ledger keeps them: one open for a rule at a time."""

from collections.abc import Mapping
from typing import Any

from medallion_lab.warehouse.db import Db, Row, as_json, statements

SQL = statements("incidents")
RUN_SUCCEEDS = "run_succeeds"


def of_failed_run(run: Row, product: str, owner: str) -> dict[str, Any]:
    """The one incident that no rule of the product opens."""
    return {
        "layer": "pipeline",
        "dataset": product,
        "rule": RUN_SUCCEEDS,
        "severity": "critical",
        "action": "block",
        "owner": owner,
        "expected": "the pipeline runs to its end",
        "observed": (run.error or f"the {run.verb} run crashed").splitlines()[0],
        "next_step": "Mend the cause, then:  medallion run",
    }


def open_ones(db: Db, product: str) -> list[Row]:
    query = "select * from medallion.incidents where product = {product} and closed_at is null order by id"
    return db.rows(query, product=product)


def add(db: Db, product: str, run_id: str, finding: Mapping[str, object]) -> int:
    return int(db.value(SQL["add"], product=product, run_id=run_id, finding=as_json(finding)))


def refresh(db: Db, incident: int, run_id: str, finding: Mapping[str, object]) -> None:
    db.execute(SQL["refresh"], id=incident, run_id=run_id, finding=as_json(finding))


def clear(db: Db, incident: int) -> None:
    db.execute("update medallion.incidents set cleared_at = clock_timestamp() where id = {id}", id=incident)


def close(db: Db, incident: int, resolution: str) -> None:
    db.execute(SQL["close"], id=incident, resolution=resolution)

"""Dagster cannot see that the process of a run has died, but the ledger can."""

import dagster as dg

from medallion_lab.defs.instance import DIED, UNFINISHED
from medallion_lab.warehouse import journal
from medallion_lab.warehouse.db import Db

CONNECTION = ".medallion/connection"


def life_sign(db: Db) -> dict[str, str]:
    """The tag for a run in this process, which keeps `db` open until that has ended."""
    return {CONNECTION: journal.connection_name(db)}


def fail_crashed(instance: dg.DagsterInstance, db: Db) -> None:
    runs = instance.get_runs(dg.RunsFilter(statuses=UNFINISHED), limit=100)
    states = journal.run_states(db, [run.run_id for run in runs])
    for run in runs:
        connection = run.tags.get(CONNECTION)
        if states.get(run.run_id) == "crashed" or (connection and not journal.is_connected(db, connection)):
            latest = instance.get_run_by_id(run.run_id)  # It may just have ended well.
            if latest and not latest.is_finished:
                instance.report_run_failed(latest, DIED)

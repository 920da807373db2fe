"""Make one Gold table in the session, from its SQL or its Python function."""

import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from medallion_lab.contract.model import GoldTable
from medallion_lab.errors import MedallionError
from medallion_lab.gate.frames import to_frame
from medallion_lab.pipeline.admission import refusing, vet_draft, vet_names
from medallion_lab.pipeline.run import Run
from medallion_lab.warehouse import gold
from medallion_lab.warehouse.db import DatabaseError, Name, complaint, compose
from medallion_lab.warehouse.transfer import fetch
from medallion_lab.wording import one_line

HIDDEN_DETAILS = "the details are hidden: they may quote a sensitive value"


def make_draft(run: Run, table: GoldTable, query: str, *, pure: bool = False) -> None:
    """`query` gives the rows of a table that is written in SQL: all of them, or some slices'."""
    db = run.db
    if table.function:
        frame = _call(run, table, *table.function)
        vet_names(table, frame.column_names)
        gold.draft_from_frame(db, run.product.name, table.name, frame)
    else:
        with refusing(table.place.at("sql")):
            gold.declare(db, table.name, table.code)
        try:
            gold.fill(db, table.name, query, pure=pure)
        except DatabaseError as error:
            raise _failure(table, "its query", error, complaint(error)) from error
    if any(other.function for other in run.product.gold.values()):
        vet_draft(db, run.engine, table)


def _call(run: Run, table: GoldTable, file: Path, name: str) -> pa.Table:
    frames = {
        read: to_frame(fetch(run.db, compose("select * from {read}", read=Name(read))), exact=True)
        for read in table.reads
    }
    try:
        with _importing_from(file.parent):
            result = runpy.run_path(str(file))[name](**frames)
        # An index with names, as `groupby` leaves, holds columns.
        named = [level for level in result.index.names if level is not None and level not in result.columns]
        return gold.storable(pa.Table.from_pandas(result.reset_index(named) if named else result, preserve_index=False))
    except (Exception, SystemExit) as error:  # The user's code may raise anything.
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
        where = f"{file.name}, line {lines[-1]}," if lines else f"the result of {name}, which must be a pandas frame,"
        raise _failure(table, where, error, str(error)) from error


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))


def _failure(table: GoldTable, where: str, error: BaseException, words: str) -> MedallionError:
    details = HIDDEN_DETAILS if table.sensitive else one_line(words)
    return MedallionError(
        f"The Gold table {table.name} cannot be built: {where} raised {type(error).__name__} ({details}).\n"
        f"Nothing is published. Owner: {table.owner}. Mend it, then:  medallion run"
    )

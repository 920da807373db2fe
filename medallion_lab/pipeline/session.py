"""Open the ledger, and wrap a verb so that however it ends is on record."""

import errno
import os
import tempfile
import traceback
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

import duckdb

from medallion_lab.contract.model import Product
from medallion_lab.errors import MedallionError, QualityError, UsageError
from medallion_lab.ledger import open_ledger
from medallion_lab.pipeline.admission import admit, is_admitted
from medallion_lab.pipeline.incidents import reconcile
from medallion_lab.pipeline.namesake import refuse_foreign_contract
from medallion_lab.pipeline.run import Listener, Run
from medallion_lab.scratch import sweep
from medallion_lab.settings import Settings
from medallion_lab.sources.failures import SourceError
from medallion_lab.warehouse import journal, registry
from medallion_lab.warehouse.db import ConnectionLostError, DatabaseError, Db, complaint

# By the first two characters of PostgreSQL's error code; none means that the connection was lost.
SQL_CLASSES = {"": "transient", "08": "transient", "40": "transient", "57": "transient", "53": "capacity", "22": "data"}


def ensure_admitted(db: Db, product: Product) -> None:
    if not is_admitted(db, product):
        with db.lock(registry.product_lock(product.name)):
            admit(db, product)


@contextmanager
def open_run(
    product: Product, settings: Settings, run_id: str, verb: str, parameters: Mapping[str, object], listener: Listener
) -> Iterator[Run]:
    """Whatever goes wrong inside leaves as a `MedallionError`."""
    settings.make_home()
    with open_ledger(settings) as db, ExitStack() as resources:
        refuse_foreign_contract(db, product, settings)
        ensure_admitted(db, product)
        run = Run(run_id, product, settings, db, listener, resources)
        sweep()
        journal.mark_crashed(db, product.name)
        journal.start_run(db, product.name, verb, parameters, run.origin)
        try:
            if verb != "rebuild":
                registry.require_stores(db, product.name)
            yield run
        except (UsageError, QualityError) as error:
            journal.finish_run(db, run_id, "refused", None, str(error))
            raise
        except Exception as error:
            failure = explained(error, product)
            with suppress(DatabaseError):
                _record_failure(run, failure, _failure_class(error))
            raise failure from None
        _finish(run, "success", None, None)


def _finish(run: Run, status: str, failure_class: str | None, error: str | None) -> None:
    """In one transaction: nothing takes up a run that has ended, so its incidents would never open."""
    with run.turn():
        journal.mark_crashed(run.db, run.product.name)  # Killed in a statement, one outlives its process a moment.
        with run.db.transaction():
            journal.finish_run(run.db, run.id, status, failure_class, error)
            reconcile(run)


def _record_failure(run: Run, failure: MedallionError, failure_class: str) -> None:
    details = {"failure_class": failure_class}
    place = {"level": "error", "kind": "failure", "dataset": None, "partition": None}
    journal.write(run.db, run.product.name, run.id, details, message=str(failure), **place)
    # A stopped source is an incident of its own, and the pipeline did its work.
    status = "success" if isinstance(failure, SourceError) else "failure"
    _finish(run, status, failure_class, str(failure))


def explained(error: Exception, product: Product) -> MedallionError:
    """An engine's message may quote a cell; the system's own do not."""
    if isinstance(error, MedallionError):
        return error
    if os.environ.get("MEDALLION_DEBUG"):
        traceback.print_exception(error)
    secretive = any(dataset.sensitive for dataset in product.datasets.values())
    safe = _failure_class(error) in ("transient", "capacity") or isinstance(error, OSError) or not secretive
    words = complaint(error) if safe else "(the details are hidden: they may quote a sensitive value)"
    if isinstance(error, OSError | duckdb.IOException) and _failure_class(error) == "capacity":
        words += f". Scratch files go to {tempfile.gettempdir()}: make room there, or set TMPDIR."
    return MedallionError(
        f"The run failed, and kept only what it had finished: {type(error).__name__}: {words}\n"
        "Once the cause is mended:  medallion run"
    )


def _failure_class(error: BaseException) -> str:
    if isinstance(error, SourceError):
        return error.failure_class
    if isinstance(error, ConnectionLostError):
        return "transient"
    if isinstance(error, MedallionError):
        # Raised `from None`, it still has the system's error as its context.
        cause = error.__cause__ or (isinstance(error.__context__, OSError | DatabaseError) and error.__context__)
        return _failure_class(cause) if cause else "contract"
    if isinstance(error, DatabaseError):
        return SQL_CLASSES.get((error.pgcode or "")[:2], "contract")
    if isinstance(error, MemoryError | duckdb.OutOfMemoryException | duckdb.IOException):  # It only writes to spill.
        return "capacity"
    if isinstance(error, OSError):
        return "capacity" if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) else "transient"
    return "data"

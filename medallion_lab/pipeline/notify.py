"""Give each subscriber the releases that it has not had, in order. It takes no lock that publishing needs."""

from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from medallion_lab.errors import MedallionError, UsageError
from medallion_lab.ledger import open_ledger
from medallion_lab.pipeline.build import changed_slices
from medallion_lab.pipeline.run import Run
from medallion_lab.sources.secrets import Secrets
from medallion_lab.warehouse import gold, subscriptions
from medallion_lab.warehouse.db import Name, Row, compose, joined
from medallion_lab.warehouse.transfer import extract, schema_of
from medallion_lab.wording import unknown


def notify(run: Run, names: Collection[str]) -> None:
    """Side by side, so that a slow one keeps no other waiting. One that fails is left for a later try."""
    for name in set(names) - run.product.spec.subscribers.keys():
        raise UsageError(unknown("subscriber", name, run.product.spec.subscribers))
    with ThreadPoolExecutor(len(names) or 1) as pool:
        list(pool.map(lambda name: _serve(run, name), names))


def _serve(caller: Run, name: str) -> None:
    product = caller.product.name
    with open_ledger(caller.settings) as db, db.lock(f"subscriber:{product}:{name}"):
        run, secrets = replace(caller, db=db), Secrets()
        while subscription := subscriptions.behind(db, product).get(name):
            move = subscriptions.move(db, subscription.next_move)
            try:
                _send(run, name, move, secrets)
            except MedallionError as error:
                words = secrets.scrub(str(error))
                subscriptions.record_failure(db, product, name, words)
                run.note("subscriber", f"{name} did not get version {move.version}: {words}", level="warning")
                return
            subscriptions.record_served(db, product, name, move.id)
            run.note("subscriber", f"{name} has version {move.version}")


def _send(run: Run, name: str, move: Row, secrets: Secrets) -> None:
    spec, fill = run.product.spec.subscribers[name], secrets.fill
    if spec.webhook:
        from medallion_lab.subscribers.webhook import post

        post(fill(spec.webhook), {key: fill(value) for key, value in spec.headers.items()}, _message(run, move))
    elif spec.parquet and not move.pruned:  # A rebuild gives up a version that it cannot restore.
        from medallion_lab.subscribers.parquet import export

        tables = {name: {"rows": facts["rows"], "digest": facts["digest"]} for name, facts in move.tables.items()}
        manifest = {"product": run.product.name, "version": move.version, "tables": tables}
        folder = run.product.folder / Path(fill(spec.parquet)).expanduser()
        export(folder, move.version, manifest, _tables(run, move))


def _message(run: Run, move: Row) -> dict[str, Any]:
    tables = {}
    for name in sorted({*move.tables, *(move.previous_tables or ())}):
        facts = move.tables.get(name) or {**move.previous_tables[name], "rows": 0}
        # Of a table that has left the product, nobody can say any more that it holds nothing sensitive.
        hide = bool(facts["slice"]) and (name not in run.product.gold or run.product.gold[name].sensitive)
        slices = changed_slices(run.db, name, move.candidate_id, move.previous_id, hide=hide)
        tables[name] = {"rows": facts["rows"], "slice": facts["slice"], **slices}
    return {
        "id": f"{run.product.name}-{move.id}",
        "product": run.product.name,
        "event": "rolled_back" if move.is_rollback else "published",
        "version": move.version,
        "previous_version": move.previous_version,
        "at": move.moved_at.isoformat(),
        "tables": tables,
    }


def _tables(run: Run, move: Row) -> Iterator[tuple[str, pa.RecordBatchReader]]:
    for name, facts in move.tables.items():
        shape = gold.shape(run.db, run.product.name, facts["shape"])
        rows = gold.parts_of(shape, move.candidate_id)
        schema = schema_of(run.db, compose("select _row.* from {rows}", rows=rows))
        # A number with more digits than a Parquet decimal has would be rounded to a float.
        rounded = {c for c, kind in shape.columns if kind.startswith("numeric") and schema.field(c).type == "double"}
        columns = joined(compose("{c}::text" if c in rounded else "{c}", c=Name(c)) for c, _ in shape.columns)
        with extract(run.db, compose("select {columns} from {rows}", columns=columns, rows=rows)) as found:
            yield name, found.reader()

"""Make one Gold table of a candidate: only its touched slices, where that provably gives what a full build would."""

import re
from collections.abc import Mapping
from typing import Any

from medallion_lab.contract.model import GoldTable, fingerprint
from medallion_lab.contract.slicing import Slicing, find_slicing
from medallion_lab.pipeline.drafts import make_draft
from medallion_lab.pipeline.run import Run
from medallion_lab.warehouse import gold, increments, registry
from medallion_lab.warehouse.db import Row
from medallion_lab.warehouse.increments import Increment
from medallion_lab.warehouse.store import ADDED_COLUMNS, Store

# A slice is known by its text, so equal values must be spelt alike: 1.0 and 1.00 are not.
ONE_SPELLING = re.compile(r"text|character varying.*|smallint|integer|bigint|boolean|date|timestamp.*|numeric\(.*")
# Picking out slices has its own cost: with so few in all, or with this share touched, a full build is quicker.
FEW, LARGEST_SHARE = 2, 0.8


def make_table(run: Run, candidate: int, table: GoldTable, previous: Row) -> dict[str, Any]:
    """`previous` is the last candidate that was built, whatever became of it. Give the facts to keep."""
    db, product = run.db, run.product
    run.listener.progress(f"Building {table.name}")
    slicing, terms = _slicing(run, table)
    before = previous.tables.get(table.name, {}) if previous else {}
    increment = slices = None
    if slicing and before.get("terms") == terms and before["slices"] > FEW and _is_spelt_once(run, table, before):
        increment = Increment(Store(db, product, product.datasets[slicing.dataset]), table.name, slicing)
        slices = increment.touched_slices()
    if slices is None:
        increments.forget_spans(db, product.name, table.name)
    elif len(slices) > LARGEST_SHARE * before["slices"]:
        slices = None
    if increment and slices is not None:
        make_draft(run, table, increment.query(table.code, str(table.spec.slice), slices), pure=True)
        shape = gold.keep(db, product.name, candidate, table.name, table.spec.slice)
        increment.carry_over(shape, previous.id, candidate, slices)
    else:
        make_draft(run, table, table.code, pure=slicing is not None)
        shape = gold.keep(db, product.name, candidate, table.name, table.spec.slice)
    totals = gold.totals(db, candidate, shape)
    facts = {"shape": shape.id, "rows": totals.rows, "digest": totals.digest, "slice": table.spec.slice}
    return {**facts, "terms": terms, "slices": totals.slices, "rebuilt_slices": None if slices is None else len(slices)}


def _slicing(run: Run, table: GoldTable) -> tuple[Slicing | None, str | None]:
    """Also a hash of all that must stay the same between two builds: everything but the sliced dataset's rows."""
    datasets = run.product.datasets
    columns = {name: [*dataset.columns, *(added for added, _ in ADDED_COLUMNS)] for name, dataset in datasets.items()}
    if table.function or not table.spec.slice or not (slicing := find_slicing(table.code, table.spec.slice, columns)):
        return None, None
    written, understood = (increments.understand(run.db, query) for query in (table.code, slicing.query))
    if not written or not written.repeatable or not understood or _spelt(written) != _spelt(understood):
        return None, None
    revisions = registry.revisions(run.db, run.product.name)
    read = [(datasets[name].fingerprint, name != slicing.dataset and revisions[name]) for name in sorted(table.reads)]
    return slicing, fingerprint(written.definition, table.spec.slice, table.timezone, read)


def _spelt(query: Row) -> str:
    """sqlglot writes a unit of time in capitals."""
    return re.sub(r"date_trunc\('\w+'", lambda found: found[0].lower(), query.definition)


def _is_spelt_once(run: Run, table: GoldTable, before: Mapping[str, Any]) -> bool:
    types = dict(gold.shape(run.db, run.product.name, before["shape"]).columns)
    return bool(ONE_SPELLING.fullmatch(types[str(table.spec.slice)]))

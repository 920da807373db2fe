"""Gold's SQL is PostgreSQL's, so a trial builds it there: in a schema of its own, in a transaction never committed."""

import re
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace

import pyarrow as pa

from medallion_lab.contract.model import GoldTable
from medallion_lab.contract.rules import Rule
from medallion_lab.errors import MedallionError
from medallion_lab.gate.engine import EXPRESSION_ERRORS, complaint
from medallion_lab.gate.slices import Slice
from medallion_lab.gate.table import TableGate, needed_columns
from medallion_lab.pipeline.admission import vet_draft
from medallion_lab.pipeline.drafts import make_draft
from medallion_lab.pipeline.run import Run
from medallion_lab.pipeline.trial.history import SQL
from medallion_lab.pipeline.trial.rehearsal import Rehearsal
from medallion_lab.pipeline.trial.session import Trial
from medallion_lab.stack import postgres
from medallion_lab.warehouse import gold
from medallion_lab.warehouse.db import Db, Name, compose, connect, joined, verbatim
from medallion_lab.warehouse.shadow import ShadowStore
from medallion_lab.warehouse.store import schema_name
from medallion_lab.warehouse.transfer import copy_in, extract
from medallion_lab.warehouse.views import columns_of

Measured = tuple[GoldTable, Rule, list[Slice]]


def gold_slices(trial: Trial, rehearsals: Mapping[str, Rehearsal], tables: Sequence[GoldTable]) -> list[Measured]:
    """Each `change` rule's measure of each slice, had Gold been built from the rehearsed Silver."""
    product = trial.product
    found: list[Measured] = []
    if not tables:
        return []
    needed = {table.name for table in tables}
    for table in reversed(list(product.gold.values())):
        needed |= table.reads - product.datasets.keys() if table.name in needed else set()
    built = [table for table in product.gold.values() if table.name in needed]
    alias = replace(product, spec=product.spec.model_copy(update={"name": f"trial_{uuid.uuid4().hex}"}))
    silver = schema_name(alias.name, "silver")
    real_silver = re.compile(rf'\b{schema_name(product.name, "silver")}(?="?\s*\.)', re.IGNORECASE)
    with ExitStack() as stack:
        db = stack.enter_context(connect(trial.url or stack.enter_context(postgres.throw_away())))
        run = Run("check", alias, trial.settings, db, trial.listener, stack)
        with db.undone():
            for name in rehearsals.keys() & {read for table in built for read in table.reads}:
                _copy(db, silver, rehearsals[name].store)
            gold.use_bare_names(db, alias)
            for table in built:
                trial.listener.progress(f"Building {table.name}")
                code = real_silver.sub(silver, table.code)
                make_draft(run, replace(table, code=code), code)
                found += _measure(run, table) if table in tables else []
    return found


def _copy(db: Db, schema: str, store: ShadowStore) -> None:
    table = Name(schema, store.dataset.name)
    columns = (compose("{n} {t}", n=Name(n), t=verbatim(c.type.sql)) for n, c in store.dataset.columns.items())
    db.execute(SQL["scratch_table"], schema=Name(schema), table=table, columns=joined(columns))
    for batch in store.accepted():
        copy_in(db, table, pa.Table.from_batches([batch]))
    db.execute("analyze {table}", table=table)


def _measure(run: Run, table: GoldTable) -> Iterator[Measured]:
    vet_draft(run.db, run.engine, table)
    columns = columns_of(run.db, gold.draft(table.name))
    needed = needed_columns(run.engine, table, [name for name, _ in columns])
    draft, wanted = compose("{draft} _row", draft=gold.draft(table.name)), [c for c in columns if c[0] in needed]
    with extract(run.db, gold.for_rules(draft, columns, wanted, table.spec.slice)) as rows:
        gate = TableGate(run.engine, table, rows.reader(), None)
    for rule in table.rules_of("change"):
        try:
            yield table, rule, gate.slices(rule)
        except EXPRESSION_ERRORS as error:
            problem = complaint(error, hide_values=table.sensitive)
            raise MedallionError(f"The rule {rule.name} of {table.name} raised: {problem}") from None

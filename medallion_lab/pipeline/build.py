"""Gold: make a candidate from the current Silver, with the evidence that certification will read."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from medallion_lab.contract.model import GoldTable
from medallion_lab.contract.rules import Builtin
from medallion_lab.gate.table import JUDGED_HERE, TableGate, needed_columns
from medallion_lab.gate.verdict import Verdict
from medallion_lab.pipeline.freshness import content, needs_build, same_data, silver_state
from medallion_lab.pipeline.refine import refine
from medallion_lab.pipeline.review import on_queries
from medallion_lab.pipeline.run import Run
from medallion_lab.pipeline.tables import make_table
from medallion_lab.warehouse import gold, increments, journal, partitions, releases
from medallion_lab.warehouse.db import Db, Row, compose
from medallion_lab.warehouse.evidence import keep_dossier
from medallion_lab.warehouse.silver import stale_rows
from medallion_lab.warehouse.store import Store
from medallion_lab.warehouse.transfer import extract
from medallion_lab.wording import HIDDEN, counted


def build(run: Run) -> None:
    """It refines first, so that no way of asking for Gold can leave a delivery or a rule unjudged."""
    db, product = run.db, run.product
    with run.turn():
        refine(run)
        stores = [Store(db, product, dataset) for dataset in product.datasets.values()]
        if not product.gold:
            increments.forget_terms(db, product.name)
            increments.forget_changes(db, stores)
        if not needs_build(db, product):
            return
        with run.writing(), db.transaction():
            served = releases.served(db, product.name)
            previous = releases.latest_candidate(db, product.name)
            terms = silver_state(db, product), product.fingerprint
            candidate = releases.add_candidate(db, product.name, run.id, *terms, served and served.id)
            gold.use_bare_names(db, product)
            tables = {table.name: make_table(run, candidate, table, previous) for table in product.gold.values()}
            increments.forget_changes(db, stores)
            # After a rollback, the data may be that of the newest release, which needs no second certification.
            whole = (r for r in (served, releases.latest_release(db, product.name)) if r and not r.pruned)
            twin = next((release for release in whole if same_data(release.tables, tables)), None)
            verdicts = {}
            for table in product.gold.values():
                facts = tables[table.name]
                verdicts[table.name] = _judge(run, candidate, table, facts, twin or served)
                hide = bool(table.sensitive and table.spec.slice)
                facts |= changed_slices(db, table.name, candidate, served and served.id, hide=hide)
                message = f"{table.name}: built {counted(facts['rows'], 'row')} for candidate {candidate}"
                run.note("gold", message, dataset=table.name, details={"candidate": candidate, "rows": facts["rows"]})
            accounts = partitions.accounts(db, product.name)
            evidence = {"verdicts": verdicts, "same_as": twin and twin.id, "silver": _silver_evidence(run, accounts)}
            releases.describe(db, candidate, tables, evidence)
            keep_dossier(db, product.name, candidate, accounts)


def _judge(run: Run, candidate: int, table: GoldTable, facts: Mapping[str, Any], base: Row) -> list[dict[str, Any]]:
    run.listener.progress(f"Judging {table.name}")
    rows, verdicts = facts["rows"], []
    if rule := table.rules.get(Builtin.HAS_ROWS):
        verdicts.append(
            Verdict.unless(rule, None if rows else "the table is empty; if it may be, say `allow_empty: true`", rows)
        )
    if table.rules_of(*JUDGED_HERE):
        verdicts += _through_gate(run, candidate, table, facts["shape"], base)
    verdicts += on_queries(run, table.rules_of("query"), None, rows)
    evidence = [verdict.evidence() for verdict in verdicts]
    journal.add_events(run.db, run.product.name, run.id, "gold", table.name, None, evidence)
    # An approval still covers the very data and failure that it saw.
    untouched = base and content(base.tables.get(table.name)) == content(facts)
    seen = [_failure(v) for v in base.evidence["verdicts"][table.name] if v.get("approved")] if untouched else []
    for verdict in evidence:
        verdict["approved"] = _failure(verdict) in seen
    return evidence


def _failure(verdict: Mapping[str, Any]) -> tuple[str, ...]:
    return verdict["rule"], verdict["expected"], verdict["observed"]


def _through_gate(run: Run, candidate: int, table: GoldTable, shape_id: int, base: Row) -> list[Verdict]:
    db, slice_ = run.db, table.spec.slice
    columns = gold.shape(db, run.product.name, shape_id).columns
    needed = needed_columns(run.engine, table, [name for name, _ in columns])
    wanted = [column for column in columns if column[0] in needed]
    with ExitStack() as stack:
        draft = compose("{draft} _row", draft=gold.draft(table.name))
        rows = stack.enter_context(extract(db, gold.for_rules(draft, columns, wanted, slice_))).reader()
        published = None
        if base and table.name in base.tables and table.rules_of("change"):
            old = gold.shape(db, run.product.name, base.tables[table.name]["shape"])
            if not slice_ or gold.comparable(dict(old.columns).get(slice_), dict(columns)[slice_]):
                query = gold.for_rules(gold.parts_of(old, base.id), old.columns, wanted, slice_)
                published = stack.enter_context(extract(db, query)).reader()
        gate = TableGate(run.engine, table, rows, published)
    verdicts = []
    for rule in table.rules_of(*JUDGED_HERE):
        approved = gold.approved_slices(db, table.name, base and base.id, rule.name) if rule.kind == "change" else set()
        verdicts.append(gate.judge(rule, approved))
        # The marks count only once this candidate is served, and then it was let through with these slices.
        aided = approved.union(gate.failed_slices.get(rule.name, ()))
        gold.mark_approved(db, table.name, candidate, rule.name, sorted(aided))
    return verdicts


def changed_slices(db: Db, name: str, candidate: int, base: int | None, *, hide: bool) -> dict[str, list[str]]:
    found = gold.differences(db, name, candidate, base)
    kinds = "added", "restated", "removed"
    return {kind: [HIDDEN if hide else row.slice for row in found if row.kind == kind] for kind in kinds}


def _silver_evidence(run: Run, accounts: Sequence[Row]) -> dict[str, dict[str, int]]:
    evidence = {}
    for dataset in run.product.datasets.values():
        own = [account for account in accounts if account.dataset == dataset.name]
        counts = {state: sum(getattr(a, state) for a in own) for state in ("received", *partitions.STATES)}
        aside = dataset.key and counts["quarantined"] + counts["held"]
        evidence[dataset.name] = {**counts, "stale": stale_rows(Store(run.db, run.product, dataset)) if aside else 0}
    return evidence

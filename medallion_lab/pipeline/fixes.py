"""Fixes and discards: audited patches over records, which Bronze never sees."""

import json
from collections.abc import Mapping
from dataclasses import asdict

import pyarrow as pa
import pyarrow.compute as pc

from medallion_lab.contract.model import Dataset
from medallion_lab.errors import UsageError
from medallion_lab.gate.selection import Selection, changes, choose
from medallion_lab.pipeline.parcels import read_delivery
from medallion_lab.pipeline.refine import standing_of
from medallion_lab.pipeline.run import Run
from medallion_lab.warehouse import decisions, deliveries, quarantine
from medallion_lab.warehouse.decisions import Signature
from medallion_lab.warehouse.silver import rules_across
from medallion_lab.wording import HIDDEN, counted, one_line, unknown


def select_patches(run: Run, dataset: Dataset, selection: Selection, cells: Mapping[str, str] | None) -> pa.Table:
    """A patch for each selected record: `cells` has an SQL expression by column, or is None to discard."""
    for name in cells or ():
        if name not in (*dataset.columns, "_raw"):
            raise UsageError(unknown("column", name, dataset.columns))
    if selection.rule and selection.rule not in (*dataset.rules, "ignore"):
        raise UsageError(unknown("rule", selection.rule, dataset.rules))
    hide = bool(dataset.sensitive)
    live = standing_of(run.db, run.product.name, dataset).live_ids
    with quarantine.selectable(run.db, live, list(dataset.columns)) as entries:
        choose(run.engine, entries.reader(), selection, hide_values=hide)
    patches = changes(run.engine, cells, hide_values=hide)
    if not patches.num_rows:
        raise UsageError(
            f"No set-aside record of {dataset.name} matches, so nothing was decided.\n"
            f"Look:  medallion quarantine {dataset.name}"
        )
    return patches


def describe(dataset: Dataset, selection: Selection, cells: Mapping[str, str] | None) -> dict[str, object]:
    """A request as the record of decisions shows it. The patches have the values, sensitive or not."""

    def shown(column: str, sql: str) -> str:
        mentioned = f"{column} {sql}".lower()
        secret = dataset.sensitive and any(
            name.lower() in mentioned for name in (*dataset.sensitive, "_raw", "columns")
        )
        return HIDDEN if secret else one_line(sql)

    chosen = {key: value for key, value in asdict(selection).items() if value}
    where = {"where": shown("", selection.where)} if selection.where else {}
    return {**chosen, **where, **({"set": {name: shown(name, sql) for name, sql in cells.items()}} if cells else {})}


def record_patches(
    run: Run, dataset: Dataset, verb: str, patches: pa.Table, signature: Signature, details: Mapping[str, object]
) -> None:
    """`patches` has `delivery_id`, `line` and `after`."""
    patches = _split_corrected_lines(run, dataset, patches)
    details = {**details, "records": patches.num_rows, "deliveries": pc.unique(patches["delivery_id"]).to_pylist()}
    with run.db.transaction():
        decision = decisions.record(run.db, run.product.name, run.id, verb, signature, details, dataset=dataset.name)
        decisions.add_patches(run.db, decision, patches, [rule.name for rule in rules_across(dataset)])
        done = "fixed" if verb == "fix" else "discarded"
        message = f"Decision {decision}: {signature.by} {done} {counted(patches.num_rows, 'record')} of {dataset.name}"
        run.note("decision", message, dataset=dataset.name, details={"decision": decision})


def undo(run: Run, dataset: Dataset, decision: int | None, selection: Selection, signature: Signature) -> None:
    """Take back one decision: the one named, else the last on the selected records, else the dataset's last."""
    records = None if selection == Selection() else select_patches(run, dataset, selection, None).drop_columns("after")
    with run.db.transaction():
        standing = decisions.standing_on(run.db, run.product.name, dataset.name, records)
        if decision not in (*standing, None) or not standing:
            named = f" numbered {decision}" if decision else ""
            raise UsageError(f"There is no fix or discard{named} of {dataset.name} to undo.\nLook:  medallion history")
        undone = decision or standing[0]
        own = decisions.record(
            run.db, run.product.name, run.id, "undo", signature, {}, dataset=dataset.name, undoes=undone
        )
        message = f"Decision {own}: {signature.by} took back decision {undone}"
        run.note("decision", message, dataset=dataset.name, details={"decision": own})


def _split_corrected_lines(run: Run, dataset: Dataset, patches: pa.Table) -> pa.Table:
    """A malformed record may be fixed by giving its whole line as `_raw`; the patch keeps the cells."""
    if not pc.any(pc.match_substring(patches["after"], '"_raw"')).as_py():
        return patches
    ids = pc.unique(patches["delivery_id"]).to_pylist()
    readers = {d.id: (d.file, read_delivery(run, dataset, d)) for d in deliveries.by_id(run.db, ids)}
    corrected = []
    for patch in patches.to_pylist():
        cells = json.loads(patch["after"])
        if "_raw" in cells:
            file, records = readers[patch["delivery_id"]]
            if (split := records.split(cells.pop("_raw") or "")) is None:
                raise UsageError(
                    f"The new _raw for line {patch['line']} of {file} is still malformed, so nothing was decided."
                )
            cells = split | cells
        corrected.append(json.dumps(cells))
    return patches.set_column(patches.column_names.index("after"), "after", pa.array(corrected, pa.string()))

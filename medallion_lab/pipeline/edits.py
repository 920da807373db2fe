"""An edited worksheet as patches: exactly the cells that differ from what was exported."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import pyarrow as pa

from medallion_lab.contract.model import Dataset
from medallion_lab.errors import UsageError
from medallion_lab.pipeline.refine import standing_of
from medallion_lab.pipeline.run import Run
from medallion_lab.pipeline.worksheet import NOTES, RAW, RECORD, Text, Worksheet
from medallion_lab.sources.sheets import read_sheet
from medallion_lab.sources.sheets.cells import Cell, Sheet, Unusable, edit_of
from medallion_lab.warehouse import decisions
from medallion_lab.warehouse.deliveries import Delivery
from medallion_lab.wording import HIDDEN, listed

NAME = re.compile(r"([^/]+)/([0-9]{1,9})/([0-9]{1,9})/([0-9]{1,9})/[0-9a-f]{6}")
PATCHES = pa.schema([("delivery_id", pa.int32()), ("line", pa.int32()), ("after", pa.string())])


@dataclass(frozen=True)
class Row:
    file: str
    number: int
    cells: Mapping[str, Cell]

    def refuse(self, why: str) -> NoReturn:
        raise UsageError(f"{self.file}, row {self.number}: {why}. Nothing was decided.")


def edited_patches(run: Run, dataset: Dataset, path: Path) -> pa.Table:
    """A fix that was made after the export stands, unless the same cell is edited here."""
    sheet = Worksheet(run.db, run.engine, run.product.name, dataset, standing_of(run.db, run.product.name, dataset))
    table = read_sheet(path, RECORD)
    history = {delivery.id: delivery for delivery in sheet.standing.history}
    exports = _by_export(sheet, history, _rows(path.name, table))
    _check_header(run, dataset, path.name, table.header)
    patches = []
    for (id_, as_of), rows in exports.items():
        exported = dict(sheet.texts(history[id_], list(rows), as_of))
        for line in rows.keys() - exported.keys():
            rows[line].refuse("the quarantine no longer has this record")
        edits = {line: cells for line, text in exported.items() if (cells := _edits(sheet, rows[line], text))}
        for line, now in sheet.texts(history[id_], list(edits), decisions.LATEST):
            cells = edits[line]
            if news := cells if now[RAW] else {name: text for name, text in cells.items() if text != now[name]}:
                after = json.dumps({name: text or None for name, text in news.items()})
                patches.append({"delivery_id": id_, "line": line, "after": after})
    if not patches:
        raise UsageError(f"{path.name} has no edit that is not on record already, so nothing was decided.")
    return pa.Table.from_pylist(patches, PATCHES)


def _rows(file: str, table: Sheet) -> Iterator[Row]:
    return (Row(file, number, dict(zip(table.header, cells, strict=True))) for number, cells in table.rows)


def _check_header(run: Run, dataset: Dataset, file: str, header: list[str]) -> None:
    """Columns may be removed or added; but both at once looks like a renaming, whose edits would be lost."""
    missing = [name for name in dataset.columns if name not in header]
    extra = [name for name in header if name and name not in (RECORD, RAW, *NOTES, *dataset.columns)]
    if missing and extra:
        raise UsageError(
            f"{file} has {listed(extra)}, which {dataset.name} has not, and lacks {listed(missing)}. "
            "Restore the names, or remove the added columns. Nothing was decided."
        )
    if extra:
        run.listener.note("warning", f"Not read, since {dataset.name} has no such column: {listed(extra)}")


def _by_export(
    sheet: Worksheet, history: Mapping[int, Delivery], rows: Iterator[Row]
) -> dict[tuple[int, int], dict[int, Row]]:
    """The rows by delivery and last decision shown, and then by line."""
    live, dataset = set(sheet.standing.live_ids), sheet.dataset.name
    seen: dict[tuple[int, int], int] = {}
    exports: dict[tuple[int, int], dict[int, Row]] = defaultdict(dict)
    for row in rows:
        name = str(row.cells[RECORD]).strip().removeprefix("'")
        if not (found := NAME.fullmatch(name)):
            row.refuse(f"its {RECORD} is not that of an exported record; rows cannot be added")
        if found[1] != dataset:
            row.refuse(f"the record is of {found[1]}, not of {dataset}")
        id_, line, as_of = map(int, found.groups()[1:])
        if id_ not in history or sheet.name(history[id_], line, as_of) != name:
            row.refuse(f"the record {name} is unknown")
        if id_ not in live:
            row.refuse(f"its delivery of {history[id_].file} has been superseded or withdrawn; export again")
        if seen.setdefault((id_, line), row.number) != row.number:
            row.refuse(f"the same record is also in row {seen[id_, line]}")
        exports[id_, as_of][line] = row
    return exports


def _edits(sheet: Worksheet, row: Row, exported: Text) -> Text:
    unseen = {name for name in sheet.hidden(exported) if edit_of(row.cells.get(name, HIDDEN), HIDDEN) is None}
    edits = {}
    for name in (name for name in exported if name in row.cells and name not in unseen):
        edit = edit_of(row.cells[name], exported[name])
        if isinstance(edit, Unusable):
            row.refuse(f"{name} {edit.why}")
        if edit is not None:
            if HIDDEN in edit and name in sheet.hidden(exported):
                row.refuse(f"{name} is hidden, so it must be replaced whole")
            edits[name] = edit
    if not edits or not exported[RAW] or edits.get(RAW):
        return edits
    # The cells of a malformed record were a guess, which whoever edits them or empties `_raw` confirms.
    if guessed := [name for name in sheet.dataset.columns if name in unseen or name not in row.cells]:
        row.refuse(f"the record is malformed, so give its whole {RAW}, or also {listed(guessed)}")
    return {name: edits.get(name, exported[name]) for name in sheet.dataset.columns}

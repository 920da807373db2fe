"""Set-aside records as the rows of a worksheet, each under a name by which it can come back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from medallion_lab.contract.model import Dataset, Product, fingerprint
from medallion_lab.errors import UsageError
from medallion_lab.gate.engine import Engine, open_engine, select
from medallion_lab.gate.overlay import Overlay
from medallion_lab.gate.selection import OPEN, Selection, choose
from medallion_lab.pipeline.refine import standing_of
from medallion_lab.pipeline.standing import Standing
from medallion_lab.sources.sheets import write_sheet
from medallion_lab.warehouse import decisions, deliveries, quarantine
from medallion_lab.warehouse.db import Db
from medallion_lab.warehouse.deliveries import Delivery
from medallion_lab.wording import HIDDEN, unknown

RECORD, RAW = "_record", "_raw"
NOTES = ("_file", "_line", "_state", "_reason")
Text = dict[str, str]
"""A record's cells, and `_raw`. An empty one is the empty string."""


@dataclass(frozen=True)
class Worksheet:
    db: Db
    engine: Engine
    product: str
    dataset: Dataset
    standing: Standing

    def name(self, delivery: Delivery, line: int, as_of: int) -> str:
        """`as_of` is the last decision that the row shows. The check tells a mistyped name, or another ledger's."""
        check = fingerprint(self.product, self.dataset.name, delivery.sha256, delivery.id, line, as_of)[:6]
        return f"{self.dataset.name}/{delivery.id}/{line}/{as_of}/{check}"

    def texts(self, delivery: Delivery, lines: Sequence[int], as_of: int) -> Iterator[tuple[int, Text]]:
        """Each line's record, under the fixes that stood after decision `as_of`."""
        columns, wanted = list(self.dataset.columns), pa.array(lines, pa.int64())
        related = [other.id for other in self.standing.related(delivery.partition)]
        overlay = Overlay(self.engine, decisions.patches(self.db, related, as_of), columns)
        query = f"from ({overlay.query(delivery.source, delivery.id)}) order by _line"
        with quarantine.records(self.db, delivery.id, columns) as found:
            for batch in found.batches():
                for record in select(self.engine, query, batch.filter(pc.is_in(batch["_line"], wanted))).to_pylist():
                    yield record["_line"], _fixed(record, columns)

    def hidden(self, text: Text) -> set[str]:
        """In a malformed record, a sensitive value may have slid into any cell."""
        return set(text if text[RAW] and self.dataset.sensitive else self.dataset.sensitive)


def _fixed(record: Mapping[str, Any], columns: Sequence[str]) -> Text:
    cells = {name: record[name] for name in (RAW, *columns)}
    if record["_fix"] is not None:
        # As in the gate, a fix puts an end to the guess at a malformed record's cells.
        cells = (dict.fromkeys(cells) if record[RAW] else cells) | dict(record["_fix"])
    return {name: cells[name] or "" for name in (RAW, *columns)}


def sole_dataset(product: Product) -> str:
    if len(product.datasets) > 1:
        raise UsageError(f"Name the dataset to export: one of {', '.join(product.datasets)}.")
    return next(iter(product.datasets))


def export(db: Db, product: Product, name: str, selection: Selection, path: Path, *, reveal: bool = False) -> int:
    """Write the chosen records that are quarantined or held, and give their number."""
    dataset = product.dataset(name)
    if selection.rule and selection.rule not in dataset.rules:
        raise UsageError(unknown("rule", selection.rule, dataset.rules))
    as_of = max((decision.id for decision in decisions.of_dataset(db, product.name, name)), default=0)
    with open_engine(product.spec.timezone) as engine:
        sheet = Worksheet(db, engine, product.name, dataset, standing_of(db, product.name, dataset))
        with quarantine.selectable(db, sheet.standing.live_ids, list(dataset.columns)) as entries:
            choose(engine, entries.reader(), replace(selection, states=OPEN), hide_values=bool(dataset.sensitive))
        query = "select _delivery, _line, _state, _reason, _raw is not null as malformed from chosen"
        chosen = engine.sql(query).to_arrow_table()
        if not chosen.num_rows:
            raise UsageError(f"No quarantined or held record of {name} matches, so nothing was written.")
        columns = [*dataset.columns, *([RAW] if pc.any(chosen["malformed"]).as_py() else [])]

        def rows() -> Iterator[list[str]]:
            for delivery in deliveries.by_id(db, pc.unique(chosen["_delivery"]).to_pylist()):
                own = chosen.filter(pc.field("_delivery") == delivery.id).to_pydict()
                notes = dict(zip(own["_line"], zip(own["_state"], own["_reason"], strict=True), strict=True))
                for line, text in sheet.texts(delivery, own["_line"], as_of):
                    text |= {column: HIDDEN for column in sheet.hidden(text) if not reveal}
                    state, reason = notes[line]
                    place = [delivery.file, str(line), state, reason or ""]
                    yield [sheet.name(delivery, line, as_of), *(text[column] for column in columns), *place]

        write_sheet(path, [RECORD, *columns, *NOTES], rows())
    return int(chosen.num_rows)

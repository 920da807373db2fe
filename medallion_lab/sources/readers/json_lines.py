"""JSON Lines: one object on each line."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from medallion_lab.contract.limits import FILE_COLUMNS
from medallion_lab.errors import UnreadableError
from medallion_lab.sources.readers.arrays import Flags, Integers, booleans, integers, offsets_of, spread, strings
from medallion_lab.sources.readers.cells import VISIBLE_NUL, show_nul, tidy, trim, with_line_feeds
from medallion_lab.sources.readers.headers import fold, match_columns
from medallion_lab.sources.readers.json_members import Members, members_of, objects
from medallion_lab.sources.readers.native import protect
from medallion_lab.sources.readers.records import Layout, Records
from medallion_lab.sources.readers.text import CHUNK_SIZE, Lines, read_lines, wrong_encoding

_HEAD_SIZE = 1_000_000
# A chunk of very short lines would otherwise swell to a cell for each line and column.
_WINDOW_CELLS = 4_000_000


class JsonRecords(Records):
    """An absent key is an empty cell, so columns are missing only from a file that has none of them.

    `extra` has the keys of the first megabyte, and gains later ones as they are read. A layout that wants
    no column gets them all at once.
    """

    def __init__(self, path: Path, name: str, layout: Layout, chunk_size: int = 2 * CHUNK_SIZE) -> None:
        self._path, self._name, self._layout, self._chunk_size = path, name, layout, chunk_size
        self._parser = LineParser(layout)
        self.extra = self._parser.extra
        for lines in self._windows(min(chunk_size, _HEAD_SIZE)):
            if lines.first == 1:
                self._refuse_other_text(lines)
            self._parser.parse(lines)
            if self._parser.found:
                break
        self.missing = list(layout.headers) if self.extra and not self._parser.found else []

    def batches(self) -> Iterator[pa.Table]:
        yield from (batch for batch in map(self._parser.parse, self._windows(self._chunk_size)) if batch.num_rows)

    def split(self, raw: str) -> dict[str, str | None] | None:
        return self._parser.split(raw)

    def _windows(self, size: int) -> Iterator[Lines]:
        for lines in read_lines(self._path, self._name, self._layout.encoding, size):
            yield from lines.parts(_WINDOW_CELLS // max(len(self._layout.headers), 10))

    def _refuse_other_text(self, lines: Lines) -> None:
        head = list(islice(filter(None, map(trim, lines.texts())), 2))
        if not head:
            return
        if re.match(r"\0?\{\0", head[0]):
            raise wrong_encoding(self._name, self._layout.encoding)
        if head[0] == "[" or (head[0].startswith("[") and not objects(lines.array).any()):
            what, remedy = "holds a JSON array", "Write one object on each line:  jq -c '.[]' FILE"
        elif head[0] == "{" and head[-1].startswith('"'):
            what, remedy = "spreads an object over several lines", "Write one on each line:  jq -c . FILE"
        elif not head[0].startswith("{") and not objects(lines.array).any():
            what, remedy = "has no JSON object", "Give the file its right ending, or set the source's `format`."
        else:
            return
        raise UnreadableError(f"{self._name} is not JSON Lines: it {what}. {remedy}")


class LineParser:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._columns: dict[str, list[str]] = {}
        self._wanted = set(map(fold, layout.headers.values()))
        self._others: set[str] = set()
        self.extra: list[str] = []
        self.found = False

    def parse(self, lines: Lines) -> pa.Table:
        sound = objects(lines.array)
        kept = sound.copy()
        cells = dict.fromkeys(self._layout.headers, pa.nulls(lines.count, pa.string()))
        if sound.any():
            members = members_of(lines.array if sound.all() else lines.array.filter(booleans(sound)))
            rows = np.flatnonzero(sound)
            kept[rows] = np.bincount(members.rows, minlength=len(rows)) > 0
            for column, chosen in self._choose(members).items():
                at = rows[members.rows[chosen]]
                sound[at[1:][at[1:] == at[:-1]]] = False
                cells[column] = self._column(column, *members.cells(chosen), at, lines.count)
        raw = pa.nulls(lines.count, pa.string())
        if len(odd := np.flatnonzero(~sound & lines.filled())):
            texts = strings([show_nul(trim(line.decode())) for line in lines.array.take(integers(odd)).to_pylist()])
            raw = spread(texts, odd, lines.count)
            kept[odd] = np.diff(offsets_of(texts)) > 0
        numbers = integers(np.arange(lines.first, lines.first + lines.count))
        table = pa.Table.from_arrays([numbers, raw, *cells.values()], ["_line", "_raw", *cells])
        return table if kept.all() else table.filter(booleans(kept))

    def split(self, raw: str) -> dict[str, str | None] | None:
        records = self.parse(Lines(raw.strip().encode() + b"\n", 1)).to_pylist()
        if len(records) != 1 or records[0]["_raw"] or VISIBLE_NUL in raw:
            return None
        return {column: records[0][column] for column in self._layout.headers}

    def _column(self, column: str, texts: pa.Array, native: Flags, at: Integers, count: int) -> pa.Array:
        texts = protect(
            tidy(with_line_feeds(texts)), native, self._layout.reading(column), beside_text=bool(native.any())
        )
        return spread(texts, at, count)

    def _choose(self, members: Members) -> dict[str, Integers]:
        """Give each column's members. Where a line has the exact name, one that only resembles it does not count."""
        codes: dict[str, list[int]] = {}
        for code, name in enumerate(members.names):
            for column in self._columns_for(name):
                codes.setdefault(column, []).append(code)
        chosen = {}
        for column, own in codes.items():
            found = np.flatnonzero(members.codes == own[0] if len(own) == 1 else np.isin(members.codes, own))
            if len(own) > 1:
                exact = np.array([trim(name) == trim(self._layout.headers[column]) for name in members.names])
                rows, is_exact = members.rows[found], exact[members.codes[found]]
                found = found[is_exact | ~np.isin(rows, rows[is_exact])]
            chosen[column] = found
        return chosen

    def _columns_for(self, name: str) -> list[str]:
        if fold(name) in self._wanted and name not in self._columns:
            self._columns[name] = list(match_columns([name], self._layout.headers, "").positions)
        columns = self._columns.get(name, [])
        self.found |= bool(columns)
        if not columns and name not in self._others and len(self._others) < FILE_COLUMNS:
            self._others.add(name)
            self.extra += filter(None, [trim(name)])
        return columns

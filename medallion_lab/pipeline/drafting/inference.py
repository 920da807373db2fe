"""Each column's type: one that the gate's own casts read in every cell, and that loses nothing of any."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from medallion_lab.contract.model import Column
from medallion_lab.contract.types import MAX_PRECISION, ColumnType
from medallion_lab.errors import UnreadableError
from medallion_lab.gate import casts, spelling
from medallion_lab.gate.engine import Engine, literal, one_row, quoted, text_list
from medallion_lab.pipeline.drafting import naming
from medallion_lab.pipeline.drafting.sketch import TEXT, Field, Sketch
from medallion_lab.wording import counted

SURE_NULLS = ("NULL", "null", "\\N", "#N/A")
# In a column of words these may be values: NA is Namibia.
LIKELY_NULLS = ("N/A", "n/a", "NA", "NaN", "nan", "NaT", "None", "Null", "-", "?")
MOST_DIGITS = 15
MOST_DECIMALS = 8
USUAL_PRECISION = 18
ROOM = 4
NEARLY_ALL = 0.8


@dataclass(frozen=True)
class Reading:
    type: ColumnType = TEXT
    options: dict[str, Any] = field(default_factory=dict)
    remark: str = ""

    def value(self, text: str) -> str:
        if self.type.is_number:
            return casts.exact_number(text, self.type, self.options.get("decimal", "."))
        if self.type.is_time:
            return casts.exact_time(text, self.type, [self.options["format"]] if self.options else [], "UTC")
        return casts.exact_boolean(text) if self.type.kind == "boolean" else text


def infer_types(engine: Engine, sketch: Sketch, delimiter: str | None) -> None:
    markers: dict[str, list[str]] = {}
    readings = {}
    for column in sketch.fields:
        cells = Cells(engine, sketch.table, column.name, delimiter)
        markers[column.name], readings[column.name] = cells.markers, cells.read()
    words = {marker for name, found in markers.items() if readings[name].type == TEXT for marker in found}
    seen = {marker for found in markers.values() for marker in found}
    nulls = [marker for marker in (*SURE_NULLS, *LIKELY_NULLS) if marker in seen - words.difference(SURE_NULLS)]
    if nulls:
        sketch.source["nulls"] = nulls
    for column in sketch.fields:
        _apply(column, readings[column.name], markers[column.name], nulls)


def _apply(column: Field, reading: Reading, markers: Sequence[str], nulls: Sequence[str]) -> None:
    own = [] if reading.type == TEXT else [marker for marker in markers if marker not in nulls]
    if own:
        column.options["clean"] = _without(column.name, own)
    column.type, column.remark = reading.type, reading.remark
    column.options |= reading.options
    column.value = reading.value(_without(quoted(column.name), [m for m in markers if m in (*own, *nulls)]))


def _without(text: str, markers: Sequence[str]) -> str:
    for marker in markers:
        text = f"nullif({text}, {literal(marker)})"
    return text


class Cells:
    """One column's distinct texts, less those that may mean empty."""

    def __init__(self, engine: Engine, table: str, name: str, delimiter: str | None) -> None:
        self.engine, self.name, self.delimiter = engine, name, delimiter
        engine.execute(f"""
            create or replace table cells as select {quoted(name)} as t, count(*) as n, min(_line) as line
            from {table} where {quoted(name)} is not null group by all""")
        removal = f"delete from cells where list_contains({text_list(SURE_NULLS + LIKELY_NULLS)}, t) returning t"
        self.markers = sorted(marker for (marker,) in engine.execute(removal).fetchall())
        self.total = self._count("true")

    def read(self) -> Reading:
        if not self.total:
            return Reading(remark="no value to tell its type by")
        if naming.LABEL.search(self.name):
            return Reading()
        if self._matching(r".*\d.*") < NEARLY_ALL * self.total:
            return self._boolean()
        return self._time() or self._number()

    def _boolean(self) -> Reading:
        reading = Reading(ColumnType("boolean"))
        (kinds,) = one_row(self.engine, f"select count(distinct {reading.value('t')}) from cells")
        plain = kinds == 2 or self._matching("(?i)true|false") == self.total
        return reading if plain and not self._misfits(reading) else Reading()

    def _time(self) -> Reading | None:
        compact = r"|(19|20)\d{6}" if naming.CALENDAR.search(self.name) else ""
        # Without a hint, 1.20.10 is a version.
        dotted = r"|\d+\. ?\d+\. ?" + (r"\d+.*" if compact else r"\d{4}.*|\d{4}\.\d+\.\d+.*")
        if self._matching(rf"\d+[-/]\d+[-/]\d+.*|.*[a-zA-Z]{{3}}.*\d\d.*{dotted}{compact}") < NEARLY_ALL * self.total:
            return None
        type_ = ColumnType("timestamp" if self._count("contains(t, ':')") else "date")
        if not self._misfits(Reading(type_)):
            return Reading(type_)
        try:
            formats = self._settle(type_)
        except UnreadableError as error:
            return Reading(
                remark=f"a {type_}, but day and month fit either way: give `type: {type_}` and {_ask(error)}"
            )
        readings = [Reading(type_), *(Reading(type_, {"format": form}) for form in formats)]
        return self._if_all_fit(min(readings, key=self._misfits))

    def _number(self) -> Reading:
        if self._matching(r"[+-]?0\d.*|\+.*") or self._matching(rf"-?\d{{{MOST_DIGITS + 1},}}(\.0+)?"):
            return Reading()
        if naming.IDENTIFIER.search(self.name):
            return Reading(ColumnType("integer")) if self._matching(r"-?\d+(\.0+)?") == self.total else Reading()
        options, nearest = {}, ColumnType("float")
        doubt = spelling.in_doubt("t", casts.exact_number("t", nearest, "."), _column(nearest), self.delimiter)
        if self._count(doubt):
            try:
                options["decimal"] = self._settle(nearest)
            except UnreadableError as error:
                return Reading(remark=f"a number, but its marks fit two ways: give its `type` and {_ask(error)}")
        return self._if_all_fit(Reading(self._number_type(str(options.get("decimal", "."))), options))

    def _number_type(self, mark: str) -> ColumnType:
        plain = f"{'from_comma' if mark == ',' else 'from_point'}(t)"
        whole, written, needed, exponent = one_row(
            self.engine,
            rf"""
            select coalesce(max(length(regexp_extract(p, '\d+'))), 0), coalesce(max(length(fraction)), 0),
                   coalesce(max(length(rtrim(fraction, '0'))), 0), bool_or(regexp_matches(p, '[eE]'))
            from (select {plain} as p, regexp_extract(p, '\.(\d*)', 1) as fraction from cells)""",
        )
        money = naming.MONEY.search(self.name)
        if exponent or (needed > MOST_DECIMALS and not money and whole + needed <= 20):
            return ColumnType("float")
        if not (needed or money) and whole <= MOST_DIGITS and (not written or naming.COUNT.search(self.name)):
            return ColumnType("integer")
        scale = min(max(needed, 2) if money else needed + 2, MAX_PRECISION)
        return ColumnType("decimal", min(max(USUAL_PRECISION, whole + scale + ROOM), MAX_PRECISION), scale)

    def _if_all_fit(self, reading: Reading) -> Reading:
        misfits = self._misfits(reading)
        if not misfits or misfits > (1 - NEARLY_ALL) * self.total:
            return Reading() if misfits else reading
        (line,) = one_row(self.engine, f"select min(line) from cells where {reading.value('t')} is null")
        but = f"but for {counted(misfits, 'cell')} (see line {line})"
        return Reading(remark=f"{reading.type} {but}: give it that type to quarantine those records")

    def _settle(self, type_: ColumnType) -> spelling.Spelling:
        cells = self.engine.table("cells").to_arrow_table()
        return spelling.settle(self.engine, self.name, _column(type_), lambda: [cells], self.delimiter)

    def _misfits(self, reading: Reading) -> int:
        return self._count(f"{reading.value('t')} is null")

    def _matching(self, pattern: str) -> int:
        return self._count(f"regexp_full_match(t, {literal(pattern)})")

    def _count(self, condition: str) -> int:
        return int(one_row(self.engine, f"select coalesce(sum(n), 0) from cells where {condition}")[0])


def _column(type_: ColumnType) -> Column:
    return Column.model_validate({"type": str(type_)})


def _ask(error: UnreadableError) -> str:
    """The choices with which the gate's message ends."""
    return str(error).partition("column: ")[2]

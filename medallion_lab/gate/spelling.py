"""Settle how one file spells a column's numbers or dates, on the evidence of all its cells."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

import pyarrow as pa

from medallion_lab.contract.model import Column
from medallion_lab.errors import UnreadableError
from medallion_lab.gate.casts import COMMA_OR_NATIVE, exact_number, exact_time, plain_spelling
from medallion_lab.gate.date_formats import ORDERS, possible_formats
from medallion_lab.gate.engine import Engine, select

Spelling = str | list[str]
"""A decimal mark, or date formats."""
Cells = Callable[[], Iterable[pa.Table]]
"""A column's distinct texts `t`, each with its count `n` and its first `line`, batch by batch."""

# A reading prevails over a rival only with this many times the rival's evidence: the rest are typos.
MAJORITY = 10
MOST_SHAPES = 50
MOST_KEPT = 100_000
# Texts that agree in these fit the same readings, so one of them can speak for all.
NUMBER_SHAPE = "translate(t, '23456789', '11111111')"
TIMESTAMP_SHAPE = r"regexp_replace(t, '(:)[0-5]\d(?:([.,])\d{1,6})?', '\1\2', 'g')"


def in_doubt(text: str, value: str, column: Column, delimiter: str | None) -> str:
    """SQL that is true for a cell that the usual spelling may not do justice to."""
    if column.type.is_time:
        return (
            rf"({value} is null and regexp_matches({text}, '\d') and not regexp_matches({text}, '^\d{{4}}-\d\d-\d\d'))"
        )
    grouped = r"\.\d{3}\b" if delimiter == ";" else r"\.\d{3}\."
    return (
        f"(contains({text}, ',') or (({value} is null or {delimiter == ';'}) and regexp_matches({text}, '{grouped}')))"
    )


@dataclass
class Evidence:
    """How many cells fit each reading and each pair of readings, and where two of them differ."""

    fits: Counter[str]
    both: Counter[frozenset[str]]
    differ: Counter[frozenset[str]]
    line: dict[frozenset[str], int]

    @property
    def best(self) -> str:
        return max(self.fits, key=self.fits.__getitem__)

    def doubt(self) -> int | None:
        """The first line that a rival of the best reading would read differently."""
        for rival in self.fits.keys() - {self.best}:
            pair = frozenset((self.best, rival))
            own, against = (self.fits[reading] - self.both[pair] for reading in (self.best, rival))
            if self.differ[pair] and own <= MAJORITY * against:
                return self.line[pair]
        return None


def settle(engine: Engine, name: str, column: Column, cells: Cells, delimiter: str | None) -> Spelling:
    shape = NUMBER_SHAPE if column.type.is_number else TIMESTAMP_SHAPE if column.type.kind == "timestamp" else "t"
    cells = _condensed(engine, cells, shape)
    if column.type.is_time:
        return _date_formats(engine, name, column, cells)
    # Only a format with types of its own has no delimiter. Its numbers fit both readings, so they are no evidence.
    comma = "," if delimiter else COMMA_OR_NATIVE
    pair = frozenset(marks := (".", comma))
    evidence = _weigh(engine, {mark: f"exact_float({plain_spelling('t', mark)})" for mark in marks}, cells)
    line = evidence.doubt()
    # Where a point is taken for granted, a stray "9,50" must not turn a column of 1.234 into thousands.
    stray = evidence.fits[comma] - evidence.both[pair]
    if delimiter in (",", None) and evidence.best == comma and evidence.differ[pair] > MAJORITY * stray:
        line = evidence.line[pair]
    elif line and column.type.kind == "integer" and evidence.fits["."] == evidence.fits[comma]:
        evidence = _weigh(engine, {mark: exact_number("t", column.type, mark) for mark in marks}, cells)
        line = evidence.doubt()
    if line:
        raise UnreadableError(
            f"{name} on line {line} can be read with a decimal point or a decimal comma, and the two differ. "
            'Say which on the source or the column: `decimal: "."` or `decimal: ","`'
        )
    return evidence.best


def _condensed(engine: Engine, cells: Cells, shape: str) -> Cells:
    """One text for each shape. Unless there are very many, the file is read only once."""
    query = f"select min(t) as t, sum(n)::bigint as n, min(line) as line from batch group by {shape}"

    def batches() -> Iterator[pa.Table]:
        return (select(engine, query, batch) for batch in cells())

    kept: list[pa.Table] = []
    for batch in batches():
        kept.append(batch)
        if sum(map(len, kept)) > MOST_KEPT:
            return batches
    whole = [pa.concat_tables(kept).combine_chunks()] if kept else []
    return lambda: whole


def _date_formats(engine: Engine, name: str, column: Column, cells: Cells) -> list[str]:
    shapes = rf"""
        select any_value(t) as t from batch where not regexp_matches(t, '^\d{{4}}-\d\d-\d\d([ T]\d\d:[^mM]*)?$')
        group by regexp_replace(regexp_replace(t, '\d', '9', 'g'), '[a-zA-Z]', 'a', 'g')
        order by sum(n) desc limit {MOST_SHAPES}"""
    formats: dict[str, set[str]] = {order: set() for order in ORDERS}
    for batch in cells():
        for example in select(engine, shapes, batch)["t"].to_pylist():
            for order, forms in possible_formats(example).items():
                formats[order].update(forms)
    # %Y would take a two-digit year, so %y comes first.
    ordered = {order: sorted(forms, key=lambda form: ("%Y" in form, form)) for order, forms in formats.items()}
    evidence = _weigh(engine, {o: exact_time("t", column.type, forms, "UTC") for o, forms in ordered.items()}, cells)
    if line := evidence.doubt():
        examples = " or ".join(f'`format: "{forms[0]}"`' for forms in ordered.values() if forms)
        raise UnreadableError(
            f"{name} on line {line} can be read with day and month in either order, and the readings differ. "
            f"Say which on the column: {examples}"
        )
    return ordered[evidence.best]


def _weigh(engine: Engine, readings: Mapping[str, str], cells: Cells) -> Evidence:
    names = list(readings)
    pairs = list(combinations(range(len(names)), 2))
    counts = [f"sum(n) filter (r{i} is not null)::bigint as fits{i}" for i in range(len(names))]
    for i, j in pairs:
        counts += [
            f"sum(n) filter (r{i} is not null and r{j} is not null)::bigint as both{i}{j}",
            f"sum(n) filter (r{i} <> r{j})::bigint as differ{i}{j}",
            f"min(line) filter (r{i} <> r{j}) as line{i}{j}",
        ]
    values = ", ".join(f"{sql} as r{i}" for i, sql in enumerate(readings.values()))
    query = f"select {', '.join(counts)} from (select n, line, {values} from batch)"
    evidence = Evidence(Counter(dict.fromkeys(names, 0)), Counter(), Counter(), {})
    for batch in cells():
        (found,) = select(engine, query, batch).to_pylist()
        for i, name in enumerate(names):
            evidence.fits[name] += found[f"fits{i}"] or 0
        for i, j in pairs:
            pair = frozenset((names[i], names[j]))
            evidence.both[pair] += found[f"both{i}{j}"] or 0
            evidence.differ[pair] += found[f"differ{i}{j}"] or 0
            if found[f"line{i}{j}"]:
                evidence.line.setdefault(pair, found[f"line{i}{j}"])
    return evidence

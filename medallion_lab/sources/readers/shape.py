"""How many fields a file's records have, and which lines make one sound record."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from medallion_lab.sources.readers.cells import show_nul, trim
from medallion_lab.sources.readers.dialect import Dialect, Span


class Record(NamedTuple):
    line_count: int
    fields: list[str]
    """Untrimmed; none for an all-empty line."""
    raw: str = ""
    """The record's text, if it is malformed."""
    cut_short: bool = False


@dataclass(frozen=True)
class Shape:
    dialect: Dialect
    named: int
    """The number of fields up to the header's last name."""
    width: int
    """The number of fields in a row: more than `named` where rows end with delimiters."""

    def fits(self, fields: list[str]) -> bool:
        if len(fields) == self.width:
            return self.width == self.named or is_blank(fields[self.named :])
        # A row may leave the usual trailing delimiter out, but one that has it and is short has lost a field.
        return len(fields) == self.named and not is_blank(fields[-1:])

    def read(self, lines: Iterator[str]) -> Record:
        """Read the record that starts at the next line, looking ahead as far as its quotes require."""
        span = self.dialect.scan(lines, self.width + 1)
        if len(span.lines) > 1 and self._swallows_records(span):
            span = Span(span.lines[:1], None)
        text = "\n".join(span.lines)
        if span.fields is not None:
            if is_blank(span.fields):
                return Record(len(span.lines), [])
            if self.fits(span.fields) and "\0" not in text:
                return Record(len(span.lines), span.fields)
        guess = [show_nul(field) for field in self.dialect.fields_or_guess(span)[: self.width]]
        return Record(len(span.lines), guess, show_nul(text), span.cut_short)

    def _swallows_records(self, span: Span) -> bool:
        """Tell a stray quote that a later one, such as an inch mark, happens to close from a multi-line value."""
        whole = [line.count(self.dialect.delimiter) + 1 == self.width for line in span.lines if trim(line)]
        if span.fields is None or not self.fits(span.fields):
            return (whole[0] and whole[-1]) or any(whole[1:-1])
        # Prose lines up like records by chance when it takes only a few delimiters to do so.
        delimiters = sum(whole[1:]) * (self.width - 1)
        return whole[0] and whole[-1] and sum(whole) >= 0.75 * len(whole) and delimiters >= 4


def is_blank(fields: Sequence[str]) -> bool:
    return not any(map(trim, fields))


def measure(dialect: Dialect, header: list[str], rows: Sequence[list[str]]) -> Shape:
    """Settle from the first `rows` whether rows end with delimiters, which the header need not show."""
    named = max((position for position, name in enumerate(header, 1) if trim(name)), default=len(header))
    padded = Counter(len(row) for row in rows if len(row) > named and is_blank(row[named:]))
    if not padded:
        return Shape(dialect, named, named if rows else len(header))
    width = min(padded, key=lambda length: (-padded[length], length))
    against = sum(len(row) == named or not is_blank(row[-1:]) for row in rows)
    if width == len(header):
        usual = padded[width] >= sum(len(row) == named for row in rows)
    else:
        # A shifted row whose last cell is empty also ends with a delimiter, so nearly all rows must agree.
        usual = padded[width] >= 9 * against
    return Shape(dialect, named, width if usual else named)

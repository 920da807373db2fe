"""The grammar of delimited text: RFC 4180, with spaces allowed around quotes and quotes inside unquoted fields."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from medallion_lab.contract.limits import RECORD_BYTES
from medallion_lab.sources.readers.cells import SPACES


class Span(NamedTuple):
    """The lines that one record takes up, and its fields, or None for them if its quoting is broken."""

    lines: list[str]
    fields: list[str] | None
    cut_short: bool = False
    """The lines ran out inside quotes, so more of them could change the outcome."""


class Dialect:
    def __init__(self, delimiter: str) -> None:
        self.delimiter = delimiter
        self.padding = SPACES.replace(delimiter, "")
        pad, comma, inside = f"[{self.padding}]*+", re.escape(delimiter), '[^"]*+(?:""[^"]*+)*'
        unquoted = f'(?!{pad}")[^{comma}]*+'
        field = f'(?:{pad}"{inside}"{pad}|{unquoted})'
        self._closed = re.compile(f"(?:{field}{comma})*{field}").fullmatch
        self._open = re.compile(f'(?:{field}{comma})*{pad}"{inside}').fullmatch
        self._fields = re.compile(f'(?:{pad}"({inside})"{pad}|({unquoted})){comma}').findall

    def scan(self, lines: Iterator[str], most_fields: int) -> Span:
        """Read the record that starts at the next line. Broken quoting takes up that line only."""
        first = next(lines)
        if '"' not in first:
            return Span([first], first.split(self.delimiter))
        if self._closed(first):
            return Span([first], self._unquote(first))
        if not self._open(first):
            return Span([first], None)

        taken, length = [first], len(first.encode())
        for line in lines:
            taken.append(line)
            length += len(line.encode()) + 1
            if length > RECORD_BYTES:
                return Span([first], None)
            if '"' not in line.replace('""', ""):
                continue
            if self._closed('"' + line):
                return Span(taken, self._unquote("\n".join(taken)))
            if not self._open('"' + line):
                return Span([first], None)
            most_fields -= len(self._unquote(f'"{line}"')) - 1
            if most_fields <= 0:
                return Span([first], None)
        return Span([first], None, cut_short=True)

    def fields_or_guess(self, span: Span) -> list[str]:
        if span.fields is not None:
            return span.fields
        return [field.strip(SPACES + '"') for field in span.lines[0].split(self.delimiter)]

    def _unquote(self, record: str) -> list[str]:
        return [plain or quoted.replace('""', '"') for quoted, plain in self._fields(record + self.delimiter)]

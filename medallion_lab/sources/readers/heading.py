"""Find the header among the first lines of delimited text, and with it the delimiter."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from medallion_lab.contract.limits import EMPTY_LINES_ABOVE, FILE_COLUMNS, RECORD_BYTES
from medallion_lab.errors import UnreadableError
from medallion_lab.sources.readers.dialect import Dialect
from medallion_lab.sources.readers.headers import fold
from medallion_lab.sources.readers.records import Layout
from medallion_lab.sources.readers.shape import Shape, is_blank, measure
from medallion_lab.sources.readers.text import Lines

DELIMITERS = ",;\t|"
HEAD_LINES = 1000
_GLANCE_ROWS = 20
_MOST_WRAPPED_NAMES = 2000


@dataclass
class Heading:
    """One reading of `head[start:end]` as the header."""

    head: list[str]
    start: int
    end: int
    dialect: Dialect
    names: list[str]

    def shape(self) -> Shape:
        return measure(self.dialect, self.names, list(self._rows()))

    @cached_property
    def folded(self) -> set[str]:
        return set(map(fold, set(self.names))) - {""}

    @cached_property
    def fits_rows(self) -> bool:
        """Whether at least half of the next rows have these columns, as those below a title do not."""
        rows = list(islice(self._rows(), _GLANCE_ROWS))
        fitting = list(filter(measure(self.dialect, self.names, rows).fits, rows))
        if len(self.names) == 1:
            # A lone name says nothing of the delimiter, so rows that another one splits count against it.
            fitting = [row for row in fitting if set(DELIMITERS).intersection(row[0]) <= {self.dialect.delimiter}]
        return 2 * len(fitting) >= len(rows)

    def repeats(self, earlier: "Heading") -> bool:
        """Whether this starts a second export in the same file, perhaps with more columns."""
        if self.folded == earlier.folded:
            return True
        has_rows = not is_blank(self.head[earlier.end : self.start])
        return has_rows and len(earlier.folded) > 1 and self.folded > earlier.folded

    def _rows(self) -> Iterator[list[str]]:
        index, below = 0, self.head[self.end :]
        while index < len(below):
            span = self.dialect.scan(islice(below, index, None), len(self.names) + 1)
            index += len(span.lines)
            if span.fields is not None and not is_blank(span.fields):
                yield span.fields[: FILE_COLUMNS + 1]


def read_head(chunks: Iterable[Lines], name: str) -> list[str]:
    """Give the lines among which the header is sought; empty lines at the top do not count towards their number."""
    head: list[str] = []
    length = counted = 0
    for line in (line for chunk in chunks for line in chunk.texts()):
        if counted or not is_blank([re.sub(f'["{DELIMITERS}]+', "", line)]):
            counted, length = counted + 1, length + len(line) + 1
        elif len(head) == EMPTY_LINES_ABOVE:
            raise UnreadableError(f"{name} starts with more empty lines than a file may: {EMPTY_LINES_ABOVE:,}.")
        head.append(line if counted else "")
        if counted == HEAD_LINES or length > RECORD_BYTES:
            break
    return head


def find_heading(head: list[str], layout: Layout) -> Heading | None:
    """Give the first line with the most wanted names, or None if no line has any."""
    wanted = {fold(header) for header in layout.headers.values()}

    def rank(heading: Heading) -> tuple[int, bool]:
        return len(heading.folded & wanted), heading.fits_rows

    best = None
    for readings in _readings(head, layout.delimiter):
        found = max((heading for heading in readings if heading.folded & wanted), key=rank, default=None)
        if found and (best is None or (rank(found) > rank(best) and not found.repeats(best))):
            best = found
            if rank(best) == (len(wanted), True):
                break
    return best


def guess_heading(head: list[str], layout: Layout) -> Heading | None:
    """Give the first line that has the shape of the rows below it, or None if all lines are empty."""
    first = None
    for readings in islice(_readings(head, layout.delimiter), _GLANCE_ROWS):
        first = first or readings[0]
        if first.fits_rows:
            break
        for heading in readings:
            if len(heading.folded) > 1 and heading.fits_rows:
                return heading
    return first


def _readings(head: list[str], delimiter: str | None) -> Iterator[list[Heading]]:
    """For each line that is not empty, yield its reading with each delimiter, that with the most fields first."""
    hint = re.fullmatch(rf'"?sep=([{DELIMITERS}])"?[ {DELIMITERS}]*', head[0], re.IGNORECASE) if head else None
    default = delimiter or (hint[1] if hint else ",")
    dialects = [Dialect(each) for each in dict.fromkeys(delimiter or default + DELIMITERS)]
    for start in range(1 if hint else 0, len(head)):
        if is_blank(head[start : start + 1]):
            continue
        readings = []
        for dialect in dialects:
            span = dialect.scan(iter(head[start : start + HEAD_LINES]), _MOST_WRAPPED_NAMES)
            names = dialect.fields_or_guess(span)[: FILE_COLUMNS + 1]  # One too many is enough to refuse it.
            if dialect.delimiter == default or (len(names) > 1 and span.fields is not None):
                readings.append(Heading(head, start, start + len(span.lines), dialect, names))
        if not any(is_blank(heading.names) for heading in readings):
            yield sorted(readings, key=lambda heading: -len(heading.names))

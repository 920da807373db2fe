"""Keep a spreadsheet from changing a cell, and tell whether a person did."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal, InvalidOperation

from medallion_lab.sources.readers.cells import trim
from medallion_lab.sources.readers.workbook_cells import ERROR_TEXT, EXACT_DIGITS, text_of

GUARD = "'"
FORMULA = "is a formula; paste its value instead, or put ' before it if it is text"
ERROR = "is a spreadsheet's error value"
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
# Short whole numbers and words come back as they went, unless the word is a truth value or begins a date.
_LEFT_ALONE = re.compile(rf"(0|[1-9][0-9]{{0,10}})\Z|(?!(true|false)\Z|({_MONTHS})[a-z]*\W*\d)'*[^\W\d]", re.IGNORECASE)


@dataclass(frozen=True)
class Unusable:
    why: str


Cell = str | float | bool | date | time | timedelta | Unusable


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    rows: Iterable[tuple[int, Sequence[Cell]]]
    """Each with its number in the file."""


def guarded(text: str) -> str:
    """CSV has no types: only a leading apostrophe keeps `007`, `1/2` or `=A1` as it is."""
    return text if not text or _LEFT_ALONE.match(text) else GUARD + text


def edit_of(cell: Cell, shown: str) -> str | Unusable | None:
    """The new text of a cell that went out as `shown`, or None if it was not edited."""
    if isinstance(cell, Unusable):
        return cell
    if not isinstance(cell, str):
        text = _typed_text(cell)
        return None if _same_value(cell, text, shown) else text
    text, shown = _plain(cell), _plain(shown)
    if text in (shown, guarded(shown)):
        return None
    if ERROR_TEXT.fullmatch(text):
        return Unusable(ERROR)
    if text.startswith("=") and not shown.startswith("="):
        return Unusable(FORMULA)
    # In 't Hooft the apostrophe is part of the text.
    if text.startswith(GUARD) and (guarded(text) != text or guarded(text[1:]) == text or guarded(shown) != shown):
        text = trim(text[1:])
    return None if text == shown else text


def _plain(text: str) -> str:
    return trim(text).replace("\r\n", "\n").replace("\r", "\n")


def _typed_text(cell: float | date | time | timedelta) -> str | Unusable:
    if isinstance(cell, timedelta) or (isinstance(cell, int | float) and abs(cell) >= 10**EXACT_DIGITS):
        return Unusable(
            "is a number that a spreadsheet cannot hold exactly; format the cell as text, and type it again"
        )
    return text_of(cell)


def _same_value(cell: Cell, text: str | Unusable, shown: str) -> bool:
    """Cells go out as text, so one that has only gained a type was converted and not corrected."""
    if not isinstance(text, str):
        return False
    with suppress(InvalidOperation, ValueError):
        if isinstance(cell, date):
            return datetime.fromisoformat(text) == datetime.fromisoformat(shown)
        return Decimal(text) == Decimal(shown)
    return text == shown.lower()

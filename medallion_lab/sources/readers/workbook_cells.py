"""A spreadsheet's values as text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal

from medallion_lab.sources.readers.records import Reading

EXACT_DIGITS = 15
ERROR_TEXT = re.compile(r"#(N/A|NAME\?|(DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC)!)|Err:\d{3}")
UNCOMPUTED = "#UNCOMPUTED!"
# 1927 to 2173. Any other number in a date column is more likely a year, an amount or a date such as 20260301.
SERIALS = (10_000, 100_000)
NOISE_MICROSECONDS = 5_000


@dataclass(frozen=True)
class Fault:
    """An error cell, or a formula without a result."""

    text: str


Value = str | float | bool | date | time | timedelta | Fault


def text_of(value: Value) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        shown = f"{value + 0:.{EXACT_DIGITS}g}"
        return f"{Decimal(shown):f}" if "e" in shown else shown
    if isinstance(value, datetime):
        return value.isoformat(" ")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds()), 3), 60)
        rest = f"{seconds:06.3f}".removesuffix(".000")
        return f"{'-' if value < timedelta() else ''}{minutes // 60:02.0f}:{minutes % 60:02.0f}:{rest}"
    return value.text if isinstance(value, Fault) else value.isoformat()


def with_dates(values: Sequence[Value], reading: Reading, epoch: datetime | None) -> Sequence[Value]:
    """One column, with unformatted serials as dates, and times cleared of the noise of floating point."""
    all_digits = re.fullmatch(r"(%-?\w)+", reading.format or "")
    if reading.is_time and epoch and not all_digits:
        values = [_from_serial(value, epoch) for value in values]
    fractions = {value.microsecond for value in values if type(value) is datetime} - {0}
    # A column that really has milliseconds has some that are far from a whole second.
    if fractions and all(min(fraction, 10**6 - fraction) <= NOISE_MICROSECONDS for fraction in fractions):
        return [_whole_second(value) if isinstance(value, datetime) else value for value in values]
    return values


def _from_serial(value: Value, epoch: datetime) -> Value:
    if value == epoch:  # What calamine makes of a NaN in a date's format. It gives a real 0 as a time of day.
        return Fault("#NUM!")
    if isinstance(value, int | float) and SERIALS[0] <= value < SERIALS[1]:
        moment = epoch + timedelta(milliseconds=round(value * 86_400_000))
        return moment.date() if moment.time() == time() else moment
    return value


def _whole_second(moment: datetime) -> datetime:
    if moment.microsecond <= NOISE_MICROSECONDS:
        return moment.replace(microsecond=0)
    # 23:59:59.999 is how people write the end of a day, and must not become the next.
    return moment if moment.time() > time(23, 59, 59) else moment.replace(microsecond=0) + timedelta(seconds=1)

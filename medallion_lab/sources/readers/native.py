"""Natively typed values as text that the gate cannot misread, whatever the spelling of the text around them.

The text alone must say so, because it is all that the quarantine keeps for a replay.
"""

import pyarrow as pa
import pyarrow.compute as pc

from medallion_lab.sources.readers.arrays import Flags, changed, matching, wrapped
from medallion_lab.sources.readers.records import Reading

ISO_DATE = r"^\d{4}-\d\d-\d\d"
PLAIN_NUMBER = r"^-?\d+(\.\d+)?([eE][+-]?\d+)?$"


def protect(cells: pa.Array, native: Flags, reading: Reading, *, beside_text: bool) -> pa.Array:
    """`native` flags the numbers and dates, which come in plain spelling and ISO 8601."""
    if reading.is_number and reading.decimal == ",":
        return changed(cells, native, lambda numbers: pc.replace_substring(numbers, ".", ","))
    if reading.is_number and not reading.decimal and beside_text:
        # Text may turn out to group its thousands with points, but 1.2340 is not such a group.
        grouplike = matching(cells, r"^-?[1-9]\d{0,2}\.\d{3}([eE]|$)") & native
        return changed(cells, grouplike, lambda numbers: pc.replace_substring_regex(numbers, r"\.\d{3}", r"\00"))
    if reading.is_time and (reading.format or "").startswith("%Y-%d"):
        # The one format that looks like ISO 8601, which allows a sign before the year.
        return changed(cells, matching(cells, ISO_DATE) & native, lambda dates: wrapped(dates, "+", ""))
    return cells

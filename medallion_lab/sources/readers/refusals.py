"""What readers of several formats say of a file that is past a limit."""

from medallion_lab.contract.limits import FILE_COLUMNS, FILE_LINES, RECORD_BYTES, UNPACKED_BYTES, in_bytes
from medallion_lab.errors import UnreadableError


class PastLimitError(UnreadableError):
    """The file may be sound, but is too large in some way."""


def too_long(name: str, line: int) -> PastLimitError:
    return PastLimitError(f"{name} line {line:,} is longer than a record may be: {in_bytes(RECORD_BYTES)}.")


def too_large(name: str) -> PastLimitError:
    return PastLimitError(f"{name} decompresses to more than the limit of {in_bytes(UNPACKED_BYTES)}. Split it.")


def too_many_lines(name: str) -> PastLimitError:
    return PastLimitError(f"{name} has more lines than a file may: {FILE_LINES:,}. Split it.")


def too_many_columns(name: str) -> PastLimitError:
    return PastLimitError(f"{name} has more columns than a file may: {FILE_COLUMNS:,}. Are its line breaks missing?")

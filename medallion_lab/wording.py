"""Numbers, names and users' text as messages spell them."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from difflib import get_close_matches

HIDDEN = "(hidden)"
"""Stands for a sensitive value."""
# What a terminal or a log viewer obeys, but for the newline: escapes, line separators and changes of direction.
CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    """For a user's text within a message, where it must not pass for a line of ours."""
    return printable(text).replace("\n", "\\n")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: Decimal | float) -> str:
    """Every digit, but for the endless tail of a division."""
    exact = Decimal(str(value))
    whole, _, fraction = f"{exact:,f}".partition(".")
    if len(fraction) > 6 and abs(exact) >= 1:
        whole, _, fraction = f"{exact:,.6f}".partition(".")
    return f"{whole}.{fraction}".rstrip("0").rstrip(".")


def percent(share: Decimal | float) -> str:
    """Two decimals, or as many more as keep a small share from reading as none."""
    exact = Decimal(str(share)) * 100
    return f"{exact:,.{max(2, -exact.adjusted()) if exact else 2}f}".rstrip("0").rstrip(".") + "%"


def share_of(part: int, whole: int, noun: str) -> str:
    return f"{part:,} of {counted(whole, noun)}" + (f" ({percent(part / whole)})" if part and whole else "")


def listed(items: Sequence[str], most: int = 5, separator: str = ", ") -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return separator.join(items[:most]) + rest


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def unknown(what: str, word: str, valid: Iterable[str]) -> str:
    """Say that `word` is not a known `what`, and offer the nearest one."""
    choices = sorted(valid)
    if nearest := get_close_matches(word.lower(), choices, n=1):
        return f"unknown {what} '{word}'; did you mean '{nearest[0]}'?"
    return f"unknown {what} '{word}'; " + (f"use one of: {listed(choices, 25)}" if choices else "there is none")

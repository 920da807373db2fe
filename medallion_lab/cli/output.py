"""Text and tables for a terminal. A cell's control characters are shown, not obeyed."""

import json
import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from itertools import zip_longest

import click

from medallion_lab.wording import one_line, printable

COLOURS = {"warning": "yellow", "error": "red"}
GAP = "  "
NARROWEST = 12
PLAIN = str.maketrans({"─": "-", "…": "..."})


def say(text: str = "", *, level: str = "info", error: bool = False, bold: bool = False) -> None:
    colour = COLOURS.get("error" if error else level)
    write(click.style(printable(text), fg=colour, bold=bold or None), error=error)


def write(text: str, *, error: bool = False) -> None:
    """When the reader has left, as `head` does, the work goes on and keeps its exit code."""
    stream = sys.stderr if error else sys.stdout
    try:
        click.echo(text, err=error)
    except UnicodeEncodeError:  # What the terminal's encoding lacks is shown as its escape.
        encoding = stream.encoding
        write(text.translate(PLAIN).encode(encoding, "backslashreplace").decode(encoding), error=error)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def print_json(value: object) -> None:
    text = json.dumps(value, default=lambda v: v.isoformat() if hasattr(v, "isoformat") else str(v))
    # JSON has no NaN and no Infinity, so they become text.
    write(json.dumps(json.loads(text, parse_constant=str), indent=2))


def cell_text(value: object) -> str:
    if isinstance(value, datetime):
        return value.astimezone().strftime("%Y-%m-%d %H:%M:%S")
    if isinstance(value, list):
        return ", ".join(map(cell_text, value))
    return f"{value:,}" if type(value) is int else "" if value is None else str(value)


def print_records(records: Sequence[Mapping[str, object]], columns: Sequence[str]) -> None:
    print_table(columns, [[record.get(name) for name in columns] for record in records])


def print_accounts(accounts: Sequence[Mapping[str, object]], first: Sequence[str]) -> None:
    """After the `first` columns come the counts, less those of states that no record is in."""
    from medallion_lab.warehouse.partitions import STATES

    used = [state for state in STATES if state == "accepted" or any(account[state] for account in accounts)]
    print_records(accounts, [*first, "received", *used])


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]], *, exact: bool = False) -> None:
    """Numbers go to the right. On a terminal, the widest columns wrap. `exact` leaves values as Python prints them."""
    texts = [[one_line(cell_text(v) if not exact or v is None else str(v)) for v in row] for row in rows]
    names = [one_line(name) for name in header]
    widths = [max(map(len, column)) or 1 for column in zip(names, *texts, strict=True)]
    right = [any(isinstance(row[i], int | float | Decimal) for row in rows) for i in range(len(names))]
    if sys.stdout.isatty():
        room = shutil.get_terminal_size().columns - len(GAP) * len(names)
        while sum(widths) > room and max(widths) > NARROWEST:
            widths[widths.index(max(widths))] -= 1

    def lines(cells: Iterable[str]) -> Iterable[str]:
        wrapped = [textwrap.wrap(c, w) if len(c) > w else [c] for c, w in zip(cells, widths, strict=True)]
        for parts in zip_longest(*wrapped, fillvalue=""):
            padded = (p.rjust(w) if r else p.ljust(w) for p, w, r in zip(parts, widths, right, strict=True))
            yield GAP.join(padded).rstrip()

    write(click.style("\n".join(lines(names)), bold=True))
    write("\n".join([GAP.join("─" * width for width in widths), *(line for row in texts for line in lines(row))]))

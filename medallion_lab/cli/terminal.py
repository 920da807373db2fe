"""A run's notes and progress, as it goes."""

import shutil
import sys
import time

import click

from medallion_lab.cli.output import say, write
from medallion_lab.pipeline.outcome import Outcome
from medallion_lab.pipeline.run import Listener
from medallion_lab.wording import printable

CLEAR_LINE = "\r\x1b[K"
LOG_PROGRESS_EVERY = 10


class Terminal(Listener):
    """Progress overwrites itself on a terminal. In a log it appears only after a silence."""

    def __init__(self, indent: str = "") -> None:
        self.indent = indent
        self._live = sys.stderr.isatty()
        self._last_word = time.monotonic()

    def note(self, level: str, message: str) -> None:
        self.clear()
        say("\n".join(self.indent + line for line in message.split("\n")), level=level)
        self._last_word = time.monotonic()

    def progress(self, message: str) -> None:
        line = f"{self.indent}{printable(message)}…"
        if self._live:
            click.echo(CLEAR_LINE + line[: shutil.get_terminal_size().columns - 1], nl=False, err=True)
        elif time.monotonic() - self._last_word > LOG_PROGRESS_EVERY:
            write(line, error=True)
            self._last_word = time.monotonic()

    def clear(self) -> None:
        if self._live:
            click.echo(CLEAR_LINE, nl=False, err=True)

    def conclude(self, outcome: Outcome) -> None:
        for paragraph in outcome.paragraphs:
            self.clear()
            say()
            self.note("info", paragraph)

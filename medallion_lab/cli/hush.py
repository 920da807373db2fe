"""When PostgreSQL goes away, Dagster prints each statement that fails. The command says it once, in its own words."""

import sys
from contextlib import AbstractContextManager, redirect_stderr
from typing import Any, TextIO, cast

NOISE = ("Exception while writing logger call to event log", "WARNING:root:Retrying failed database connection")


class _Hushed:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return len(text) if text.startswith(NOISE) else self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def hushed() -> AbstractContextManager[object]:
    """Dagster writes straight to the stream, so no logging setting would do."""
    return redirect_stderr(cast(TextIO, _Hushed(sys.stderr)))

"""Where an extract by cursor starts, and which of its rows were already delivered."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from medallion_lab.sources.failures import SourceError

KINDS: dict[str, Any] = {
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "int": int,
    "float": float,
    "Decimal": Decimal,
    "str": str,
}
# As text, 31/01/2026 comes after 01/02/2026, and 9 after 10.
OUT_OF_ORDER = re.compile(r"\d\d?[-/. ]\w+[-/. ]\d\d.*|[1-9]\d{0,6}")


@dataclass
class Position:
    """The next extract takes the rows from `floor` on, less those in `seen`."""

    floor: Any = None
    seen: Counter[str] = field(default_factory=Counter)
    columns: list[str] = field(default_factory=list)
    """Those of which `seen` was made. `select *` gains one whenever its table does."""
    lookback: timedelta | None = None
    """The one that `floor` was set by."""

    @classmethod
    def load(cls, stored: dict[str, Any] | None, terms: str) -> "Position":
        """Another query, or another cursor, starts from the beginning."""
        if not stored or stored["terms"] != terms:
            return cls()
        floor = KINDS[stored["kind"]](stored["floor"]) if stored["kind"] else None
        lookback = timedelta(seconds=stored["lookback"]) if "lookback" in stored else None
        return cls(floor, Counter(stored["seen"]), stored.get("columns", []), lookback)

    def reach_back(self, lookback: timedelta, timezone: str) -> None:
        """People raise `lookback` to get rows that it has missed."""
        if self.lookback is not None and lookback > self.lookback:
            self.floor = next_floor(self.floor, lookback - self.lookback, timezone)

    def dump(self, terms: str) -> dict[str, Any]:
        kind = None if self.floor is None else type(self.floor).__name__
        place = {"terms": terms, "kind": kind, "floor": str(self.floor), "seen": dict(self.seen)}
        return {**place, "columns": self.columns, "lookback": (self.lookback or timedelta()).total_seconds()}


def digest(cells: Sequence[object]) -> str:
    return hashlib.blake2b(repr(cells).encode(), digest_size=12).hexdigest()


def next_floor(highest: Any, lookback: timedelta, timezone: str) -> Any:
    """A row from the future must not move the cursor past all that is yet to come."""
    if highest is not None and type(highest).__name__ not in KINDS:
        raise SourceError("contract", f"the cursor is a {type(highest).__name__}; use a timestamp, a date or a number")
    now = datetime.now(ZoneInfo(timezone))
    if isinstance(highest, datetime):
        return min(highest, now if highest.tzinfo else now.replace(tzinfo=None)) - lookback
    if isinstance(highest, date):
        return min(highest, now.date()) + timedelta(days=(-lookback).days)
    if isinstance(highest, str) and highest[4:5] == "-":  # SQLite keeps its times as text.
        try:
            moment = next_floor(datetime.fromisoformat(highest).replace(tzinfo=None), lookback, timezone)
            return moment.isoformat(highest[10:11] or " ", "seconds")[: len(highest)]
        except ValueError:
            pass
    if isinstance(highest, str) and OUT_OF_ORDER.fullmatch(highest):
        raise SourceError("contract", "the cursor is text that does not sort in order; cast it to a time or a number")
    if lookback and highest is not None:
        raise SourceError("contract", "`lookback` needs a cursor that is a timestamp or a date")
    return highest

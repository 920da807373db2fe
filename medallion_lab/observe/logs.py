"""The journal and the quality events, shipped from the ledger to Loki as JSON lines. No run ever talks to Loki."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from functools import partial
from threading import Event
from typing import Any, NamedTuple

import requests

from medallion_lab.errors import MedallionError
from medallion_lab.observe.following import follow
from medallion_lab.settings import Settings
from medallion_lab.warehouse import cursors
from medallion_lab.warehouse.db import Db, Row
from medallion_lab.wording import clipped, one_line

CONSUMER = "loki"
PUSH_PATH = "/loki/api/v1/push"
TIMEOUT = 10
# Together they keep a push below Loki's 4 MB.
BATCH, LONGEST_TEXT = 100, 2000
EPOCH = datetime.fromtimestamp(0, UTC)
# With these words Loki has kept the rest of a push, and will never take the lines that it names.
REFUSED_FOR_GOOD = re.compile(r"timestamp too old|too far behind|out of order|max entry size", re.IGNORECASE)
LOKIS_OWN = (requests.codes.bad_request, requests.codes.too_many_requests)
EVENT_FIELDS = (
    *("id", "run_id", "layer", "dataset", "partition", "rule", "status", "severity", "action", "owner"),
    *("expected", "observed", "failed_rows", "total_rows"),
)

log = logging.getLogger(__name__)


class Line(NamedTuple):
    at: datetime
    product: str
    stream: str
    level: str
    fields: Mapping[str, Any]

    @property
    def labels(self) -> tuple[tuple[str, str], ...]:
        return ("job", "medallion"), ("product", self.product), ("stream", self.stream), ("level", self.level)

    @property
    def text(self) -> str:
        kept = {name: _clipped(value) for name, value in self.fields.items() if value is not None}
        return json.dumps(kept, ensure_ascii=False)


def journal_lines(db: Db, rows: Iterable[Row]) -> Iterator[Line]:
    for row in rows:
        fields = {name: getattr(row, name) for name in ("id", "run_id", "kind", "dataset", "partition", "message")}
        if incident := row.details.get("incident"):
            about = db.row("select rule, severity, owner from medallion.incidents where id = {id}", id=incident)
            fields |= about._asdict() if about else {}
        yield Line(row.at, row.product, "journal", row.level, {**fields, "details": row.details})


def event_lines(_: Db, rows: Iterable[Row]) -> Iterator[Line]:
    """An event's sample of records stays in the ledger."""
    for row in rows:
        level = {"failed": row.severity, "error": "error"}.get(row.status, "info")
        yield Line(row.timestamp, row.pipeline, "quality", level, {name: getattr(row, name) for name in EVENT_FIELDS})


Lines = Callable[[Db, Iterable[Row]], Iterable[Line]]
TABLES: dict[str, Lines] = {"journal": journal_lines, "dq_events": event_lines}


def ship_forever(settings: Settings, url: str, stop: Event) -> None:
    follow(settings, "Loki", partial(ship, url=url), stop)


def ship(db: Db, url: str) -> int:
    """Send the next batch of each table, and say how many rows that was. Loki drops a line that it has already."""

    def send(lines: Lines, rows: list[Row]) -> None:
        push(url, lines(db, rows))

    return sum(cursors.consume(db, CONSUMER, table, partial(send, lines), BATCH) for table, lines in TABLES.items())


def push(url: str, lines: Iterable[Line]) -> None:
    streams = defaultdict(list)
    for line in sorted(lines, key=lambda line: line.at):
        streams[line.labels].append([str((line.at - EPOCH) // timedelta(microseconds=1) * 1000), line.text])
    body = {"streams": [{"stream": dict(labels), "values": values} for labels, values in streams.items()]}
    address = url.rstrip("/").removesuffix(PUSH_PATH) + PUSH_PATH
    try:
        # A redirect would turn the push into a GET, and a login page's 200 would pass for success.
        answer = requests.post(address, json=body, timeout=TIMEOUT, allow_redirects=False)
    except requests.RequestException as error:  # Its text would quote the URL, password and all.
        raise MedallionError(f"MEDALLION_LOKI_URL does not answer ({type(error).__name__}).") from None
    # Any other page may be a proxy's, which quotes the URL or the login.
    words = one_line(answer.text[:300].strip()) if answer.status_code in LOKIS_OWN else answer.reason
    if answer.status_code == requests.codes.bad_request and REFUSED_FOR_GOOD.search(answer.text):
        log.warning("Loki refuses some lines for good; they stay in the ledger only: %s", words)
    elif answer.status_code != requests.codes.no_content:
        raise MedallionError(f"MEDALLION_LOKI_URL answers {answer.status_code}: {words}")


def _clipped(value: object) -> object:
    return clipped(value, LONGEST_TEXT) if isinstance(value, str) else value

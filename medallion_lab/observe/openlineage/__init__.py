"""OpenLineage events, sent from the ledger. No run waits for the endpoint, and nothing is lost while it is down."""

import os
from contextlib import suppress
from functools import partial
from threading import Event, Thread

import requests

from medallion_lab.errors import MedallionError
from medallion_lab.ledger import open_ledger
from medallion_lab.observe.following import follow
from medallion_lab.observe.openlineage.events import Json, Translator
from medallion_lab.settings import Settings
from medallion_lab.warehouse import cursors
from medallion_lab.warehouse.db import Db, Row

CONSUMER = "openlineage"
PATH = "api/v1/lineage"
TIMEOUT = 10
PATIENCE = 1.0


def emit_forever(settings: Settings, url: str, stop: Event) -> None:
    follow(settings, "OpenLineage", partial(emit, url=url, stop=stop), stop)


def emit(db: Db, url: str, stop: Event | None = None) -> int:
    """Send all that is waiting, and say how many events that was. The place is kept after each line of the journal."""
    sent = 0

    def send(lines: list[Row]) -> None:
        nonlocal sent
        for event in Translator(db, lines[0], os.environ.get("OPENLINEAGE_NAMESPACE") or "medallion").events():
            _post(session, url, event)
            sent += 1

    with requests.Session() as session:
        while not (stop and stop.is_set()) and cursors.consume(db, CONSUMER, "journal", send, limit=1):
            pass
    return sent


def emit_briefly(settings: Settings) -> None:
    """For the end of a command: it waits `PATIENCE` seconds at most, and what is left goes with a later one."""
    stop = Event()

    def attempt(url: str) -> None:
        with suppress(Exception), open_ledger(settings) as db:
            emit(db, url, stop)

    if url := os.environ.get("OPENLINEAGE_URL"):
        thread = Thread(target=attempt, args=[url], daemon=True)
        thread.start()
        thread.join(PATIENCE)
        stop.set()


def _post(session: requests.Session, url: str, event: Json) -> None:
    path = (os.environ.get("OPENLINEAGE_ENDPOINT") or PATH).lstrip("/")
    address = f"{url.rstrip('/').removesuffix(f'/{path}')}/{path}"
    key = os.environ.get("OPENLINEAGE_API_KEY", "").strip()
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        # A redirect would turn the event into a GET, and a login page's 200 would pass for success.
        answer = session.post(address, json=event, headers=headers, timeout=TIMEOUT, allow_redirects=False)
    except (requests.RequestException, ValueError) as error:  # Its text would quote the URL or the key.
        raise MedallionError(
            f"OPENLINEAGE_URL does not answer ({type(error).__name__}). The events are kept."
        ) from None
    if answer.status_code // 100 != 2:
        raise MedallionError(f"OPENLINEAGE_URL answers {answer.status_code} {answer.reason}. The events are kept.")

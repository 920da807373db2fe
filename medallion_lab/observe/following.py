"""The loop of a thread that passes the ledger's news to a service which may be down."""

import logging
from collections.abc import Callable
from threading import Event

from medallion_lab.ledger import open_ledger
from medallion_lab.settings import Settings
from medallion_lab.warehouse.db import Db, complaint

IDLE_PAUSE = 1.0
LONGEST_PAUSE = 15.0

log = logging.getLogger(__name__)


def follow(settings: Settings, service: str, step: Callable[[Db], int], stop: Event) -> None:
    """Repeat `step`, which says how much it passed on, until `stop` is set. A lasting failure is logged once."""
    pause, problem = IDLE_PAUSE, None
    while not stop.is_set():
        try:
            with open_ledger(settings) as db:
                while not stop.is_set():
                    if not step(db):
                        stop.wait(IDLE_PAUSE)
                    if problem:
                        log.warning("Sending to %s works again.", service)
                    pause, problem = IDLE_PAUSE, None
        except Exception as error:  # Whatever it was, the place is kept, and nobody would restart this thread.
            if problem != (problem := complaint(error)):
                log.warning("Cannot send to %s, and will keep trying: %s", service, problem)
            stop.wait(pause)
            pause = min(2 * pause, LONGEST_PAUSE)

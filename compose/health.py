"""The health check of a container:  health.py SERVICE. It avoids importing Dagster, which takes seconds."""

import os
import socket
import sys
from collections.abc import Callable

from medallion_lab.errors import MedallionError
from medallion_lab.stack import health
from medallion_lab.stack.broker import broker_url
from medallion_lab.stack.monitoring import METRICS_PORT
from medallion_lab.stack.services import CODE_PORT, UI_PORT
from medallion_lab.warehouse.db import connect
from medallion_lab.warehouse.metrics import heartbeat_age

THREE_HEARTBEATS = 90


def daemon() -> str | None:
    with connect(os.environ["MEDALLION_DATABASE_URL"]) as db:
        age = heartbeat_age(db)
    return None if age is not None and age < THREE_HEARTBEATS else "the daemon has no heartbeat"


def worker() -> str | None:
    from celery import Celery

    answers = Celery(broker=broker_url()).control.ping(
        timeout=5, limit=1, pattern=f"*@{socket.gethostname()}", matcher="glob"
    )
    return None if answers else "the worker does not answer through the broker"


PROBLEMS: dict[str, Callable[[], str | None]] = {
    "code": lambda: health.listening(CODE_PORT.fixed()),
    "webserver": lambda: health.location_loaded(UI_PORT.fixed()),
    "daemon": daemon,
    "exporter": lambda: health.answers(METRICS_PORT.fixed(), "/health"),
    "worker": worker,
}

if __name__ == "__main__":
    try:
        sys.exit(PROBLEMS[sys.argv[1]]())
    except (OSError, MedallionError) as error:
        sys.exit(str(error))

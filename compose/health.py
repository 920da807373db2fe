"""The health check of a container:  health.py SERVICE. It avoids importing Dagster, which takes seconds."""

import os
import socket
import sys
import urllib.request
from collections.abc import Callable

from medallion_lab.errors import MedallionError
from medallion_lab.stack import health, ports
from medallion_lab.stack.broker import broker_url
from medallion_lab.stack.monitoring import METRICS_PORT
from medallion_lab.stack.services import CODE_PORT, UI_PORT
from medallion_lab.warehouse.db import connect
from medallion_lab.warehouse.metrics import heartbeat_age

THREE_HEARTBEATS = 90


def port(setting: ports.Setting) -> int:
    return setting.chosen() or setting.default


def daemon() -> str | None:
    with connect(os.environ["MEDALLION_DATABASE_URL"]) as db:
        age = heartbeat_age(db)
    return None if age is not None and age < THREE_HEARTBEATS else "the daemon has no heartbeat"


def exporter() -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    direct.open(f"http://{ports.LOOPBACK}:{port(METRICS_PORT)}/health", timeout=15).close()


def worker() -> str | None:
    from celery import Celery

    answers = Celery(broker=broker_url()).control.ping(
        timeout=5, limit=1, pattern=f"*@{socket.gethostname()}", matcher="glob"
    )
    return None if answers else "the worker does not answer through the broker"


PROBLEMS: dict[str, Callable[[], str | None]] = {
    "code": lambda: health.listening(port(CODE_PORT)),
    "webserver": lambda: health.location_loaded(port(UI_PORT)),
    "daemon": daemon,
    "exporter": exporter,
    "worker": worker,
}

if __name__ == "__main__":
    try:
        sys.exit(PROBLEMS[sys.argv[1]]())
    except (OSError, MedallionError) as error:
        sys.exit(str(error))

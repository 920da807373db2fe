"""One process that serves the metrics and the local alert receiver, and passes the ledger's news on."""

import json
import logging
import math
import os
import signal
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from urllib.parse import unquote

from prometheus_client.exposition import choose_encoder

from medallion_lab.errors import MedallionError, UsageError
from medallion_lab.ledger import open_ledger
from medallion_lab.observe.logs import ship_forever
from medallion_lab.observe.metrics import Options, Scrape, read_ledger
from medallion_lab.observe.openlineage import emit_forever
from medallion_lab.observe.receiver import Receiver
from medallion_lab.settings import Settings
from medallion_lab.warehouse.db import DatabaseError, complaint

FOLLOWERS = {"MEDALLION_LOKI_URL": ship_forever, "OPENLINEAGE_URL": emit_forever}
STALE_VARIABLE = "MEDALLION_STALE_AFTER_HOURS"
LARGEST_BODY = 4 * 2**20
JSON = "application/json"

log = logging.getLogger(__name__)


class Exporter(ThreadingHTTPServer):
    def __init__(self, address: tuple[str, int], settings: Settings, options: Options) -> None:
        super().__init__(address, Handler)
        self.settings, self.options, self.receiver = settings, options, Receiver()
        self._problem: str | None = None

    def scrape(self) -> Scrape:
        """All of the metrics or none: a part would look like incidents that had closed."""
        try:
            with open_ledger(self.settings) as db:
                samples, problem = read_ledger(db, self.options), None
        except (MedallionError, DatabaseError) as error:
            samples, problem = None, complaint(error)
        if problem != self._problem:
            log.warning("%s", f"Cannot read the ledger: {problem}" if problem else "The ledger answers again.")
        self._problem = problem
        return Scrape(samples)


class Handler(BaseHTTPRequestHandler):
    server: Exporter
    timeout = 30

    def do_GET(self) -> None:
        match self.path.partition("?")[0]:
            case "/metrics":
                encode, content_type = choose_encoder(self.headers.get("Accept", ""))
                self._answer(HTTPStatus.OK, encode(self.server.scrape()), content_type)
            case "/health" if self.server.scrape().samples is None:
                self._answer(HTTPStatus.SERVICE_UNAVAILABLE, b"The ledger cannot be read.\n")
            case "/health":
                self._answer(HTTPStatus.OK, b"ok\n")
            case "/alerts":
                self._answer(HTTPStatus.OK, json.dumps(self.server.receiver.heard(), indent=2).encode(), JSON)
            case path:
                self._answer(HTTPStatus.OK if path == "/" else HTTPStatus.NOT_FOUND, b"/metrics\n/alerts\n/health\n")

    def do_POST(self) -> None:
        folder, _, receiver = self.path.rpartition("/")
        length = self.headers.get("Content-Length", "")
        if folder != "/alerts" or not receiver:
            self._answer(HTTPStatus.NOT_FOUND, b"Post to /alerts/<receiver>.\n")
        # A web page may post any other type to this port without asking.
        elif self.headers.get_content_type() != JSON:
            self._answer(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, b"Send application/json.\n")
        elif not length.isdecimal() or int(length) > LARGEST_BODY:
            self._answer(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, b"Send a Content-Length of at most 4 MiB.\n")
        else:
            try:
                self.server.receiver.hear(unquote(receiver), self.rfile.read(int(length)))
            except ValueError:
                self._answer(HTTPStatus.BAD_REQUEST, b"That is not a notification from Alertmanager.\n")
            else:
                self._answer(HTTPStatus.OK, b"ok\n")

    def log_message(self, *_: object) -> None:
        """A line for each scrape would bury the alerts."""

    def _answer(self, status: HTTPStatus, body: bytes, content_type: str = "text/plain; charset=utf-8") -> None:
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)


def serve(settings: Settings, host: str, port: int, ui_url: str) -> None:
    """Until the process is told to stop."""
    options = Options(ui_url, _stale_after())
    try:
        exporter = Exporter((host, port), settings, options)
    except OSError as error:
        raise MedallionError(
            f"Cannot listen on {host}:{port}: {error.strerror}.\nMEDALLION_METRICS_PORT chooses another port."
        ) from None
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    stop = Event()
    for variable, follow in FOLLOWERS.items():
        if url := os.environ.get(variable):
            Thread(target=follow, args=(settings, url, stop), daemon=True).start()
    with exporter, suppress(KeyboardInterrupt):
        exporter.serve_forever()
    stop.set()


def _stale_after() -> float | None:
    if not (text := os.environ.get(STALE_VARIABLE, "").strip()):
        return None
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text) * 3600
    raise UsageError(f"{STALE_VARIABLE} must be a number of hours above 0, not '{text}'.")

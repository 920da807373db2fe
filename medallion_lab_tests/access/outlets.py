"""Everything that a product says, wherever it says it."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import generate_latest

from medallion_lab.errors import MedallionError
from medallion_lab.ledger import open_ledger
from medallion_lab.observe import logs, openlineage
from medallion_lab.observe.metrics import Options, Scrape, read_ledger
from medallion_lab_tests.access.helpers import ask
from medallion_lab_tests.sources.servers import serving

# These hold the data itself. Every other table is searched, a new one included.
DATA = ("entries", "patches", "changes", "parts", "spans")
TABLES = """
    select schemaname || '.' || tablename from pg_tables
    where schemaname in ('medallion', 'medallion_dagster') and tablename <> all ({data})"""


class Endpoint(BaseHTTPRequestHandler):
    """Takes what is posted. While `refusing`, it quotes the request back, as error pages do."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.server.refusing:
            self.do_GET()
            return
        kind = "loki" if "loki" in self.path else "openlineage" if "lineage" in self.path else "webhook"
        self.server.heard.append((kind, json.dumps(json.loads(body), ensure_ascii=False)))
        self.send_response(204)
        self.end_headers()

    def do_GET(self):
        page = f"<Error><Code>AccessDenied</Code><Message>{self.path} {self.headers}</Message></Error>".encode()
        self.send_response(403)
        self.send_header("Content-Length", str(len(page)))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else page)

    def do_HEAD(self):
        self.do_GET()

    def do_PUT(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@contextmanager
def endpoint():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Endpoint)
    server.heard, server.refusing, server.address = [], False, f"127.0.0.1:{server.server_port}"
    with serving(server):
        yield server


class Outlets:
    """`heard` has pairs of a place and a text."""

    def __init__(self, shop, server, login):
        self.shop, self.heard = shop, server.heard
        self.url = f"http://me:{login}@{server.address}/{login}"

    def command(self, *arguments):
        code = ask(self.shop, *arguments)
        self.heard.append((f"medallion {arguments[0]}", self.shop.said))
        return code

    def look(self):
        """What may be gone later. Alerts are made of the metrics' labels alone."""
        for arguments in (["status"], ["history"], ["quarantine", "--all"], ["lineage"]):
            assert (self.command(*arguments), self.command(*arguments, "--json")) == (0, 0)
        folder = self.shop.folder / "out"
        self.command("report", "--output", str(folder / "report.html"))
        self.heard += [("report" if f.parent == folder else "data docs", f.read_text()) for f in folder.rglob("*.html")]
        with open_ledger(self.shop.settings) as db:
            self.heard.append(("metrics", generate_latest(Scrape(read_ledger(db, Options("")))).decode()))
            try:
                while logs.ship(db, self.url):
                    pass
                openlineage.emit(db, self.url)
            except MedallionError as error:
                self.heard.append(("exporter", str(error)))
            for table in db.column(TABLES, data=list(DATA)):
                self.heard += [(table, row) for row in db.column(f"select t::text from {table} t")]

    def places_of(self, text):
        return {place for place, said in self.heard if text.lower() in said.lower()}

    def quotes(self, text):
        """For a failure's message."""
        found = ((place, said, said.lower().find(text.lower())) for place, said in self.heard)
        return {place: said[max(at - 150, 0) : at + 40] for place, said, at in found if at >= 0}

"""A product in a folder and a database of its own, driven as an operator would drive it."""

import os
import shlex
import uuid
from contextlib import closing

import psycopg2
import yaml

from medallion_lab.contract.load import load_product
from medallion_lab.defs import forms
from medallion_lab.ledger import open_ledger
from medallion_lab.pipeline.certify import certify
from medallion_lab.pipeline.outcome import outcome
from medallion_lab.pipeline.run import Listener
from medallion_lab.pipeline.session import open_run
from medallion_lab.settings import Settings
from medallion_lab.sources.failures import SourceError
from medallion_lab.warehouse.partitions import STATES
from medallion_lab_tests.commands import medallion

COLUMNS = {
    "order_id": {"type": "text"},
    "day": {"type": "date", "required": True},
    "amount": {"type": "decimal(18,2)", "required": True, "min": 0},
}
ORDERS = {"source": {"files": "inbox/{date}*.csv"}, "key": ["order_id"], "block_above": "100%", "columns": COLUMNS}
REVENUE = {"sql": "select day, sum(amount) as revenue from orders group by day"}
SIGNED = {"reason": "because", "by": "tester"}


class Shop:
    def __init__(self, folder, url):
        self.folder, self.url = folder, url
        self.settings = Settings(folder / ".medallion", url)
        self.said = ""
        self.define()

    def define(self, *, orders=None, revenue=None, **top):
        """Write the product: `orders` and `revenue` amend the usual dataset and Gold table, `top` replaces keys."""
        datasets, gold = {"orders": ORDERS | (orders or {})}, {"revenue": REVENUE | (revenue or {})}
        written = {"name": "shop", "owner": "sales-data", "datasets": datasets, "gold": gold} | top
        self.write("product.yaml", yaml.safe_dump(written, sort_keys=False))

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def deliver(self, day, *lines, header="order_id,day,amount"):
        """Put a file for a day of March 2026 in the inbox. `@` stands for its date."""
        date = f"2026-03-{day:02}"
        self.write(f"inbox/{date}.csv", "\n".join([header, *lines, ""]).replace("@", date))

    def do(self, form):
        """Apply a form as its job would, but without Dagster, which is slower. Give the command's exit code."""
        product, stopped = load_product(self.folder), False
        try:
            with open_run(product, self.settings, str(uuid.uuid4()), form.verb, {}, Listener()) as run:
                form.apply(run)
        except SourceError:
            stopped = True
        if form.publishes:
            with open_run(product, self.settings, str(uuid.uuid4()), "certify", {}, Listener()) as run:
                certify(run)
        with open_ledger(self.settings) as db:
            result = outcome(db, product, source_stopped=stopped)
        self.said = "\n".join(result.paragraphs)
        return result.exit_code if form.publishes else 0

    def run(self):
        return self.do(forms.RunForm())

    def replay(self):
        return self.do(forms.Replay())

    def fix(self, where, dataset="orders", **values):
        return self.do(forms.Fix(dataset=dataset, where=where, set=values, **SIGNED))

    @property
    def environment(self):
        return {**os.environ, "MEDALLION_DATABASE_URL": self.url, "MEDALLION_HOME": str(self.settings.home)}

    def command(self, arguments):
        """Run the real command. Give its exit code; its output is in `said`."""
        code, self.said = medallion(shlex.split(arguments), self.folder, self.environment)
        return code

    def sql(self, statement):
        with closing(psycopg2.connect(self.url)) as connection, connection, connection.cursor() as cursor:
            cursor.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def value(self, statement):
        rows = self.sql(statement)
        return rows[0][0] if rows else None

    @property
    def total(self):
        return self.value("select sum(revenue) from shop_published.revenue")

    @property
    def version(self):
        return self.value("select version from medallion.releases where is_current")

    def accounts(self, dataset="orders"):
        """The states that have records, with their counts."""
        sums = ", ".join(f"coalesce(sum({state}), 0)" for state in STATES)
        (counts,) = self.sql(f"select {sums} from medallion.accounts where dataset = '{dataset}'")
        return {state: int(count) for state, count in zip(STATES, counts, strict=True) if count}

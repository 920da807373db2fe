"""A scrape, as Prometheus would parse it."""

from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families

from medallion_lab.ledger import open_ledger
from medallion_lab.observe.metrics import Options, Scrape, read_ledger


class Metrics:
    def __init__(self, shop, stale_after=None):
        with open_ledger(shop.settings) as db:
            self.text = generate_latest(Scrape(read_ledger(db, Options("http://ui", stale_after)))).decode()
        self.samples = [sample for family in text_string_to_metric_families(self.text) for sample in family.samples]

    def all(self, name, **labels):
        return [s for s in self.samples if s.name == f"medallion_{name}" and labels.items() <= s.labels.items()]

    def value(self, name, **labels):
        (sample,) = self.all(name, **labels)
        return sample.value

    def current(self, name):
        (status,) = [sample.labels["status"] for sample in self.all(f"{name}_status") if sample.value]
        return status

    @property
    def series(self):
        return {(sample.name, *sorted(sample.labels.items())) for sample in self.samples}

    @property
    def causes(self):
        return {sample.labels["rule"]: sample.labels["cause"] for sample in self.all("incident_info")}

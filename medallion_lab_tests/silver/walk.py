"""A random operator, who does each thing both to a shop and to the model."""

import random

from medallion_lab.defs import forms
from medallion_lab_tests.shop import SIGNED, STATES
from medallion_lab_tests.silver import helpers
from medallion_lab_tests.silver.helpers import INTEGER, TEXT
from medallion_lab_tests.silver.model import FIELDS, Decision, Model

CHOICES = {
    "customers": {"id": "abcd", "n": "1112230x"},
    "orders": {"id": "pqrs", "n": "112309x", "version": "123", "customer": "abcde"},
    "lines": {"id": "pqrst", "n": "1230x"},
}


class Walk:
    def __init__(self, shop, seed, rules=None):
        """Odd seeds have dated snapshots. `rules` adds, by dataset, rules that the model does not know."""
        self.shop, self.random, self.rules = shop, random.Random(seed), rules or {}
        self.model = Model(dated=seed % 2 == 1)
        self.log = []
        self._define()
        shop.run()

    def step(self):
        moves = {self.deliver: 10, self.decide: 6, self.undo: 2, self.withdraw: 2, self.change_rule: 1, self.replay: 1}
        (move,) = self.random.choices(list(moves), list(moves.values()))
        dataset = self.random.choice(list(FIELDS))
        self.log.append(f"{move.__name__} {dataset}: {move(dataset)}")

    def deliver(self, dataset):
        partition, suffix = f"2026-03-0{self.random.randint(1, 3)}", self.random.choice(["", "", "_b"])
        if dataset == "customers":
            newest = max((int(d.partition[-2:]) for d in self.model.live(dataset) if self.model.dated), default=1)
            partition, suffix = f"2026-03-{newest + self.random.randint(0, 1):02}", ""
        file = f"{dataset}/{partition}{suffix}.csv"
        if dataset == "customers" and not self.model.dated:
            partition, file = "snapshot", "customers.csv"
        known = self.random.choice([[], *(d.records for d in self.model.history[dataset][-3:])])
        records = [record for record in known[:5] if self.random.random() < 0.8]
        records += [tuple(map(self.random.choice, CHOICES[dataset].values())) for _ in range(self.random.randint(0, 3))]
        # The header names the date, so that no file passes for that of another date.
        lines = [",".join([*record, ""]) for record in records]
        helpers.send(self.shop, file, ",".join([*FIELDS[dataset], f"sent {partition}"]), *lines)
        self.model.deliver(dataset, file, partition, records)
        self.shop.run()
        return file, records

    def decide(self, dataset):
        listed = self.shop.sql(f"""
            select q.partition, q.payload from medallion.quarantine q
            join medallion.partitions p on q.delivery_id = any (p.deliveries)
            where q.dataset = '{dataset}' order by q.delivery_id, q.line""")
        if not listed:
            return None
        partition, payload = self.random.choice(listed)
        where = " and ".join(f"{name} = '{text}'" for name, text in payload.items())
        chosen = {"dataset": dataset, "partition": partition, "where": where, **SIGNED}
        column = self.random.choice([None, "n", *FIELDS[dataset]])
        cells = column and {column: self.random.choice(CHOICES[dataset][column])}
        record = None if dataset == "customers" else partition, tuple(payload[name] for name in FIELDS[dataset])
        self.model.decisions.append(Decision(dataset, {record}, cells))
        self.shop.do(forms.Fix(set=cells, **chosen) if cells else forms.Discard(**chosen))
        return record, cells, self._follow_up(dataset)

    def undo(self, dataset):
        own = [index for index, decision in enumerate(self.model.decisions) if decision.dataset == dataset]
        if not own:
            return None
        del self.model.decisions[own[-1]]
        helpers.undo(self.shop, dataset)
        return self._follow_up(dataset)

    def withdraw(self, dataset):
        files = sorted({d.file for d in self.model.history[dataset] if not d.withdrawn})
        if not files:
            return None
        file = self.random.choice(files)
        self.model.withdraw(dataset, file)
        helpers.withdraw(self.shop, file, dataset)
        return file

    def change_rule(self, _):
        self.model.floor = self.random.randint(0, 2)
        self._define()
        self.shop.run()
        return self.model.floor

    def replay(self, _):
        self.shop.replay()

    def outcome(self):
        """As `Model.outcome` gives it."""
        counts = {name: {} for name in FIELDS}
        for name, partition, *numbers in self.shop.sql(
            f"select dataset, partition, {', '.join(STATES)} from medallion.accounts"
        ):
            counts[name] |= {(partition, state): n for state, n in zip(STATES, numbers, strict=True) if n}
        return {name: (helpers.silver(self.shop, name, ", ".join(FIELDS[name])), counts[name]) for name in FIELDS}

    def _follow_up(self, dataset):
        """A decision may meet a new delivery before it meets a replay."""
        return self.random.choice([self.replay, self.replay, self.replay, self.deliver])(dataset)

    def _define(self):
        n = INTEGER | {"min": self.model.floor}
        datasets = {
            "customers": {"key": ["id"], "columns": {"id": TEXT, "n": n}},
            "orders": {
                "key": ["id"],
                "version": "version",
                "deleted_when": "n = 9",
                "columns": {"id": TEXT, "n": n, "version": INTEGER, "customer": TEXT | {"references": "customers.id"}},
            },
            "lines": {"columns": {"id": TEXT | {"references": "orders.id"}, "n": n}},
        }
        for name, dataset in datasets.items():
            dataset["source"] = {"files": f"{name}/{{date}}*.csv", "snapshot": name == "customers"}
            dataset |= {"block_above": "100%", "allow_empty": True, "rules": self.rules.get(name, [])}
        if not self.model.dated:
            datasets["customers"]["source"] = {"files": "customers.csv"}
        helpers.define(self.shop, **datasets)

"""A random operator. Its steps follow from the seed and the model alone, whatever the product does."""

import random
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass

from medallion_lab_tests.promises.model.product import Model
from medallion_lab_tests.promises.model.records import Cells, UnspecifiedError

# A cell is one of these characters, and a space leaves it empty.
CHOICES = {
    "customers": {"id": "abcde", "n": "111222330x7"},
    "orders": {
        "id": "pqrstuvw",
        "n": "2233445501799x",
        "parent": "aabbccdde",
        "version": "123",
        "day": "12345",
        "code": "   KLM",
    },
    "lines": {"id": "12", "n": "112233307x", "parent": "pqrstuvw", "code": "  KLM"},
}
EITHER = (False, True)
SHARED = {"floor": (0, 1, 2), "strict": EITHER, "limit": (25, 50, 100), "allow_empty": EITHER}
DATED = SHARED | {"steady": EITHER, "references": EITHER, "unique": EITHER}
EDITS = {
    "customers": SHARED,
    "orders": DATED | {"deletes": EITHER, "versioned": EITHER},
    "lines": DATED,
    "gold": {"max_drop": (20, 50, 100), "max_rise": (50, 300), "counts": EITHER},
}
DAYS = [f"2026-03-0{day}" for day in (1, 2, 3, 4)]


@dataclass(frozen=True)
class Step:
    verb: str
    arguments: tuple
    exit_code: int
    model: Model
    """As the step leaves it."""

    def __str__(self):
        return f"{self.verb} {self.arguments}"


def script(seed, length):
    """Odd seeds have dated snapshots."""
    operator = Operator(random.Random(seed), Model(dated=seed % 2 == 1))
    steps = [operator.attempt("run", (operator.opening(),))]
    while len(steps) < length:
        operator.model = steps[-1].model
        if options := [step for _ in range(4) if (step := operator.think())]:
            # The first thought, unless another brings about more that has not happened yet.
            steps.append(max(options, key=lambda step: len(step.model.events)))
    return steps


@dataclass
class Operator:
    """Each verb gives its arguments, or None if it makes no sense now."""

    random: random.Random
    model: Model

    def think(self):
        releases, obstructed = self.model.releases, bool(self.model.obstacles())
        weights = {"run": 14, "edit": 4, "replay": 2, "reprocess": 0.7, "fix": 7, "discard": 3, "undo": 3}
        weights |= {"withdraw": 4, "waive": 8 * obstructed, "approve": 8 if releases.rejected else 0.5}
        weights |= {"rollback": 2, "resume": 10 * releases.pinned, "take": 5 if releases.rejected else 1}
        weights |= {"prune": 1.5}
        (verb,) = self.random.choices(list(weights), list(weights.values()))
        (name,) = self.random.choices(list(CHOICES), (3, 4, 3))
        arguments = getattr(self, verb)(name, self.model.datasets[name])
        with suppress(UnspecifiedError):
            return None if arguments is None else self.attempt(verb, arguments)
        return None

    def attempt(self, verb, arguments):
        model = deepcopy(self.model)
        exit_code = getattr(model, verb)(*arguments)
        model.events.update([verb, f"exit {exit_code}"])
        return Step(verb, arguments, exit_code, model)

    def opening(self):
        """Enough sound records that a later change touches only some of Gold."""
        orders = [Cells(*text) for text in ("p3a21", "q4b22", "r5c23", "s6d24", "t8a25", "u2b21")]
        lines = [Cells("1", n, key) for key, n in zip("pqrstu", "234568", strict=True)]
        ballast = [Cells(key, "3", "ab"[n % 2], "1", "3678"[n % 4]) for n, key in enumerate("ABCDEFGHIJKL")]
        return [
            self._file("orders", "2026-03-09", "", ballast),
            self._file("lines", "2026-03-09", "", [Cells("1", "2", order.id) for order in ballast]),
            self._file("customers", DAYS[0], "", [Cells(*text) for text in ("a2", "b3", "c4", "d5")]),
            *(self._file("orders", day, "", orders[n::2]) for n, day in enumerate(DAYS[1:3])),
            *(self._file("lines", day, "", lines[n::2]) for n, day in enumerate(DAYS[1:3])),
        ]

    def run(self, name, dataset):
        """With a new file, which is often much like one of the last."""
        partition, suffix = self.random.choice(DAYS), self.random.choice(["", "", "_b"])
        known = self.random.choice([(), *(delivery.content[1] for delivery in dataset.history[-3:])])
        if name == "customers":
            newest = max((int(d.partition[-2:]) for d in dataset.history if dataset.dated), default=1)
            partition, suffix = f"2026-03-{min(newest + self.random.choice([0, 1, 1]), 31):02}", ""
            known = known or dataset.rows()
        records = [record for record in known[:5] if self.random.random() < 0.8]
        records += [self._cells(name) for _ in range(self.random.randint(0, 3))]
        records = known if self.random.random() < 0.1 else records
        return ([self._file(name, partition, suffix, records, whole=self.random.random() > 0.03)],)

    take = run

    def edit(self, name, _):
        name = self.random.choice([name, name, name, "gold"])
        terms = self.model.datasets.get(name, self.model.releases).terms
        key = self.random.choice(list(EDITS[name]))
        change = {key: self.random.choice([value for value in EDITS[name][key] if value != getattr(terms, key)])}
        if name == "orders" and change.get("unique", terms.unique):
            # A later partition can free a key's value, so what a lower limit blocks would depend on the order.
            change["limit"] = 100
        return name, change

    def replay(self, name, _):
        return (self.random.choice([name, ""]),)

    reprocess = replay

    def fix(self, name, dataset):
        column = self.random.choice(["n", "n", *CHOICES[name]])
        chosen = self.discard(name, dataset)
        return chosen and (*chosen, {column: getattr(self._cells(name), column) or "N"})

    def discard(self, name, dataset):
        return (name, *self.random.choice(fixable)) if (fixable := dataset.fixable()) else None

    def undo(self, name, dataset):
        """The dataset's last decision, or the nth of the product's fixes and discards."""
        return (name, self.random.choice([None, *dataset.decisions])) if dataset.decisions else None

    def withdraw(self, name, dataset):
        files = sorted({delivery.file for delivery in dataset.history if not delivery.withdrawn})
        blocked = [delivery.file for partition in dataset.blocks for delivery in dataset.live()[partition]]
        return (name, self.random.choice(files + 3 * blocked)) if files else None

    def waive(self, *_):
        name, partition, rule = self.random.choice(self.model.obstacles())
        if rule == "columns_present" and "refused a waiver of a missing column" in self.model.events:
            return None
        return name, partition, rule

    def approve(self, *_):
        return ()

    resume = approve

    def rollback(self, *_):
        return (self.random.choice([None, self.random.randint(1, len(self.model.releases.versions) + 1)]),)

    def prune(self, *_):
        """How many days and versions to keep."""
        return self.random.choice([0, 0, 90]), self.random.randint(1, 3)

    def _cells(self, name):
        return Cells(**{column: self.random.choice(cells).strip() for column, cells in CHOICES[name].items()})

    def _file(self, name, partition, suffix, records, *, whole=True):
        if name == "customers" and not self.model.datasets[name].dated:
            return name, "customers.csv", "snapshot", (whole, tuple(records))
        return name, f"{name}/{partition}{suffix}.csv", partition, (whole, tuple(records))

"""What Silver should be, worked out from the whole history each time, with no increments and no SQL.

A record is a tuple of text. A customer is (id, n), an order (id, n, version, customer), a line (id, n),
whose id is its order's. `n` is an integer of at least `floor`, and 9 deletes an order.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

FIELDS = {"customers": ("id", "n"), "orders": ("id", "n", "version", "customer"), "lines": ("id", "n")}


@dataclass
class Delivery:
    file: str
    partition: str
    records: list
    is_copy: bool
    withdrawn: bool = False


@dataclass
class Decision:
    dataset: str
    records: set
    """Each as (its partition, or None in a snapshot; its original text)."""
    cells: dict | None


@dataclass
class Record:
    partition: str
    cells: tuple
    state: str
    """Empty while nothing speaks against it."""


@dataclass
class Model:
    dated: bool
    floor: int = 0
    history: dict = field(default_factory=lambda: defaultdict(list))
    decisions: list = field(default_factory=list)

    def deliver(self, dataset, file, partition, records):
        same_name = [d for d in self.history[dataset] if d.file == file]
        if not same_name or same_name[-1].records != records:
            peers = [d.records for d in self.live(dataset) if d.partition == partition and d.file != file]
            self.history[dataset].append(Delivery(file, partition, records, records in peers))

    def withdraw(self, dataset, file):
        [d for d in self.history[dataset] if d.file == file and not d.withdrawn][-1].withdrawn = True

    def live(self, dataset):
        last = {d.file: d for d in self.history[dataset] if not d.withdrawn}
        return [d for d in last.values() if not d.is_copy]

    def snapshots(self):
        """Newest first."""
        kept = self.live("customers") if self.dated else [d for d in self.history["customers"] if not d.withdrawn]
        return sorted(kept, key=lambda d: d.partition)[::-1]

    def read(self, dataset, deliveries):
        return [self._record(dataset, d.partition, text) for d in deliveries for text in d.records]

    def _record(self, dataset, partition, text):
        cells, discarded = dict(zip(FIELDS[dataset], text, strict=True)), False
        for decision in self.decisions:
            if (
                decision.dataset == dataset
                and (None if dataset == "customers" else partition, text) in decision.records
            ):
                cells |= decision.cells or {}
                discarded = decision.cells is None
        sound = cells["n"].isdigit() and int(cells["n"]) >= self.floor
        return Record(partition, tuple(cells.values()), "discarded" if discarded else "" if sound else "quarantined")

    def outcome(self):
        """By dataset: Silver's rows, and the counts by partition and state."""
        snapshots = [self.read("customers", [d]) for d in self.snapshots()] or [[]]
        latest = {}
        for snapshot in snapshots:
            _crown(snapshot, lambda record: 0)
            latest = {r.cells[0]: r.cells for r in snapshot if r.state == "accepted"} | latest
        mentioned = {record.cells[0] for record in snapshots[0]}

        orders = self.read("orders", self.live("orders"))
        _crown(orders, lambda record: (record.cells[2], record.partition), lambda cells: _fate(cells, latest))
        parents = {order.cells[0] for order in orders if order.state in ("accepted", "deleted")}

        lines = self.read("lines", self.live("lines"))
        for line in lines:
            line.state = line.state or ("accepted" if line.cells[0] in parents else "held")

        records = {"customers": snapshots[0], "orders": orders, "lines": lines}
        rows = {name: [r.cells for r in found if r.state == "accepted"] for name, found in records.items()}
        rows["customers"] = [cells for key, cells in latest.items() if key in mentioned]
        return {
            name: (sorted(map(",".join, rows[name])), dict(Counter((r.partition, r.state) for r in found)))
            for name, found in records.items()
        }


def _fate(order, customers):
    return "deleted" if order[1] == "9" else "accepted" if order[3] in customers else "held"


def _crown(records, rank, fate=lambda cells: "accepted"):
    """Give each sound record its state, the best of its key first."""
    sound, decided = [record for record in records if not record.state], set()
    for record in sorted(sound, key=rank, reverse=True):
        key = record.cells[0]
        if any(
            other.cells[0] == key and rank(other) == rank(record) and other.cells != record.cells for other in sound
        ):
            record.state = "quarantined"
        elif key in decided:
            record.state = "superseded"
        else:
            record.state = fate(record.cells)
            decided |= set() if record.state == "held" else {key}

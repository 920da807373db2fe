"""From a dataset's deliveries and decisions to its Silver, its accounts and its blocks."""

from collections import Counter
from dataclasses import dataclass, field, replace

from medallion_lab_tests.promises.model.records import Cells, Record, Terms, UnspecifiedError, is_tied, states, verdict


@dataclass(eq=False)
class Delivery:
    file: str
    partition: str
    content: tuple
    """Whether it has every column, and its records' text."""
    is_copy: bool
    withdrawn: bool = False
    passed: bool = False
    prunable: bool = False
    """A prune has been free to take it."""
    set_aside: set = field(default_factory=set)
    """The text of each record that ever was."""


@dataclass
class Decision:
    partition: str
    text: Cells
    cells: dict | None
    """None discards."""


@dataclass
class Dataset:
    """One that comes by date. Each partition is judged anew each time: its last rows count only if it is blocked."""

    terms: Terms
    keyed: bool = True
    history: list = field(default_factory=list)
    decisions: dict = field(default_factory=dict)
    waivers: list = field(default_factory=list)
    parents: set = field(default_factory=set)
    loaded: dict = field(default_factory=dict)
    """By partition, the records that last passed the gate."""
    loaded_under: dict = field(default_factory=dict)
    loaded_from: dict = field(default_factory=dict)
    blocks: dict = field(default_factory=dict)
    """By partition, the rules that keep it out."""
    accounts: dict = field(default_factory=dict)
    """By partition, the count of each state."""

    def deliver(self, file, partition, content):
        same_name = [d for d in self.history if d.file == file]
        if same_name and same_name[-1].content == content:
            return "the same file"
        is_copy = any(d.content == content and d.file != file for d in self.live().get(partition, ()))
        self.history.append(Delivery(file, partition, content, is_copy))
        return "a copy" if is_copy else "a redelivery" if same_name else "a new file"

    def withdraw(self, file):
        delivery = [d for d in self.history if d.file == file and not d.withdrawn][-1]
        delivery.withdrawn = True
        if delivery.prunable or any(d.prunable for live in self.live().values() for d in live):
            raise UnspecifiedError("a withdrawal that needs a delivery which may be gone")

    def prune(self):
        """It never takes a live delivery, nor the one that would return if that were withdrawn."""
        live = [delivery for deliveries in self.live().values() for delivery in deliveries]
        stepped_back = replace(self, history=[delivery for delivery in self.history if delivery not in live])
        kept = {*live, *(delivery for deliveries in stepped_back.live().values() for delivery in deliveries)}
        for delivery in set(self.history) - kept - self._needed():
            delivery.prunable = True

    def waive(self, partition, rule):
        self.waivers.append((partition, rule, self._content(partition)))

    def live(self):
        """The deliveries that count, by partition, in order."""
        last = {d.file: d for d in self.history if not d.withdrawn}
        current = [d for d in last.values() if not d.is_copy]
        return {p: [d for d in current if d.partition == p] for p in sorted({d.partition for d in current})}

    def fixable(self):
        return sorted({(p, text) for p, live in self.live().items() for d in live for text in d.set_aside})

    def settle(self, parents):
        self.parents, self.blocks, judged, live = parents, {}, {}, self.live()
        self._forget(live)
        for partition, deliveries in live.items():
            records = self._read(deliveries)
            judged[partition] = self._trial(partition, records)
            failed = self._failures(deliveries, judged[partition]) - self._waived(partition)
            if not all(delivery.content[0] for delivery in deliveries):
                failed, judged[partition] = {"columns_present"}, dict.fromkeys(records, "blocked")
            if failed:
                self.blocks[partition] = failed
            else:
                self._load(partition, deliveries, records)
        if any(self.loaded_under[p] != self.terms.between_records for p in self.loaded):
            raise UnspecifiedError("which contract relates the last rows of a blocked partition to the others")
        self._account(judged)

    def states(self):
        return self._states(self.loaded)

    def rows(self):
        return sorted(record.cells for record, state in self.states().items() if state == "accepted")

    def keys(self):
        """Those that a child may refer to."""
        return {record.cells.id for record, state in self.states().items() if state in ("accepted", "deleted")}

    def keeps_withdrawn_rows(self):
        return any(delivery.withdrawn for partition in self.loaded for delivery in self.loaded_from[partition])

    def over_the_limit(self):
        """The loaded partitions that keep a candidate from being certified, each with how many it has set aside."""
        return {
            (partition, aside)
            for partition, counts in self.accounts.items()
            if partition not in self.blocks and "block_above" not in self._waived(partition)
            if self._exceeds(aside := counts["quarantined"] + counts["held"], counts.total())
        }

    def _needed(self):
        return set()

    def _forget(self, live):
        self.loaded = {partition: records for partition, records in self.loaded.items() if partition in live}

    def _load(self, partition, deliveries, records):
        self.loaded[partition], self.loaded_under[partition] = records, self.terms.between_records
        self.loaded_from[partition] = deliveries

    def _read(self, deliveries):
        return [self._record(d.partition, text) for d in deliveries for text in d.content[1]]

    def _record(self, partition, text):
        cells, discarded = text, False
        for decision in self.decisions.values():
            if decision.text == text and self._reaches(decision, partition):
                cells, discarded = cells._replace(**decision.cells or {}), decision.cells is None
        return Record(partition, text, cells, "discarded" if discarded else verdict(cells, self.terms))

    def _reaches(self, decision, partition):
        return decision.partition == partition

    def _states(self, loaded):
        records = [record for records in loaded.values() for record in records]
        return states(records, self.terms, self.parents, keyed=self.keyed)

    def _trial(self, partition, records):
        found = self._states(self.loaded | {partition: records})
        return {record: found[record] for record in records}

    def _failures(self, deliveries, judged):
        earlier = [r for p, r in sorted(self.loaded.items()) if p < deliveries[0].partition and p not in self.blocks]
        failures = {
            "allowed": any(record.verdict == "forbidden" for record in judged),
            "block_above": self._exceeds(list(judged.values()).count("quarantined"), len(judged)),
            "steady": self.terms.steady and earlier and 2 * _volume(judged) < _volume(earlier[-1]),
            "delivery_not_empty": not self.terms.allow_empty and not all(d.content[1] for d in deliveries),
            "file_not_resent": not self.keyed and any(map(self._is_resent, deliveries)),
        }
        return {rule for rule, fails in failures.items() if fails}

    def _is_resent(self, delivery):
        live = self.live()
        before = (d for d in self.history[: self.history.index(delivery)] if d in live.get(d.partition, ()))
        same = (d for d in before if d.content == delivery.content and d.partition != delivery.partition)
        return delivery.content[1] and any(same)

    def _exceeds(self, part, whole):
        return 100 * part > self.terms.limit * whole

    def _content(self, partition):
        return sorted(delivery.content for delivery in self.live()[partition])

    def _waived(self, partition):
        return {rule for p, rule, content in self.waivers if p == partition and content == self._content(partition)}

    def _account(self, judged):
        self.accounts, final = {}, self.states()
        for partition, deliveries in self.live().items():
            if partition in self.blocks:
                found = {r: s if s in ("quarantined", "discarded") else "blocked" for r, s in judged[partition].items()}
            else:
                found = {record: final[record] for record in self.loaded[partition]}
            self.accounts[partition] = Counter(found.values())
            aside = {record.text for record, state in found.items() if state in ("quarantined", "held")}
            for delivery in deliveries:
                delivery.set_aside |= aside & set(delivery.content[1])


@dataclass
class Snapshots(Dataset):
    """One that sends its whole content each time. Only the last snapshot that passed is loaded."""

    dated: bool = False
    in_force: Delivery | None = None
    past: dict = field(default_factory=dict)
    """The records of each snapshot that passed before it, oldest first."""
    buried: set = field(default_factory=set)
    """The deleted keys that a prunable snapshot was the last to have."""

    def live(self):
        newest = max((delivery.partition for delivery in self._passed()), default="")
        return {partition: live for partition, live in super().live().items() if partition >= newest}

    def settle(self, parents):
        super().settle(parents)
        self._recall()
        if self.in_force and self.in_force.withdrawn:
            raise UnspecifiedError("the last rows of a blocked snapshot that takes the place of a withdrawn one")
        whole = replace(self, past={delivery: rows for delivery, rows in self.past.items() if not delivery.prunable})
        if (whole.rows(), whole.keys() | self.buried) != (self.rows(), self.keys()):
            raise UnspecifiedError("a change that bears on a snapshot which may be gone")

    def prune(self):
        whole = {delivery for delivery in self.past if not delivery.prunable}
        super().prune()
        self.buried |= {
            key for key, (delivery, _) in self._last_sound().items() if delivery in whole and delivery.prunable
        }

    def rows(self):
        """A key whose record is set aside keeps its row from an earlier snapshot."""
        mentioned = {record.cells.id for records in self.loaded.values() for record in records}
        return sorted(cells for key, (_, cells) in self._last_sound().items() if key in mentioned)

    def keys(self):
        return set(self._last_sound())

    def _passed(self):
        """Oldest first. A redelivery corrects a dated snapshot, whereas each undated one was the truth in its time."""
        passed = [delivery for delivery in self.history if delivery.passed and not delivery.withdrawn]
        return sorted({d.file: d for d in passed}.values() if self.dated else passed, key=lambda d: d.partition)

    def _recall(self):
        self.past = {delivery: self._read([delivery]) for delivery in self._passed() if delivery is not self.in_force}

    def _last_sound(self):
        """By key, the last snapshot with a sound record, and its cells."""
        return {
            record.cells.id: (delivery, record.cells)
            for delivery, records in (*self.past.items(), *((self.in_force, own) for own in self.loaded.values()))
            for record in records
            if record.is_sound and not is_tied(record, records, self.terms)
        }

    def _needed(self):
        """Those with a row that is still in Silver."""
        rows = self.rows()
        return {self.in_force, *(delivery for delivery, cells in self._last_sound().values() if cells in rows)}

    def _forget(self, live):
        if not live:
            self.loaded, self.in_force = {}, None

    def _load(self, partition, deliveries, records):
        (self.in_force,) = deliveries
        self.in_force.passed, self.loaded, self.blocks = True, {}, {}
        super()._load(partition, deliveries, records)
        self._recall()

    def _reaches(self, decision, partition):
        return True

    def _failures(self, deliveries, judged):
        before = {cells.id for cells in self.rows()}
        deleted = before - {record.cells.id for record in judged}
        too_many = not deliveries[0].passed and self._exceeds(len(deleted), len(before))
        return super()._failures(deliveries, judged) | ({"block_above"} if too_many else set())


def _volume(records):
    return sum(record.verdict not in ("discarded", "untyped") for record in records)

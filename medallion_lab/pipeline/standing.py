"""Which of a dataset's deliveries count, given all that were ever made."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from medallion_lab.contract.model import Dataset
from medallion_lab.warehouse.deliveries import Delivery


def current(history: Iterable[Delivery]) -> list[Delivery]:
    return [delivery for delivery in last_by_name(history) if not delivery.pruned]


def last_by_name(history: Iterable[Delivery]) -> list[Delivery]:
    """Under each name, the last delivery that was not withdrawn; but a copy stands for nothing."""
    last = {(delivery.source, delivery.file): delivery for delivery in history if not delivery.withdrawn}
    return sorted((delivery for delivery in last.values() if not delivery.is_copy), key=lambda delivery: delivery.id)


class Standing:
    def __init__(self, dataset: Dataset, history: Sequence[Delivery]) -> None:
        self.history = history
        self.snapshots = {name for name, source in dataset.sources.items() if source.snapshot}
        known = [delivery for delivery in history if delivery.source in dataset.sources]
        self.current = current(known)
        # A snapshot replaces its predecessor, and those of earlier dates, only once it has passed the gate.
        passed = [d for d in known if d.source in self.snapshots and (d.admitted or d.is_copy)]
        in_force = {delivery.id: delivery for delivery in last_by_name(passed)}
        self.newest: dict[str, str] = defaultdict(str)
        """The partition of each source's snapshot in force."""
        for delivery in in_force.values():
            self.newest[delivery.source] = max(self.newest[delivery.source], delivery.partition)
        self.live: dict[str, list[Delivery]] = {}
        for delivery in self.current:
            if delivery.partition >= self.newest[delivery.source]:
                self.live.setdefault(delivery.partition, []).append(delivery)
        # A redelivery corrects a dated file, whereas each undated one was the truth in its time.
        kept = [delivery for delivery in passed if dataset.key and delivery.admitted and not delivery.withdrawn]
        self.corrected = [d.id for d in kept if dataset.sources[d.source].dated and d.id not in in_force]
        self.remembered = {d.id for d in kept if not d.pruned or d.has_tombstones}.difference(self.corrected)
        """The snapshots whose rows stay when a later one replaces them: deleted keys still have children."""

    @property
    def live_ids(self) -> list[int]:
        return [delivery.id for deliveries in self.live.values() for delivery in deliveries]

    @property
    def missed(self) -> list[Delivery]:
        """Those that would be live, had they not been pruned."""
        return [d for d in last_by_name(self.history) if d.pruned and d.partition >= self.newest[d.source]]

    def related(self, partition: str) -> list[Delivery]:
        """The deliveries that a partition replaces or shares its fixes with: its own, and its snapshots' others."""
        sources = self.snapshots.intersection(delivery.source for delivery in self.live.get(partition, ()))
        return [delivery for delivery in self.history if delivery.partition == partition or delivery.source in sources]

    def resent(self, delivery: Delivery) -> Delivery | None:
        """An earlier delivery of the same bytes for another date."""
        if delivery.source in self.snapshots:
            return None
        same = (other for other in self.current if other.sha256 == delivery.sha256 and other.id < delivery.id)
        return next((other for other in same if other.partition != delivery.partition), None)

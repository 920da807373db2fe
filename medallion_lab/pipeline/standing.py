"""Which of a dataset's deliveries count, given all that were ever made."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from medallion_lab.contract.model import Dataset
from medallion_lab.warehouse.deliveries import Delivery


def current(history: Iterable[Delivery]) -> list[Delivery]:
    """Under each name, the last delivery that was not withdrawn; but a copy stands for nothing."""
    last = {(delivery.source, delivery.file): delivery for delivery in history if not delivery.withdrawn}
    return sorted((delivery for delivery in last.values() if not delivery.is_copy), key=lambda delivery: delivery.id)


class Standing:
    def __init__(self, dataset: Dataset, history: Sequence[Delivery]) -> None:
        self.history = history
        self.snapshots = {name for name, source in dataset.sources.items() if source.snapshot}
        known = [delivery for delivery in history if delivery.source in dataset.sources]
        self.current = current(known)
        # A dated snapshot replaces those of earlier dates once it has passed the gate.
        newest: dict[str, str] = defaultdict(str)
        for delivery in self.current:
            if delivery.admitted and delivery.source in self.snapshots:
                newest[delivery.source] = max(newest[delivery.source], delivery.partition)
        self.live: dict[str, list[Delivery]] = {}
        for delivery in self.current:
            if delivery.partition >= newest[delivery.source]:
                self.live.setdefault(delivery.partition, []).append(delivery)
        # A redelivery corrects a dated file, whereas each undated one was the truth in its time.
        standing = {delivery.id for delivery in self.current}
        self.remembered = {
            delivery.id
            for delivery in known
            if dataset.key and delivery.source in self.snapshots and delivery.admitted and not delivery.withdrawn
            if delivery.id in standing or not dataset.sources[delivery.source].dated
        }
        """The snapshots whose rows stay when a later one replaces them: deleted keys still have children."""

    @property
    def live_ids(self) -> list[int]:
        return [delivery.id for deliveries in self.live.values() for delivery in deliveries]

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

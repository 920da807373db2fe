"""Keep the intake ahead of the gate, but not too far."""

import threading
from collections.abc import Callable, Iterator


class Pace:
    """The deliveries themselves queue in the ledger. This says only how far they are complete."""

    def __init__(self, limit: int | None) -> None:
        """Without a limit, nobody is refining."""
        self.limit = limit
        self.stopped = threading.Event()
        self._changed = threading.Condition()
        self._backlog: list[tuple[str, str]] = []
        self._has_paused = False

    def make_room(self, on_first_pause: Callable[[], None]) -> bool:
        """Wait while the backlog is full. False if the run is ending."""
        with self._changed:
            while self.limit and len(self._backlog) >= self.limit and not self.stopped.is_set():
                if not self._has_paused:
                    self._has_paused = True
                    on_first_pause()
                self._changed.wait()
        return not self.stopped.is_set()

    def taken(self, dataset: str, partition: str) -> None:
        with self._changed:
            self._backlog.append((dataset, partition))
            self._changed.notify_all()

    def horizons(self) -> Iterator[tuple[str, str]]:
        """Each time, the dataset and the partition up to which all is in. It ends when the intake does."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self.stopped.is_set() or (self.limit and self._backlog))
                if self.stopped.is_set():
                    return
                # Half at a time, so that the intake works while the other half is refined.
                count = min(len(self._backlog), max(1, (self.limit or 0) // 2))
                horizon = self._backlog[count - 1]
            yield horizon
            with self._changed:
                del self._backlog[:count]
                self._changed.notify_all()

    def stop(self) -> None:
        with self._changed:
            self.stopped.set()
            self._changed.notify_all()

"""One source during one intake: what it has that is new, and how often it has failed."""

import threading
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial

from medallion_lab.contract.model import Dataset
from medallion_lab.contract.rules import Builtin
from medallion_lab.contract.sources import Source
from medallion_lab.gate.verdict import Verdict
from medallion_lab.pipeline.bronze import deliver, unseen
from medallion_lab.pipeline.extracts import extracted
from medallion_lab.pipeline.run import Run
from medallion_lab.sources.arrival import Arrival
from medallion_lab.sources.failures import SourceError
from medallion_lab.sources.files import Files
from medallion_lab.warehouse import deliveries
from medallion_lab.warehouse.deliveries import Delivery
from medallion_lab.wording import counted

LONGEST_PAUSE = 300


class Feed:
    def __init__(self, run: Run, dataset: Dataset, source: Source, quiet_for: float, stop: threading.Event) -> None:
        self.run, self.dataset, self.source, self.quiet_for, self.stop = run, dataset, source, quiet_for, stop
        self.names = run.product.name, dataset.name, source.name
        self.failure: SourceError | None = None
        self.pending: list[Arrival] = []
        self._history: Sequence[Delivery] = ()
        self._newest: datetime | None = None
        self._retries = 0

    def look(self) -> None:
        """List the files to take. A database has only its one extract, which is taken here and now."""
        self._attempt(self._list if self.source.spec.files else self._extract)

    def take(self, partition: str) -> None:
        self._attempt(partial(self._take, partition), before_retry=self._list)

    def conclude(self) -> None:
        db, error = self.run.db, str(self.failure) if self.failure else None
        failure_class = self.failure.failure_class if self.failure else None
        with db.transaction():
            if self.source.spec.files and not self.failure:
                deliveries.record_reach(db, *self.names, self._newest, None)
            deliveries.record_attempt(db, *self.names, retries=self._retries, failure_class=failure_class, error=error)
            verdict = Verdict.unless(self.dataset.rules[Builtin.AVAILABLE], error)
            self.run.record("bronze", self.dataset.name, None, [verdict])

    def _attempt(self, work: Callable[[], None], before_retry: Callable[[], None] | None = None) -> None:
        retry, label, attempt = self.source.spec.retry, self.dataset.label(self.source.name), 0
        while not self.failure and not self.stop.is_set():
            attempt += 1
            try:
                if attempt > 1 and before_retry:
                    before_retry()
                return work()
            except SourceError as error:
                if error.failure_class != "transient" or attempt == retry.attempts:
                    words = f"{label} stopped after {counted(attempt, 'attempt')}: {error}"
                    self.failure, self.pending = SourceError(error.failure_class, words), []
                    break
                self._retries += 1
                pause = min(retry.wait.total_seconds() * 2 ** (attempt - 1), LONGEST_PAUSE)
                words = f"{label}: attempt {attempt} of {retry.attempts} failed ({error}); trying again in {pause:g} s"
                details = {"failure_class": "transient"}
                self.run.note("retry", words, level="warning", dataset=self.dataset.name, details=details)
                self.stop.wait(pause)
        return None

    def _recall(self) -> None:
        everything = deliveries.of_dataset(self.run.db, *self.names[:2])
        self._history = [delivery for delivery in everything if delivery.source == self.source.name]

    def _list(self) -> None:
        self._recall()
        arrivals = Files(self.source, self.run.product.folder).arrivals()
        if not arrivals and not self._history:
            words = f"{self.dataset.label(self.source.name)}: no file matches {self.source.where}"
            self.run.note("source", words, dataset=self.dataset.name)
        whole = [a for a in arrivals if not self.quiet_for or a.signature is None or a.quiet_for >= self.quiet_for]
        self._newest = max((arrival.source_time for arrival in whole), default=None)
        self.pending = unseen(whole, self._history)
        known = {delivery.file for delivery in self._history}
        if waiting := {arrival.file: arrival.partition for arrival in self.pending if arrival.file not in known}:
            deliveries.record_pending(self.run.db, *self.names, waiting)

    def _take(self, partition: str) -> None:
        if arrivals := [arrival for arrival in self.pending if arrival.partition == partition]:
            deliver(self.run, self.dataset, self.source, arrivals, self._history)
            self.pending = [arrival for arrival in self.pending if arrival.partition != partition]

    def _extract(self) -> None:
        run, started = self.run, datetime.now(UTC)
        self._recall()
        state = deliveries.states_by_source(run.db, *self.names[:2]).get(self.source.name)
        stored, keyed = state and state.cursor, bool(self.dataset.key)
        extract = extracted(self.source, run.product.folder, stored, self._history, run.listener, keyed=keyed)
        # The cursor moves together with its delivery, or not at all.
        with extract as (arrivals, cursor), run.db.transaction():
            deliver(run, self.dataset, self.source, arrivals, self._history)
            deliveries.record_reach(run.db, *self.names, started, cursor)

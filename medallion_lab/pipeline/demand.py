"""Why a product needs a run just now. A quality block is no reason: running again would not lift it."""

from collections.abc import Iterator
from datetime import UTC, datetime

from medallion_lab.contract.model import Dataset, Product
from medallion_lab.contract.sources import Source
from medallion_lab.pipeline.admission import is_admitted
from medallion_lab.pipeline.findings import late_sources
from medallion_lab.pipeline.freshness import needs_build
from medallion_lab.pipeline.timetable import is_pull_due
from medallion_lab.sources.failures import SourceError
from medallion_lab.sources.files import Files, is_watched
from medallion_lab.warehouse import deliveries, incidents, journal
from medallion_lab.warehouse.db import Db, Row
from medallion_lab.warehouse.reports import report

QUIET_FOR = 12
"""A file that has not changed for this many seconds is taken to be whole."""
LASTING = ("data", "contract")


def reasons_to_run(db: Db, product: Product) -> list[str]:
    states = {(state.dataset, state.name): state for state in deliveries.source_states(db, product.name)}
    reasons = [
        reason
        for dataset in product.datasets.values()
        for source in dataset.sources.values()
        for reason in _at_source(db, product, dataset, source, states.get((dataset.name, source.name)))
    ]
    known = {(incident.layer, incident.dataset, incident.rule) for incident in incidents.open_ones(db, product.name)}
    reasons += [finding.observed for finding in late_sources(db, product) if finding.key not in known]
    last = journal.last_attempt(db, product.name)
    if last is None:
        return reasons
    if not is_admitted(db, product) or last.contract != product.fingerprint:
        return [*reasons, f"the product file has changed to {product.fingerprint}"]
    if last.status in ("crashed", "failure"):
        return reasons if last.failure_class in LASTING else [*reasons, "the last run did not finish"]
    if report(db, "backlog", product.name):
        reasons.append("Bronze has deliveries to judge")
    if needs_build(db, product):
        reasons.append("Gold is out of date")
    return reasons


def _at_source(db: Db, product: Product, dataset: Dataset, source: Source, state: Row) -> Iterator[str]:
    if not is_watched(source):
        if is_pull_due(source, state, datetime.now(UTC)):
            yield f"it is time to pull {dataset.label(source.name)}"
        return
    stopped = state is not None and state.error is not None
    try:
        arrivals = Files(source, product.folder).arrivals()
    except SourceError as error:
        if not stopped:
            yield str(error)
        return
    history = deliveries.of_dataset(db, product.name, dataset.name)
    seen = {delivery.file: delivery.signature for delivery in history if delivery.source == source.name}
    new = [arrival for arrival in arrivals if seen.get(arrival.file) != arrival.signature]
    if stopped and not new:
        yield f"{dataset.label(source.name)} answers again"
    # A file that could not be read is tried again once something about it has changed, such as its permissions.
    given_up = stopped and state.failure_class in LASTING
    since_attempt = (datetime.now(UTC) - state.attempted_at).total_seconds() if given_up else 0
    for arrival in new:
        if arrival.quiet_for >= QUIET_FOR and not (given_up and arrival.quiet_for >= since_attempt):
            yield f"{arrival.file} is new, as of {arrival.source_time:%H:%M:%S.%f}"

"""A product's open incidents as alerts see them: what kind each is, and whether another explains it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import datetime

from medallion_lab.contract.rules import Builtin
from medallion_lab.observe.lineage import Outline, impact
from medallion_lab.warehouse.db import Db, Row
from medallion_lab.warehouse.incidents import RUN_SUCCEEDS, of_failed_run
from medallion_lab.warehouse.metrics import read

REFERENCE = re.compile(r"(?P<column>.+) is in (?P<parent>\w+)\.(?P<parent_column>.+)")
MOST_COMPARED = 50_000
ON_A_WHOLE_PARTITION = ("change", "metric", "query")


@dataclass(frozen=True)
class Incident:
    layer: str
    dataset: str
    rule: str
    severity: str
    action: str
    owner: str
    expected: str
    observed: str
    next_step: str
    run_id: str
    opened_at: datetime
    cleared_at: datetime | None = None
    partitions: tuple[str, ...] = ()
    failed_rows: int = 0
    rule_kind: str | None = None

    @property
    def kind(self) -> str:
        if self.layer == "bronze":
            return "source"
        if self.layer == "pipeline" and self.rule == RUN_SUCCEEDS:
            return "run"
        if self.action == "block":
            return "rejected" if self.layer == "gold" else "blocked"
        if self.action == "observe":
            return "observed"
        return "held" if self.rule_kind == "references" else "quarantined"


def open_incidents(db: Db, product: str, outline: Outline) -> list[Incident]:
    """A crashed run is among them, under the name that the next run would give it."""
    names = [field.name for field in fields(Incident)]
    found = [Incident(**{name: getattr(row, name) for name in names}) for row in read(db, "incidents", product)]
    if all(incident.kind != "run" for incident in found):
        found += [_failed(run, product, outline) for run in read(db, "last_ended", product) if run.status != "success"]
    return found


def _failed(run: Row, product: str, outline: Outline) -> Incident:
    return Incident(**of_failed_run(run, product, outline["owner"]), run_id=run.id, opened_at=run.ended_at)


@dataclass(frozen=True)
class Causes:
    """In doubt an incident has no cause, so that its alert is sent."""

    db: Db
    product: str
    outline: Outline
    incidents: list[Incident]

    def of(self, incident: Incident) -> Incident | None:
        # A cause that is mended no longer explains what still fails.
        others = [o for o in self.incidents if o is not incident and (incident.cleared_at or not o.cleared_at)]
        return next((cause for find in (self._here, self._upstream) for cause in find(incident, others)), None)

    def _here(self, incident: Incident, others: list[Incident]) -> Iterator[Incident]:
        """Blocks of the same dataset, if the incident is about no partition but theirs."""
        if incident.layer == "silver" and (incident.kind != "blocked" or incident.rule == Builtin.BLOCK_ABOVE):
            blocks = [o for o in others if o.kind == "blocked" and o.dataset == incident.dataset]
            covered = {partition for block in blocks for partition in block.partitions}
            if covered.issuperset(incident.partitions):
                yield from (block for block in blocks if set(block.partitions).intersection(incident.partitions))

    def _upstream(self, incident: Incident, others: list[Incident]) -> Iterator[Incident]:
        """Data that did not arrive, or was kept out. What failed before that has another cause."""
        earlier = [o for o in others if o.kind in ("source", "blocked") and o.opened_at <= incident.opened_at]
        if incident.layer == "gold":
            yield from (o for o in earlier if incident.dataset in impact(self.outline, o.dataset).gold)
        elif incident.rule_kind in ON_A_WHOLE_PARTITION:
            yield from (o for o in earlier if o.kind == "source" and o.dataset == incident.dataset)
        elif incident.rule_kind == "references" and (link := REFERENCE.fullmatch(incident.expected)):
            yield from (o for o in earlier if o.dataset == link["parent"])
            # Held records never explain those of their own dataset: two rules would silence each other.
            kinds = ("quarantined",) if link["parent"] == incident.dataset else ("quarantined", "held")
            aside = [o for o in others if o.kind in kinds and o.dataset == link["parent"]]
            if aside and incident.kind == "held" and self._waits_for_parents(incident, link):
                yield from aside

    def _waits_for_parents(self, incident: Incident, link: re.Match[str]) -> bool:
        parts = {"dataset": incident.dataset, "rule": incident.rule, "most": MOST_COMPARED, **link.groupdict()}
        return bool(read(self.db, "waits_for_parents", self.product, **parts)[0][0])

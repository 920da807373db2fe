"""Open an incident for each rule that fails and alerts, and close it when the matter has ended."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from medallion_lab.pipeline.findings import Finding, findings
from medallion_lab.pipeline.freshness import is_served
from medallion_lab.pipeline.run import Run
from medallion_lab.warehouse import incidents, journal, subscriptions
from medallion_lab.wording import counted

FAILURES_TO_ALERT = 3


def reconcile(run: Run, *, given_up: bool = False) -> None:
    """With `given_up`, what no longer fails was given up by a decision, and so awaits no publication."""
    db, product = run.db, run.product
    by_rule = defaultdict(list)
    for finding in (*findings(db, product), *_failed_run(run), *_unserved(run)):
        if finding.alerts:
            by_rule[finding.key].append(finding)
    served = is_served(db, product)
    with db.transaction():
        for incident in incidents.open_ones(db, product.name):
            if group := by_rule.pop((incident.layer, incident.dataset, incident.rule), None):
                incidents.refresh(db, incident.id, run.id, _summary(group))
                continue
            if given_up and not incident.cleared_at:
                resolution = "given up by a decision"
            elif incident.action == "observe" or incident.layer == "pipeline":
                resolution = "the rule passes again"
            elif served:
                resolution = "the data is published"
            else:
                if not incident.cleared_at:
                    incidents.clear(db, incident.id)
                continue
            incidents.close(db, incident.id, resolution)
            message = f"Incident {incident.id} ({incident.dataset}, {incident.rule}) is closed: {resolution}"
            run.note("incident", message, dataset=incident.dataset, details={"incident": incident.id})
        for (_, dataset, rule), group in by_rule.items():
            number = incidents.add(db, product.name, run.id, _summary(group))
            message = f"Incident {number} ({dataset}, {rule}) is open, for {group[0].owner}"
            run.note("incident", message, level="warning", dataset=dataset, details={"incident": number})


def _failed_run(run: Run) -> list[Finding]:
    last = journal.last_run(run.db, run.product.name)
    if not last or last.status == "success":
        return []
    return [Finding(partition=None, **incidents.of_failed_run(last, run.product.name, run.product.spec.owner))]


def _unserved(run: Run) -> Iterator[Finding]:
    for name, state in subscriptions.behind(run.db, run.product.name).items():
        if state.failures >= FAILURES_TO_ALERT and (spec := run.product.spec.subscribers.get(name)):
            policy = "warning", "observe", spec.owner or run.product.spec.owner, f"{name} gets each release"
            observed = f"{name} is {counted(state.moves, 'release')} behind: {state.error}"
            step = "Mend the subscriber, then:  medallion notify"
            yield Finding("pipeline", run.product.name, None, f"subscriber_{name}", *policy, observed, step)


def _summary(group: Sequence[Finding]) -> dict[str, object]:
    first, rest = group[0], len(group) - 1
    observed = f"{first.partition}: {first.observed}" if first.partition else first.observed
    return {
        **asdict(first),
        "observed": observed + (f" (and {counted(rest, 'other')})" if rest else ""),
        "partitions": [finding.partition for finding in group if finding.partition],
        "failed_rows": sum(finding.failed_rows for finding in group),
    }

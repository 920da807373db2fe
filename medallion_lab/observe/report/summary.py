"""The verdict, for a reader who has never heard of the pipeline."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from medallion_lab.observe.lineage import Lineage, Node
from medallion_lab.observe.report.case import Case
from medallion_lab.wording import counted, listed, share_of


@dataclass(frozen=True)
class Summary:
    tone: str
    label: str
    headline: str
    sentences: list[str]


def summarise(case: Case) -> Summary:
    candidate, name = case.candidate, case.name.capitalize()
    kept = f"Consumers kept version {case.base.version}." if case.base else "Nothing had been published before it."
    if candidate.status == "published":
        return _published(case)
    if candidate.status == "rejected":
        sentences = [f"Its figures failed certification, so nobody was shown them. {kept}", *_waiting(case)]
        return Summary("bad", "Not published", f"{name} was rejected and not published.", sentences)
    why = {
        "unchanged": f"Its data was that of version {case.twin and case.twin.version}, so it needed no new version.",
        "waiting": f"It passed certification, but a rollback had pinned the served version. {kept}",
        "stale": f"Newer data or rules overtook it. {kept}",
        "candidate": f"It was built, and has yet to be certified. {kept}",
    }[candidate.status]
    return Summary("plain", "Not published", f"{name} was not published.", [why])


def _published(case: Case) -> Summary:
    candidate, name = case.candidate, case.name.capitalize()
    caveats, news = _caveats(case), _restatements(case)
    if candidate.objections:
        approval = f"It failed certification, and {candidate.decided_by} approved it: “{candidate.reason}”"
        return Summary(
            "warn", "Published by approval", f"{name} was published by approval.", [approval, *caveats, *news]
        )
    judged = sum(ruling.outcome != "not judged" for ruling in case.rulings)
    failed = sum(ruling.is_concern for ruling in case.rulings)
    if not caveats and not failed:
        clean = f"{counted(judged, 'rule')} checked it and raised no concern. No record was waiting for a correction."
        return Summary("good", "Certified", f"{name} was certified and published.", [clean, *news])
    passed = f"No rule stood in its way, but {failed:,} of {counted(judged, 'rule')} raised a concern:"
    headline = f"{name} was certified and published, with exceptions."
    return Summary("warn", "Certified with exceptions", headline, [*caveats, *news, *([passed] if failed else [])])


def _caveats(case: Case) -> list[str]:
    caveats, received = [], case.total("received")
    if aside := case.total("quarantined", "held"):
        caveats.append(f"The figures leave out {share_of(aside, received, 'record')}, set aside until corrected.")
    if stale := case.total("stale"):
        caveats.append(f"For {counted(stale, 'row')}, an older version stands in for one that is set aside.")
    if lifted := [f"{r.table}.{r.rule}" for r in case.rulings if r.outcome == "waived"]:
        caveats.append(f"A decision waived {listed(lifted)}.")
    return caveats


def _restatements(case: Case) -> list[str]:
    changed = [name for name, table in case.tables.items() if table["slice"] and table["restated"] + table["removed"]]
    return [f"It changes figures that were already published, in {listed(changed)}."] if changed else []


def _waiting(case: Case) -> list[str]:
    """An objection to any table holds back them all."""
    reached = Lineage(case.outline).downstream(*(Node("gold", name) for name in case.tables))
    readers = [node.name for node in reached if node.kind == "exposure"]
    return [f"The new data was held back from {listed(readers)}."] if readers else []


def today(case: Case) -> str:
    """The one sentence on the page that is about the present."""
    served = case.today["version"]
    if served is None:
        return "Nothing is published."
    seen = "this version" if served == case.candidate.version else f"version {served}"
    remark = {"pinned": ", to which a rollback has pinned them", "blocked": "; newer data is being held back"}
    return f"Consumers see {seen}{remark.get(case.today['publication'], '')}."


def decision_words(decision: Mapping[str, Any]) -> str:
    details = decision["details"]
    records = f"{counted(details.get('records', 0), 'record')} of {decision['dataset']}"
    overruled = listed(sorted(set(details.get("rules", ()))))
    return {
        "fix": f"Corrected {records}",
        "discard": f"Discarded {records}",
        "undo": f"Took back decision {decision['undoes']}",
        "withdraw": f"Withdrew {details.get('file')} from {decision['dataset']}",
        "waive": f"Waived {details.get('rule')} for {decision['dataset']} {decision['partition']}",
        "approve": f"Approved candidate {details.get('candidate')} despite {overruled}",
        "rollback": f"Rolled back from version {details.get('from')} to {details.get('to')}",
        "resume": "Resumed publication",
    }.get(str(decision["verb"]), str(decision["verb"]).capitalize())

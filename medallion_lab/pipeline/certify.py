"""Certification: read a candidate's stored evidence, and flip the pointer or say why not."""

from collections.abc import Sequence
from dataclasses import asdict

from medallion_lab.contract.rules import Builtin
from medallion_lab.errors import QualityError, UsageError
from medallion_lab.gate.verdict import Verdict
from medallion_lab.pipeline.findings import Finding, gold_failures, obstacles, unjudged
from medallion_lab.pipeline.freshness import fits_the_views, is_current, situation
from medallion_lab.pipeline.kept import unfit_to_publish
from medallion_lab.pipeline.outcome import served_words
from medallion_lab.pipeline.run import Run
from medallion_lab.warehouse import consumers, decisions, releases
from medallion_lab.warehouse.db import Row
from medallion_lab.warehouse.decisions import Signature
from medallion_lab.warehouse.views import ConsumerError
from medallion_lab.wording import counted

AUTOMATIC = "certification"


def certify(run: Run) -> None:
    db, product = run.db, run.product
    with run.turn():
        candidate = releases.latest_candidate(db, product.name)
        if not candidate or candidate.status != "candidate":
            return
        if not is_current(db, product, candidate):
            _decide(
                run, candidate, "stale", [], "Silver, the contract or the served version changed after it was built"
            )
            return
        pointer = releases.pointer(db, product.name)
        unchanged = pointer.candidate_id is not None and candidate.evidence["same_as"] == pointer.candidate_id
        objections = [finding for finding in gold_failures(candidate.evidence) if finding.blocks]
        objections += unjudged(product, candidate.evidence)
        objections += [] if unchanged else obstacles(db, product)
        if objections:
            _decide(run, candidate, "rejected", objections, " ".join(f.sentence for f in objections[:5]))
        elif unchanged and (pointer.pinned or fits_the_views(db, product, candidate)):
            _decide(run, candidate, "unchanged", [], "its data is that of the served version")
        elif pointer.pinned:
            _decide(run, candidate, "waiting", [], "a rollback has pinned the served version")
        else:
            _publish(run, candidate, Signature(AUTOMATIC, "every gate passed"))


def approve(run: Run, candidate_id: int | None, signature: Signature) -> None:
    db, product = run.db, run.product
    with run.turn():
        if final := [finding.sentence for finding in obstacles(db, product) if finding.final]:
            raise QualityError("\n".join([*final, "That cannot be approved."]))
        candidate = releases.latest_candidate(db, product.name)
        if candidate_id is not None and not releases.candidate(db, product.name, candidate_id):
            raise UsageError(f"There is no candidate {candidate_id}.\nLook:  medallion history")
        if candidate_id is not None and candidate_id != candidate.id:
            raise QualityError(
                f"Candidate {candidate_id} is out of date; the latest is {candidate.id}.\nLook:  medallion status"
            )
        if not candidate or candidate.status != "rejected":
            failure = QualityError if obstacles(db, product) else UsageError
            raise failure("There is no rejected candidate to approve.\nLook:  medallion status")
        if not is_current(db, product, candidate):
            raise QualityError(
                f"Things have changed since candidate {candidate.id} was rejected.\nFirst:  medallion run"
            )
        if final := [Finding(**objection).sentence for objection in candidate.objections if objection["final"]]:
            raise QualityError("\n".join([*final, "That cannot be approved."]))
        if unfit := list(unfit_to_publish(db, product)):
            raise QualityError("\n".join([*unfit, "That cannot be approved. End the block first:  medallion status"]))
        if releases.pointer(db, product.name).pinned:
            raise QualityError('A rollback has pinned the served version.\nFirst:  medallion resume --reason "…"')
        _publish(run, candidate, signature, approving=True)


def _publish(run: Run, candidate: Row, signature: Signature, *, approving: bool = False) -> None:
    db, product = run.db, run.product
    twin = releases.candidate(db, product.name, candidate.evidence["same_as"])

    def flip() -> None:
        releases.publish(db, product.name, twin or candidate)
        if approving:
            _record_approval(run, candidate, signature)
        status, state = "unchanged" if twin else "published", situation(db, product, [])
        version = releases.decide(db, candidate.id, status, candidate.objections, state, signature.by, signature.reason)
        for table in product.gold.values():
            run.record("gold", table.name, None, [Verdict.unless(table.rules[Builtin.COMPATIBLE], None)])
        details = {"version": version or twin.version, "candidate": candidate.id}
        restated = max(len(table["restated"]) if table["slice"] else 0 for table in candidate.tables.values())
        remark = f", restating {counted(restated, 'slice')}" if restated else ""
        run.note("published", f"Published version {details['version']}{remark}", details=details)
        if version == 1 and not consumers.grant_reader(db, product.name):
            run.note("access", consumers.what_to_ask(db, product.name), level="warning")

    try:
        db.patiently(flip, f"{product.name}'s published tables")
    except ConsumerError as error:
        _reject_for_consumers(run, candidate, error)


def _record_approval(run: Run, candidate: Row, signature: Signature) -> None:
    rules = [f"{objection['dataset']}.{objection['rule']}" for objection in candidate.objections]
    decisions.record(
        run.db, run.product.name, run.id, "approve", signature, {"candidate": candidate.id, "rules": rules}
    )
    for verdicts in candidate.evidence["verdicts"].values():
        for verdict in (v for v in verdicts if v["action"] == "block" and v["status"] == "failed"):
            verdict["approved"] = True
    releases.describe(run.db, candidate.id, candidate.tables, candidate.evidence)


def _reject_for_consumers(run: Run, candidate: Row, error: ConsumerError) -> None:
    name = error.view.partition(".")[2]
    # A table that has left the product has no rule of its own any more.
    table = run.product.gold.get(name) or next(iter(run.product.gold.values()))
    verdict = Verdict.unless(table.rules[Builtin.COMPATIBLE], str(error))
    candidate.evidence["verdicts"][table.name].append(verdict.evidence())
    objections = [finding for finding in gold_failures(candidate.evidence) if finding.blocks]
    with run.db.transaction():
        run.record("gold", table.name, None, [verdict])
        releases.describe(run.db, candidate.id, candidate.tables, candidate.evidence)
        _decide(run, candidate, "rejected", objections, f"{error}.")


def _decide(run: Run, candidate: Row, status: str, objections: Sequence[Finding], reason: str) -> None:
    db, product = run.db, run.product
    state = situation(db, product, obstacles(db, product))
    with db.transaction():
        releases.decide(db, candidate.id, status, [asdict(finding) for finding in objections], state, AUTOMATIC, reason)
        run.note(
            "certification",
            f"Candidate {candidate.id} is {status}"
            + ("" if objections else f": {reason}")
            + f". {served_words(db, product)}",
            level="error" if objections else "info",
            details={"candidate": candidate.id, "status": status},
        )

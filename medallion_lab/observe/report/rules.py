"""Each rule's standing for a candidate, in the words that the page uses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from medallion_lab.wording import HIDDEN, counted, share_of

Evidence = Mapping[str, Any]

# Each outcome's tone, the gravest first.
TONES = {
    "blocked": "bad",
    "could not run": "bad",
    "set aside": "warn",
    "approved": "warn",
    "waived": "warn",
    "warning": "warn",
    "noted": "plain",
    "passed": "good",
    "not judged": "plain",
}


@dataclass(frozen=True)
class Ruling:
    layer: str
    table: str
    rule: str
    severity: str
    owner: str
    expected: str
    outcome: str
    overall: str
    """The verdicts summed, where there are several partitions."""
    verdicts: Sequence[Evidence]

    @property
    def tone(self) -> str:
        return TONES[self.outcome]

    @property
    def gravity(self) -> int:
        return list(TONES).index(self.outcome)

    @property
    def failed(self) -> bool:
        return self.outcome not in ("passed", "not judged")

    @property
    def is_concern(self) -> bool:
        return self.failed and self.outcome != "noted"

    def workings(self, key: str) -> list[Evidence]:
        """The verdicts whose workings have `key`."""
        return [verdict for verdict in self.verdicts if key in verdict.get("workings", {})]

    def veiled(self) -> Self:
        return replace(self, verdicts=[{"partition": v.get("partition"), "observed": HIDDEN} for v in self.verdicts])


def gold_rulings(verdicts: Mapping[str, Sequence[Evidence]]) -> Iterator[Ruling]:
    for table, own in sorted(verdicts.items()):
        for verdict in own:
            outcome = {"passed": "passed", "skipped": "not judged", "error": "could not run"}.get(verdict["status"])
            outcome = outcome or ("approved" if verdict.get("approved") else _consequence(verdict))
            yield Ruling("gold", table, *_policy(verdict), outcome, "", [verdict])


def silver_rulings(rules: Sequence[Evidence]) -> Iterator[Ruling]:
    for rule in rules:
        if rule["blocks"]:
            outcome = "could not run" if rule["verdicts"][0]["status"] == "error" else "blocked"
        elif rule["failures"]:
            outcome = "waived" if rule["let_through"] else _consequence(rule)
        else:
            outcome = "passed" if rule["partitions"] else "not judged"
        yield Ruling("silver", rule["dataset"], *_policy(rule), outcome, _overall(rule), rule["verdicts"])


def _policy(rule: Evidence) -> tuple[str, str, str, str]:
    return rule["rule"], rule["severity"], rule["owner"], rule["expected"]


def _consequence(rule: Evidence) -> str:
    observed = "noted" if rule["severity"] == "info" else "warning"
    return {"block": "blocked", "isolate": "set aside"}.get(rule["action"], observed)


def _overall(rule: Evidence) -> str:
    if (rule["partitions"] or 0) < 2:
        return ""
    if not rule["failures"]:
        return f"Passed in all {counted(rule['partitions'], 'partition')}."
    records = f", on {share_of(rule['failed_rows'], rule['total_rows'], 'record')}" if rule["failed_rows"] else ""
    return f"Failed in {rule['failures']:,} of {counted(rule['partitions'], 'partition')}{records}."

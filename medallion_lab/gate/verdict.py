"""What one rule made of one partition or one Gold table."""

from dataclasses import dataclass, field
from typing import Any, Literal

from medallion_lab.contract.rules import Builtin, Rule
from medallion_lab.wording import one_line, share_of

Status = Literal["passed", "failed", "error", "skipped"]

SAMPLE_SIZE = 5
# With these, nobody knows what the data is, so nobody can vouch for it.
BEYOND_DECISION = (Builtin.READABLE, Builtin.COLUMNS, Builtin.COMPATIBLE)


@dataclass(frozen=True)
class Verdict:
    rule: Rule
    status: Status
    observed: str
    failed_rows: int = 0
    total_rows: int = 0
    sample: list[dict[str, Any]] = field(default_factory=list)
    whole: bool = True
    """The failure is that of the whole partition or table: it has no row to isolate."""
    workings: dict[str, Any] = field(default_factory=dict)
    """How it was reached, for the report: a `change` rule's figures, or Great Expectations' results."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "observed", one_line(self.observed))  # It may quote a cell or a header.

    @classmethod
    def on_rows(cls, rule: Rule, failed: int, total: int, sample: list[dict[str, Any]]) -> "Verdict":
        observed = f"{share_of(failed, total, 'record')} fail{'s' if failed == 1 else ''}"
        return cls(rule, "failed" if failed else "passed", observed, failed, total, sample, whole=False)

    @classmethod
    def unless(cls, rule: Rule, problem: str | None, total: int = 0) -> "Verdict":
        return cls(rule, "failed" if problem else "passed", problem or "as expected", total_rows=total)

    @classmethod
    def raised(cls, rule: Rule, message: str, total: int = 0) -> "Verdict":
        return cls(rule, "error", f"the rule raised: {message}", total_rows=total)

    @property
    def blocks(self) -> bool:
        if self.status == "failed":
            return self.rule.action == "block" or (self.whole and not self.rule.observes)
        return self.status == "error"

    @property
    def final(self) -> bool:
        """Whether neither a waiver nor an approval can lift it."""
        return self.status == "error" or self.rule.name in BEYOND_DECISION

    def evidence(self) -> dict[str, Any]:
        """The verdict as the ledger keeps it."""
        return {
            "rule": self.rule.name,
            "severity": self.rule.severity,
            "action": "block" if self.blocks else self.rule.action,
            "owner": self.rule.owner,
            "status": self.status,
            "expected": self.rule.expected,
            "observed": self.observed,
            "failed_rows": self.failed_rows,
            "total_rows": self.total_rows,
            "sample": self.sample,
            "final": self.final,
            **({"workings": self.workings} if self.workings else {}),
        }

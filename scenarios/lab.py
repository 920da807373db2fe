"""All that a scenario can do: write source files, act as an operator, and check what the ledger says."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from medallion_lab.contract.rules import Builtin
from medallion_lab.defs import forms
from medallion_lab.defs.operator import Operator
from medallion_lab.errors import MedallionError
from medallion_lab.pipeline.freshness import needs_build
from medallion_lab.pipeline.run import Listener
from medallion_lab.wording import listed
from medallion_scenarios import generator
from medallion_scenarios.generator import SOUND, Faults
from medallion_scenarios.readings import Readings

STATUSES = ("technical", "quality", "publication")
PUBLISHED, STOPPED, HELD_BACK = 0, 1, 3
OPERATOR = "lab"
SOUND_SEGMENT = "business"
TOLERANCE = Decimal("0.02")


class OutcomeError(MedallionError):
    """The pipeline did not do what the scenario says it should."""


@dataclass(frozen=True)
class Lab:
    operator: Operator
    listener: Listener
    """Hears the story. The operator's own listener hears the pipeline."""
    orders: int = generator.ORDERS_A_DAY

    @property
    def ledger(self) -> Readings:
        return Readings(self.operator.db)

    @property
    def usual_revenue(self) -> Decimal:
        return Decimal(self.orders * generator.AVERAGE_ORDER)

    @property
    def inbox(self) -> Path:
        return self.operator.product.folder / "inbox"

    def tell(self, message: str) -> None:
        self.listener.note("info", message)

    def deliver(self, day: date, faults: Faults = SOUND) -> list[Path]:
        if not (self.inbox / generator.CUSTOMERS_FILE).exists():
            self.deliver_customers({})
        return generator.write_orders(self.inbox, day, self.orders, faults)

    def deliver_customers(self, newcomers: Mapping[str, str]) -> None:
        """The newcomers of earlier scenarios stay on the list, corrected."""
        earlier = dict.fromkeys(self.ledger.rejected_customers(), SOUND_SEGMENT)
        generator.write_customers(self.inbox, newcomers={**earlier, **newcomers})

    def resend(self, days: Sequence[date]) -> None:
        """The sources send these days without faults, and the customers too if one of them is set aside."""
        if "quarantined" in self.ledger.rejected_customers().values():
            self.deliver_customers({})
        for day in days:
            self.deliver(day)

    def perform(self, form: forms.Form) -> int:
        """Show the command that stands for `form`, carry it out, and give its exit code."""
        self.tell(f"$ {command_line(form)}")
        outcome = self.operator.perform(form)
        for paragraph in outcome.paragraphs if form.publishes else ():
            self.operator.listener.note("info", paragraph)
        return outcome.exit_code

    def run(self) -> int:
        return self.perform(forms.RunForm())

    def fix(self, **fields: Any) -> None:
        self.perform(forms.Fix(by=OPERATOR, **fields))

    def publish(self, form: forms.Form, day: date, orders: int) -> None:
        """Perform `form`, and expect a new version with so many orders on that day."""
        version = self.ledger.next_version()
        self.expect("the exit code", self.perform(form), PUBLISHED)
        self.expect("the served version", self.ledger.version(), version)
        self.expect_published(day, orders)

    def hold_back(self, day: date, rule: str, exit_code: int = HELD_BACK) -> None:
        """Run, and expect `rule` to keep that day from consumers."""
        version, published = self.ledger.version(), self.ledger.published(day)
        self.expect("the exit code", self.run(), exit_code)
        self.expect("the served version", self.ledger.version(), version)
        self.expect(f"the published orders and revenue of {day}", self.ledger.published(day), published)
        self.expect(f"the incident for {rule}", "open" if rule in self.ledger.open_incidents() else "absent", "open")

    def expect(self, what: str, found: object, wanted: object) -> None:
        if found != wanted:
            raise OutcomeError(f"{what} should be {wanted}, not {found}")

    def expect_statuses(self, *wanted: str) -> None:
        status = self.ledger.status()
        self.expect("the three statuses", ", ".join(status[name] for name in STATUSES), ", ".join(wanted))
        self.tell("   ".join(f"{name}: {status[name]}" for name in STATUSES))

    def expect_incidents(self, *rules: str) -> None:
        self.expect("the open incidents", sorted(self.ledger.open_incidents()), sorted(rules))

    def expect_published(self, day: date, orders: int) -> None:
        silver = self.ledger.silver(day)
        self.expect(f"the rows and the distinct orders of {day} in Silver", (silver.rows, silver.keys), (orders,) * 2)
        published = orders, self.ledger.silver_revenue(day)
        self.expect(f"the published orders and revenue of {day}", self.ledger.published(day), published)

    def is_usual(self, revenue: Decimal) -> bool:
        return abs(revenue - self.usual_revenue) <= TOLERANCE * self.usual_revenue

    def catch_up(self) -> None:
        """Finish what an interrupted command left undone, and end a rollback's pin."""
        status = self.ledger.status()
        failed = status["technical"] in ("failure", "crashed") and Builtin.AVAILABLE not in self.ledger.open_incidents()
        unbuilt = needs_build(self.operator.db, self.operator.product)
        if status["publication"] == "pinned":
            self.tell("First, end the rollback that keeps new versions from being published.")
            self.perform(forms.Resume(reason="The next scenario has to publish", by=OPERATOR))
        elif status["backlog"] or status["publication"] == "pending" or failed or unbuilt:
            self.tell("First, finish the run that did not end.")
            self.run()

    def mend(self) -> None:
        """End whatever an earlier scenario left open."""
        if days := self.ledger.troubled_days():
            self.tell(f"First, mend what was left open: the sources send {in_words(days)} again, without faults.")
            self._publish(days)

    def ensure_history(self) -> None:
        """Leave nothing open, and an ordinary day as the last one published."""
        self.mend()
        day = self.ledger.next_day()
        if not self.is_usual(self.ledger.published(day - timedelta(days=1))[1]):
            self.tell(f"First, an ordinary day to compare with: {day}.")
            self._publish([day])

    def _publish(self, days: Sequence[date]) -> None:
        self.resend(days)
        self.expect("the exit code of the preparing run", self.run(), PUBLISHED)


def in_words(days: Sequence[date]) -> str:
    return listed([str(day) for day in days])


def command_line(form: forms.Form) -> str:
    fields = {name: value for name, value in form.model_dump().items() if value}
    words = ["medallion", form.verb, *(fields.pop(name) for name in ("dataset", "file") if name in fields)]
    for name, value in fields.items():
        for text in [f"{key}={item}" for key, item in value.items()] if isinstance(value, dict) else [str(value)]:
            words += [f"--{name.replace('_', '-')}", text]
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    """SQL is easier to read between double quotes, where the shell allows them."""
    return f'"{word}"' if "'" in word and set(word).isdisjoint('"$`\\!') else shlex.quote(word)

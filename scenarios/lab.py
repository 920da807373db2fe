"""All that a scenario can do: write source files, act as an operator, and check what the ledger says."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from medallion_lab.defs import forms
from medallion_lab.defs.operator import Operator
from medallion_lab.errors import MedallionError
from medallion_lab.pipeline.run import Listener
from medallion_lab.wording import listed
from medallion_scenarios import generator
from medallion_scenarios.generator import SOUND, Faults
from medallion_scenarios.readings import Readings

STATUSES = ("technical", "quality", "publication")
OPERATOR = "lab"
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

    def tell(self, message: str) -> None:
        self.listener.note("info", message)

    def deliver(self, day: date, faults: Faults = SOUND) -> None:
        inbox = self.operator.product.folder / "inbox"
        if not (inbox / generator.CUSTOMERS_FILE).exists():
            generator.write_customers(inbox)
        generator.write_orders(inbox, day, self.orders, faults)

    def perform(self, form: forms.Form) -> int:
        """Show the command that stands for `form`, carry it out, and give its exit code."""
        self.tell(f"$ {command_line(form)}")
        outcome = self.operator.perform(form)
        for paragraph in outcome.paragraphs if form.publishes else ():
            self.operator.listener.note("info", paragraph)
        return outcome.exit_code

    def run(self) -> int:
        return self.perform(forms.RunForm())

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
        if status["publication"] == "pinned":
            self.tell("First, end the rollback that keeps new versions from being published.")
            self.perform(forms.Resume(reason="The next scenario has to publish", by=OPERATOR))
        elif status["backlog"] or status["publication"] == "pending" or status["technical"] in ("failure", "crashed"):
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
        for day in days:
            self.deliver(day)
        self.expect("the exit code of the preparing run", self.run(), 0)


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

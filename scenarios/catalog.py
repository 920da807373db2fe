"""The scenarios by number, and what the demo says around them."""

from collections.abc import Callable
from dataclasses import dataclass

from medallion_lab.defs.operator import Operator
from medallion_lab.errors import UsageError
from medallion_lab.pipeline.run import Listener
from medallion_scenarios import incidents
from medallion_scenarios.generator import ORDERS_A_DAY
from medallion_scenarios.lab import STATUSES, Lab, OutcomeError


@dataclass(frozen=True)
class Scenario:
    number: str
    title: str
    script: Callable[[Lab], str]

    def play(self, operator: Operator, listener: Listener, orders: int = ORDERS_A_DAY) -> dict[str, object]:
        """Give its line of the summary. Raises `OutcomeError` if the ledger does not show what it should."""
        lab = Lab(operator, listener, orders)
        with operator.db.lock("scenario", lambda: listener.progress("Waiting for another scenario")):
            try:
                lab.catch_up()
                outcome = self.script(lab)
            except OutcomeError as error:
                raise OutcomeError(
                    f"Scenario {self.number} did not end as it should: {error}.\nLook:  medallion status"
                ) from None
            status = lab.ledger.status()
        return {"run": self.number, "outcome": outcome, **{name: status[name] for name in (*STATUSES, "version")}}


DEMO = (
    Scenario("01", "An ordinary day", incidents.ordinary_day),
    Scenario("02", "A few orders have a bad optional field", incidents.bad_optional_field),
    Scenario("03", "Hundreds of orders have an invalid postal code", incidents.invalid_postal_codes),
    Scenario("04", "The source drops a required column", incidents.dropped_column),
    Scenario("05", "Revenue falls by three quarters", incidents.revenue_collapse),
    Scenario("06", "The corrected data arrives", incidents.corrected_data),
)
SCENARIOS = {scenario.number: scenario for scenario in DEMO}

INTRODUCTION = (
    f"A company takes {ORDERS_A_DAY:,} orders a day. Each file is archived (Bronze), checked (Silver) and summed up "
    "(Gold), and consumers see a new version only once it is certified. After each run come three statuses: did the "
    "code run (technical), how bad is the data (quality), and did it reach consumers (publication)."
)
THINGS_TO_TRY = {
    "medallion status": "Can I trust the data now?",
    "medallion history": "Every release, decision and incident",
    "medallion quarantine orders --all": "What was set aside, and why",
    'medallion sql "select * from daily_revenue"': "What consumers see",
    "medallion scenario 5": "Leave an incident open, and look again",
}


def find(number: str) -> Scenario:
    if scenario := SCENARIOS.get(number.zfill(2)):
        return scenario
    choices = "".join(f"\n  {scenario.number}  {scenario.title}" for scenario in SCENARIOS.values())
    raise UsageError(f"There is no scenario '{number}'. Choose from:{choices}")

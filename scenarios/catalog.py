"""The scenarios by number, and what the demo says around them."""

from collections.abc import Callable
from dataclasses import dataclass

from medallion_lab.defs.operator import Operator
from medallion_lab.errors import UsageError
from medallion_lab.pipeline.run import Listener
from medallion_scenarios import drills, incidents
from medallion_scenarios.generator import ORDERS_A_DAY
from medallion_scenarios.lab import STATUSES, Lab, OutcomeError


@dataclass(frozen=True)
class Scenario:
    number: str
    title: str
    script: Callable[[Lab], str]
    outcome: str
    """What to expect, for the job's description."""

    def play(self, operator: Operator, listener: Listener, orders: int = ORDERS_A_DAY) -> dict[str, object]:
        """Give its line of the summary. Raises `OutcomeError` if the ledger does not show what it should."""
        lab = Lab(operator, listener, orders)
        with (
            operator.db.lock("scenario", lambda: listener.progress("Waiting for another scenario")),
            operator.undisturbed(),
        ):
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
    Scenario("01", "An ordinary day", incidents.ordinary_day, "Every check passes, and the day is published."),
    Scenario(
        "02",
        "A few orders have a bad optional field",
        incidents.bad_optional_field,
        "The check email_format warns; 3 rows are tagged, and the day is published.",
    ),
    Scenario(
        "03",
        "Hundreds of orders have an invalid postal code",
        incidents.invalid_postal_codes,
        "847 are quarantined and the rest published; then they are fixed, replayed and published too.",
    ),
    Scenario(
        "04",
        "The source drops a required column",
        incidents.dropped_column,
        "The check columns_present blocks the day before Silver. The incident stays open.",
    ),
    Scenario(
        "05",
        "Revenue falls by three quarters",
        incidents.revenue_collapse,
        "Gold builds, revenue_stable fails, and certification rejects it. The incident stays open.",
    ),
    Scenario(
        "06",
        "The corrected data arrives",
        incidents.corrected_data,
        "The blocked or rejected day is certified and published, and the incidents close.",
    ),
)
EXERCISE = Scenario(
    "03a",
    "Invalid postal codes, left for you to fix",
    incidents.postal_codes_left_to_fix,
    "847 orders stay quarantined. The failed check postal_code_format says how to fix and replay them.",
)
DRILLS = (
    Scenario(
        "07",
        "A source falters, then stays down",
        drills.source_outage,
        "One day is published after a retry. On the next, source_available fails. The incident stays open.",
    ),
    Scenario(
        "08",
        "18% of the orders have no customer",
        drills.missing_customers,
        "That is too many to set aside: block_above blocks the day. The incident stays open.",
    ),
    Scenario(
        "09",
        "Hundreds of orders do not add up",
        drills.wrong_amounts,
        "847 fail, as in 03, but amount_reconciles is critical and blocks the day. The incident stays open.",
    ),
    Scenario(
        "10",
        "A new customer is rejected",
        drills.rejected_customer,
        "That customer's orders are held; once the customer is fixed, they enter by themselves.",
    ),
)
SCENARIOS = {each.number: each for each in sorted((*DEMO, EXERCISE, *DRILLS), key=lambda each: each.number)}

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
    if scenario := SCENARIOS.get(number) or SCENARIOS.get(f"0{number}"):
        return scenario
    choices = "".join(f"\n  {scenario.number:<3}  {scenario.title}" for scenario in SCENARIOS.values())
    raise UsageError(f"There is no scenario '{number}'. Choose from:{choices}")

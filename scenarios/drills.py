"""Four more things that go wrong, on the same terms as the incidents."""

from dataclasses import replace
from datetime import date
from pathlib import Path

from medallion_lab.contract.rules import Builtin
from medallion_lab.defs import forms
from medallion_lab.pipeline.run import Listener
from medallion_scenarios.generator import Faults, newcomer
from medallion_scenarios.incidents import BAD_POSTAL_CODES
from medallion_scenarios.lab import SOUND_SEGMENT, STOPPED, Lab

MISSING_PERCENT = 18
WRONG_AMOUNTS = BAD_POSTAL_CODES
HELD_ORDERS = 12


class Share(Listener):
    """A network share that is away. As a run's listener, it comes back once the run has missed its file."""

    def __init__(self, link: Path, also: Listener) -> None:
        folder = link.parents[2] / "share"
        folder.mkdir(exist_ok=True)
        self.file, self.also = folder / link.name, also
        self.file.unlink(missing_ok=True)
        self.away = link.replace(self.file.with_suffix(".away"))
        link.symlink_to(Path("../../share", link.name))

    def note(self, level: str, message: str) -> None:
        self.also.note(level, message)
        if self.file.name in message and self.away.exists():
            self.away.replace(self.file)

    def progress(self, message: str) -> None:
        self.also.progress(message)


def source_outage(lab: Lab) -> str:
    lab.mend()
    day, operator = lab.ledger.next_day(), lab.operator
    lab.tell(
        f"The ERP's file for {day} is a link to a network share, which is away for a moment. "
        "Nothing is wrong with the data, so the run tries again."
    )
    share = Share(lab.deliver(day)[0], operator.listener)
    replace(lab, operator=replace(operator, listener=share)).publish(forms.RunForm(), day, lab.orders)
    lab.expect("the retries", lab.ledger.retries(), 1)
    lab.expect_incidents()
    lab.expect_statuses("success", "ok", "published")

    day, attempts = lab.ledger.next_day(), operator.product.datasets["orders"].sources["erp"].spec.retry.attempts
    lab.tell(
        f"On {day}, the share stays away. The run must give up and say so, "
        "and the web shop's orders must not be published as if they were the whole day."
    )
    Share(lab.deliver(day)[0], operator.listener).away.unlink()
    lab.hold_back(day, Builtin.AVAILABLE, STOPPED)
    lab.expect("the retries", lab.ledger.retries(), attempts - 1)
    lab.expect_statuses("failure", "critical", "blocked")
    return f"recovered once, then stopped after {attempts} attempts"


def missing_customers(lab: Lab) -> str:
    lab.ensure_history()
    day, missing = lab.ledger.next_day(), lab.orders * MISSING_PERCENT // 100
    lab.tell(
        f"On {day}, {missing:,} orders ({MISSING_PERCENT}%) have no customer_id. "
        "A few would be set aside, but so many mean that the source is broken: the whole day must stop."
    )
    lab.deliver(day, Faults(missing_customers=missing))
    _block(lab, day, Builtin.BLOCK_ABOVE, missing)
    return f"{missing:,} without a customer: day blocked"


def wrong_amounts(lab: Lab) -> str:
    lab.ensure_history()
    day = lab.ledger.next_day()
    lab.tell(
        f"On {day}, {WRONG_AMOUNTS} amounts are not the quantity times the price. "
        "As many bad postal codes let the day through, but this rule is critical: the whole day must stop."
    )
    lab.deliver(day, Faults(wrong_amounts=WRONG_AMOUNTS))
    _block(lab, day, "amount_reconciles", WRONG_AMOUNTS)
    return f"{WRONG_AMOUNTS} do not add up: day blocked"


def rejected_customer(lab: Lab) -> str:
    lab.mend()
    day, sound = lab.ledger.next_day(), lab.orders - HELD_ORDERS
    lab.tell(
        f"On {day}, the CRM lists a new customer, {newcomer(day)}, in a segment that does not exist. "
        f"That customer's {HELD_ORDERS} orders are valid: they must be held, not quarantined."
    )
    lab.deliver_customers({newcomer(day): "vip"})
    lab.deliver(day, Faults(newcomer_orders=HELD_ORDERS))
    lab.publish(forms.RunForm(), day, sound)
    lab.expect("the new customer", lab.ledger.rejected_customers().get(newcomer(day)), "quarantined")
    lab.expect("the day's records", lab.ledger.states(day), {"accepted": sound, "held": HELD_ORDERS})
    lab.expect_statuses("success", "error", "published")

    lab.tell("An operator corrects the customer, and replays only that record. Nobody touches the orders.")
    lab.fix(
        dataset="customers",
        where=f"customer_id = '{newcomer(day)}'",
        set={"segment": SOUND_SEGMENT},
        reason="The CRM confirmed the segment",
    )
    lab.publish(forms.Replay(dataset="customers", partition=""), day, lab.orders)
    lab.expect("the day's records", lab.ledger.states(day), {"accepted": lab.orders})
    lab.expect_incidents()
    lab.expect_statuses("success", "ok", "published")
    return f"{HELD_ORDERS} orders held, then released"


def _block(lab: Lab, day: date, rule: str, offenders: int) -> None:
    lab.hold_back(day, rule)
    states = {"quarantined": offenders, "blocked": lab.orders - offenders}
    lab.expect("the day's records", lab.ledger.states(day), states)
    lab.expect("the day's rows in Silver", lab.ledger.silver(day).rows, 0)
    lab.expect_statuses("success", "critical", "blocked")

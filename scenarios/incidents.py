"""The six incidents. Each makes the history that it lacks, and ends by saying what happened."""

from datetime import date
from decimal import Decimal

from medallion_lab.defs import forms
from medallion_scenarios.generator import Faults
from medallion_scenarios.lab import Lab, in_words

BAD_EMAILS = 3
BAD_POSTAL_CODES = 847
POSTAL_RULE = "postal_code_format"
PRICE_FACTOR = 0.25


def ordinary_day(lab: Lab) -> str:
    lab.mend()
    day = lab.ledger.next_day()
    lab.tell(f"The ERP and the web shop send the {lab.orders:,} orders of {day}. Nothing is wrong with them.")
    lab.deliver(day)
    lab.publish(forms.RunForm(), day, lab.orders)
    lab.expect_incidents()
    lab.expect_statuses("success", "ok", "published")
    return f"{lab.orders:,} orders published, {_millions(lab.ledger.published(day)[1])}"


def bad_optional_field(lab: Lab) -> str:
    lab.mend()
    day = lab.ledger.next_day()
    lab.tell(
        f"On {day}, {BAD_EMAILS} orders have an e-mail address without an @. "
        "The field is optional and its rule a warning: no reason to keep revenue waiting."
    )
    lab.deliver(day, Faults(bad_emails=BAD_EMAILS))
    lab.publish(forms.RunForm(), day, lab.orders)
    lab.expect("the tagged rows", lab.ledger.silver(day).tagged, BAD_EMAILS)
    lab.expect("the logged failures of email_format", lab.ledger.failed_rows("email_format", day), BAD_EMAILS)
    lab.expect_statuses("success", "warning", "published")
    return f"{BAD_EMAILS} tagged and logged, all published"


def postal_codes_left_to_fix(lab: Lab) -> str:
    day = _quarantine_postal_codes(lab)
    lab.tell(f"Your turn: fix the orders of {day} that fail {POSTAL_RULE}, and replay that partition.")
    return f"{BAD_POSTAL_CODES} quarantined, for you to fix"


def _quarantine_postal_codes(lab: Lab) -> date:
    lab.mend()
    day, sound = lab.ledger.next_day(), lab.orders - BAD_POSTAL_CODES
    lab.tell(
        f"On {day}, {BAD_POSTAL_CODES} postal codes have lost their leading zero: 01067 arrives as 1067. "
        f"That rule is an error: those orders must wait, and the other {sound:,} must not."
    )
    lab.deliver(day, Faults(short_postal_codes=BAD_POSTAL_CODES))
    lab.publish(forms.RunForm(), day, sound)
    lab.expect("the day's records", lab.ledger.states(day), {"accepted": sound, "quarantined": BAD_POSTAL_CODES})
    lab.expect_incidents(POSTAL_RULE)
    lab.expect_statuses("success", "error", "published")
    return day


def invalid_postal_codes(lab: Lab) -> str:
    day = _quarantine_postal_codes(lab)
    lab.tell("An operator puts the zero back, on record and without touching Bronze, and replays only those orders.")
    lab.fix(
        dataset="orders",
        partition=str(day),
        rule=POSTAL_RULE,
        where="length(postal_code) = 4",
        set_sql={"postal_code": "'0' || postal_code"},
        reason="The export lost a leading zero",
    )
    lab.publish(forms.Replay(dataset="orders", partition=str(day)), day, lab.orders)
    lab.expect("the day's records", lab.ledger.states(day), {"accepted": lab.orders})
    lab.expect_incidents()
    lab.expect_statuses("success", "ok", "published")
    return f"{BAD_POSTAL_CODES} quarantined, fixed and merged"


def dropped_column(lab: Lab) -> str:
    lab.ensure_history()
    day, before = lab.ledger.next_day(), lab.ledger.latest_release().candidate_id
    lab.tell(
        f"After an upgrade, the ERP sends {day} without the column customer_id. "
        "No record can be trusted: the whole day must stop before Silver."
    )
    lab.deliver(day, Faults(erp_drops="customer_id"))
    lab.hold_back(day, "columns_present")
    lab.expect("the blocked days", in_words(lab.ledger.blocked_days()), str(day))
    lab.expect("the day's rows in Silver", lab.ledger.silver(day).rows, 0)
    lab.expect("the latest Gold candidate", lab.ledger.latest_release().candidate_id, before)
    lab.expect_statuses("success", "critical", "blocked")
    return "stopped: no Silver, no Gold"


def revenue_collapse(lab: Lab) -> str:
    blocked = lab.ledger.blocked_days()
    if len(blocked) == 1 and blocked == lab.ledger.troubled_days() and "columns_present" in lab.ledger.open_incidents():
        day = blocked[0]
        opening = f"The sources send {day} again, with every column, but now"
    else:
        lab.ensure_history()
        day = lab.ledger.next_day()
        opening = f"On {day},"
    lab.tell(
        f"{opening} a wrong price list has cut every price to a quarter. "
        "Each order is valid and adds up, so Gold will build. Only certification can see what is wrong."
    )
    lab.deliver(day, Faults(price_factor=PRICE_FACTOR))
    lab.hold_back(day, "revenue_stable")
    lab.expect("the day's records", lab.ledger.states(day), {"accepted": lab.orders})
    lab.expect("the rejected days", in_words(lab.ledger.rejected_days()), str(day))
    lab.expect_statuses("success", "critical", "blocked")
    return f"{_millions(lab.ledger.silver_revenue(day))} built, but rejected"


def corrected_data(lab: Lab) -> str:
    if not lab.ledger.blocked_days() and not lab.ledger.rejected_days():
        lab.tell("First, an incident to recover from.")
        revenue_collapse(lab)
    days = lab.ledger.troubled_days()
    lab.tell(
        f"The sources send {in_words(days)} again, corrected. The new files replace the old, which stay in Bronze."
    )
    lab.resend(days)
    lab.publish(forms.RunForm(), days[-1], lab.orders)
    revenue = lab.ledger.published(days[-1])[1]
    lab.expect("the day's revenue", "as usual" if lab.is_usual(revenue) else revenue, "as usual")
    lab.expect_incidents()
    lab.expect_statuses("success", "ok", "published")
    return f"{_millions(revenue)} certified, incident closed"


def _millions(euros: Decimal) -> str:
    return f"{euros / 1_000_000:.1f} M EUR"

"""Whoever repeats a decision that was cut short means the same one, and not a second rollback, undo or withdrawal."""

from medallion_lab.contract.model import fingerprint
from medallion_lab.defs import forms
from medallion_lab.pipeline.build import build
from medallion_lab.pipeline.incidents import reconcile
from medallion_lab.pipeline.refine import refine
from medallion_lab.pipeline.run import Run
from medallion_lab.warehouse import requests
from medallion_lab.warehouse.db import Db


def apply_once(form: forms.Form, run: Run) -> None:
    if not (request := _request(form)):
        form.apply(run)
        return
    with run.turn():
        if not (decision := requests.decision_for(run.db, run.product.name, request)):
            requests.open_request(run.db, run.product.name, request, run.id)
            form.apply(run)
            return
        run.note("repeated", f"This is on record as decision {decision}, by a run that was cut short. It counts once.")
        if isinstance(form, forms.Discard | forms.Withdraw):
            refine(run)
            reconcile(run, given_up=True)
        if form.publishes:
            build(run)


def answered(db: Db, product: str, form: forms.Form) -> None:
    """Its maker knows how it ended, so from now on the same form asks for a new decision."""
    if request := _request(form):
        requests.close_request(db, product, request)


def _request(form: forms.Form) -> str | None:
    """A worksheet may have changed under its name, and its edits count only once anyway."""
    fields = form.model_dump()
    if not isinstance(form, forms.Decision) or fields.get("preview") or fields.get("from_file"):
        return None
    return fingerprint(form.verb, fields)

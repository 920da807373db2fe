"""A job for each verb."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import dagster as dg

from medallion_lab.contract.model import Product
from medallion_lab.defs import forms, looks
from medallion_lab.defs.executor import executor_for
from medallion_lab.defs.keys import STEP, job_name
from medallion_lab.defs.repeats import answered, apply_once
from medallion_lab.defs.retention import forget_runs
from medallion_lab.defs.step import CALLER, perform
from medallion_lab.ledger import open_ledger
from medallion_lab.settings import Settings
from medallion_lab.wording import HIDDEN

VERBS: tuple[type[forms.Form], ...] = (
    forms.RunForm,
    forms.Replay,
    forms.Reprocess,
    forms.Rebuild,
    forms.Prune,
    forms.Fix,
    forms.Discard,
    forms.Undo,
    forms.Withdraw,
    forms.Waive,
    forms.Approve,
    forms.Rollback,
    forms.Resume,
    forms.Notify,
    looks.Quarantine,
    looks.History,
    looks.Verify,
)


def verb_job(product: Product, form: type[forms.Form]) -> dg.JobDefinition:
    name = job_name(product, form.verb)

    @dg.op(name=f"{name}_step", description=form.__doc__, config_schema=form.to_config_schema().as_field())
    def step(context: dg.OpExecutionContext) -> None:
        caller = CALLER.get()
        filled = caller.form if caller and isinstance(caller.form, form) else form(**context.op_config)
        if isinstance(filled, looks.Look):
            looks.show(context, product, filled)
        else:
            perform(context, product, form.verb, on_record(product, filled), partial(apply_once, filled))
            if isinstance(filled, forms.Prune):
                verbs = ["pipeline", "certify", "blocked", *(each.verb for each in VERBS)]
                forget_runs(context.instance, product, verbs, filled.retention(product).days)
            if not caller:
                with open_ledger(Settings.from_env(product.folder)) as db:
                    answered(db, product.name, filled)

    @dg.job(name=name, description=form.__doc__, executor_def=executor_for(product))
    def job() -> None:
        step.alias(STEP)()

    return job


def on_record(product: Product, form: forms.Form) -> Mapping[str, Any]:
    """The form without what may be a sensitive value."""
    fields = form.model_dump(exclude_defaults=True)
    dataset = product.datasets.get(fields.get("dataset", ""))
    if dataset is None or dataset.sensitive:
        fields |= {key: dict.fromkeys(fields[key], HIDDEN) for key in ("set", "set_sql") if key in fields}
        fields |= {"where": HIDDEN} if "where" in fields else {}
    return fields

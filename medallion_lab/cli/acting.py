"""The commands that change something. Each fills in a job's form, and launches that job."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from medallion_lab.cli.hush import hushed
from medallion_lab.cli.options import (
    assignments,
    decision_options,
    keep_out_of_the_lab,
    partition_option,
    product_option,
    product_path,
    rule_option,
    settings_for,
    where_option,
)
from medallion_lab.cli.output import say

if TYPE_CHECKING:
    from medallion_lab.cli.terminal import Terminal
    from medallion_lab.defs.operator import Operator

LAST = "last"
undo_option = click.option(
    "--undo",
    is_flag=False,
    flag_value=LAST,
    metavar="[N]",
    help="Take back decision N; without N, the last one on the chosen records, or else on the dataset.",
)


@contextmanager
def operating() -> Iterator[tuple["Operator", "Terminal"]]:
    from medallion_lab.contract.load import load_product

    product = load_product(product_path())
    keep_out_of_the_lab(product.folder, product.name)

    from medallion_lab.cli.terminal import Terminal
    from medallion_lab.defs.operator import open_operator
    from medallion_lab.observe.openlineage import emit_briefly
    from medallion_lab.pipeline.namesake import refuse_foreign_contract

    terminal = Terminal()
    try:
        with hushed(), open_operator(product, settings_for(product.folder), terminal) as operator:
            refuse_foreign_contract(operator.db, product, operator.settings)
            yield operator, terminal
    finally:
        terminal.clear()
        emit_briefly(settings_for(product.folder))


def launch(verb: str, fields: dict[str, Any], then: str = "") -> int:
    """Give the exit code."""
    with operating() as (operator, terminal):
        from medallion_lab.defs.forms import Notify
        from medallion_lab.defs.jobs import VERBS
        from medallion_lab.defs.repeats import answered

        form = next(form for form in VERBS if form.verb == verb)(**fields)
        outcome = operator.carry_out(form)
        if operator.product.spec.subscribers and (form.publishes or verb == "rollback"):
            operator.notify(Notify(subscriber=""))
        terminal.clear()
        if form.publishes:
            terminal.conclude(outcome)
        elif fields.get("preview"):
            say("To decide it, give --reason in place of --preview.")
        elif then:
            say(f"Next:  medallion {then}")
        answered(operator.db, operator.product.name, form)
    return outcome.exit_code if form.publishes else 0


def _excuse_reason(context: click.Context, _: click.Parameter, preview: bool) -> bool:
    if preview:
        context.default_map = {"reason": ""}
    return preview


def take_back(undo: str, fields: dict[str, Any]) -> int:
    if undo != LAST and not undo.isdecimal():
        raise click.BadParameter("give a decision's number, from `medallion history`", param_hint="--undo")
    return launch("undo", {**fields, "decision": 0 if undo == LAST else int(undo)}, then="replay")


@click.command()
@product_option
def run() -> int:
    """Take what is new, or affected by a change of contract, and publish."""
    return launch("run", {})


@click.command()
@click.argument("dataset", default="")
@partition_option
@product_option
def replay(**fields: Any) -> int:
    """Judge set-aside records again, and publish."""
    return launch("replay", fields)


@click.command()
@click.argument("dataset", default="")
@partition_option
@product_option
def reprocess(**fields: Any) -> int:
    """Redo Silver from Bronze, and publish."""
    return launch("reprocess", fields)


@click.command()
@click.argument("dataset")
@where_option
@partition_option
@rule_option
@click.option("--set", "values", multiple=True, metavar="COLUMN=VALUE", callback=assignments, help="A cell's new text.")
@click.option(
    "--set-sql",
    multiple=True,
    metavar="COLUMN=SQL",
    callback=assignments,
    help="The same, computed from the original text.",
)
@click.option(
    "--from",
    "from_file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="An edited export of the quarantine: its edited cells are the fix.",
)
@click.option(
    "--preview",
    is_flag=True,
    is_eager=True,
    callback=_excuse_reason,
    help="Only say what a replay would then do. It needs no --reason.",
)
@undo_option
@decision_options
@product_option
def fix(
    undo: str | None, values: dict[str, str], set_sql: dict[str, str], from_file: Path | None, **fields: Any
) -> int:
    """Correct set-aside records. Bronze stays as it is."""
    if undo and (values or set_sql or from_file):
        raise click.UsageError("--undo takes a decision back, and so sets nothing.")
    if undo:
        return take_back(undo, fields)
    cells = {"set": values, "set_sql": set_sql, "from_file": str(from_file.absolute()) if from_file else ""}
    return launch("fix", {**fields, **cells}, then="replay")


@click.command()
@click.argument("dataset")
@where_option
@partition_option
@rule_option
@undo_option
@decision_options
@product_option
def discard(undo: str | None, **fields: Any) -> int:
    """Give up set-aside records. They stay on record."""
    return take_back(undo, fields) if undo else launch("discard", fields, then="run")


@click.command()
@click.argument("dataset")
@click.argument("file")
@decision_options
@product_option
def withdraw(**fields: Any) -> int:
    """Retire a delivery, and publish."""
    return launch("withdraw", fields)


@click.command()
@click.argument("dataset")
@click.option("--partition", required=True, metavar="P", help="The blocked partition.")
@click.option("--rule", required=True, help="The rule that blocks it.")
@decision_options
@product_option
def waive(**fields: Any) -> int:
    """Lift one rule's block from one partition, and publish."""
    return launch("waive", fields)


@click.command()
@click.option("--candidate", type=click.IntRange(1), metavar="ID", help="The candidate that you looked at.")
@decision_options
@product_option
def approve(candidate: int | None, **fields: Any) -> int:
    """Publish a rejected candidate."""
    return launch("approve", {**fields, "candidate": candidate or 0})


@click.command()
@click.option("--to", type=int, metavar="N", help="The version to serve.  [default: the one before]")
@decision_options
@product_option
def rollback(**fields: Any) -> int:
    """Serve an earlier version, and pin it."""
    return launch("rollback", fields)


@click.command()
@decision_options
@product_option
def resume(**fields: Any) -> int:
    """End a rollback's pin, and publish."""
    return launch("resume", fields)


@click.command()
@click.argument("subscriber", default="")
@product_option
def notify(subscriber: str) -> int:
    """Give subscribers the releases that they have not had."""
    with operating() as (operator, _):
        from medallion_lab.defs.forms import Notify

        done = operator.notify(Notify(subscriber=subscriber))
    say("Nothing is left to send." if done else "The rest is kept for the next try.")
    return 0 if done else 1


COMMANDS = (run, replay, reprocess, fix, discard, withdraw, waive, approve, rollback, resume, notify)

"""The commands for writing a product: draft it, and try it before it runs."""

import getpass
from contextlib import ExitStack
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from medallion_lab.cli.options import PRODUCT, json_option, product_option, product_path, settings_for
from medallion_lab.cli.output import print_accounts, print_json, print_table, say
from medallion_lab.wording import counted, listed

if TYPE_CHECKING:
    from medallion_lab.pipeline.trial.backtest import Backtests
    from medallion_lab.pipeline.trial.report import Report

MOST_SHOWN = 5


def _known_encoding(_: click.Context, __: click.Parameter, name: str) -> str:
    from pydantic import TypeAdapter, ValidationError

    from medallion_lab.contract.fields import Encoding

    try:
        return TypeAdapter(Encoding).validate_python(name)
    except ValidationError as error:
        raise click.BadParameter(str(error.errors()[0]["ctx"]["error"])) from None


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--owner", default="", help="Who answers for the product.  [default: your login name]")
@click.option("--encoding", default="utf-8", show_default=True, callback=_known_encoding, help="That of text files.")
@product_option
def init(files: tuple[Path, ...], owner: str, encoding: str) -> None:
    """Draft a product.yaml from files, or folders of them."""
    from medallion_lab.pipeline.drafting import draft_product

    named: Path | None = click.get_current_context().meta.get(PRODUCT)
    draft = draft_product((named or Path.cwd()).absolute(), files, owner or getpass.getuser(), encoding)
    rows = [[s.name, s.group.pattern, s.rows, len(s.fields), [f.name for f in s.key]] for s in draft.sketches]
    print_table(["dataset", "files", "records", "columns", "key"], rows)
    say()
    for sketch in draft.sketches:
        for remark in sketch.remarks:
            say(f"{sketch.name}: {remark}", level="warning")
        for field in (field for field in sketch.fields if field.remark):
            say(f"{sketch.name}.{field.name} ({field.type}): {field.remark}.", level="warning")
    say(f"Wrote {draft.file}.\nNext:  medallion check" + (f" --product {named}" if named else ""))


@click.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--backtest", is_flag=True, help="Also show the past days that each `change` rule would have rejected.")
@click.option("--no-history", is_flag=True, help="Judge the files alone, and open no existing database.")
@json_option
@product_option
def check(files: tuple[Path, ...], backtest: bool, no_history: bool, as_json: bool) -> int:
    """Judge the inbox, or some files, against the contract. Nothing is written."""
    from medallion_lab.cli.terminal import Terminal
    from medallion_lab.contract.load import load_product
    from medallion_lab.pipeline.trial.report import report_on
    from medallion_lab.pipeline.trial.session import open_trial

    if backtest and files:
        raise click.UsageError("--backtest looks at all that there is, and so takes no file.")
    product, terminal, tests = load_product(product_path()), Terminal(), None
    with ExitStack() as stack:
        stack.callback(terminal.clear)
        settings = settings_for(product.folder)
        trial = stack.enter_context(open_trial(product, settings, files, terminal, use_history=not no_history))
        rehearsals = stack.enter_context(trial.rehearse())
        report = report_on(trial, rehearsals)
        if backtest:
            from medallion_lab.pipeline.trial.backtest import backtest as look_back

            tests = look_back(trial, rehearsals)
    if as_json:
        print_json({"exit_code": report.exit_code, **asdict(report), "backtest": tests and asdict(tests)})
    else:
        _print_report(report, tests)
    return report.exit_code


@click.command()
def schema() -> None:
    """Print the JSON Schema of product.yaml, for editors."""
    from medallion_lab.contract.schema import schema_text

    click.echo(schema_text(), nl=False)


def _print_report(report: "Report", tests: "Backtests | None") -> None:
    from medallion_lab.warehouse.partitions import STATES

    totals = []
    for name, group in groupby(report.accounts, lambda account: account["dataset"]):
        own = list(group)
        counts = {key: sum(account[key] for account in own) for key in ("received", *STATES)}
        totals.append({"dataset": name, "partitions": len(own), **counts})
    if totals:
        print_accounts(totals, ["dataset", "partitions"])
    _print_findings(report)
    if report.history:
        _print_moves(report)
    if tests:
        _print_backtests(tests)
    if report.not_judged:
        say("\n  ".join(["\nNot judged:", *report.not_judged]))
    for problem in report.stopped:
        say(f"\n{problem}.", error=True)
    verdicts = {0: "Nothing that was judged would hold back publication.", 1: "A source could not be read."}
    say(f"\n{verdicts.get(report.exit_code, 'Publication would be held back.')} Nothing was written.", bold=True)


def _print_findings(report: "Report") -> None:
    for _, group in groupby(report.findings, lambda finding: (finding.blocks, finding.key)):
        found = list(group)
        say()
        for finding in found[:MOST_SHOWN]:
            say(finding.sentence, level="error" if finding.blocks else "warning" if finding.is_told else "info")
            for record in finding.sample[: MOST_SHOWN // len(found) or 1]:
                cells = ", ".join(
                    f"{name} = {cell!r}" for name, cell in record.items() if name not in ("_file", "_line")
                )
                say(f"  {record['_file']}:{record['_line']}  {cells}".rstrip())
        if rest := len(found[MOST_SHOWN:]):
            say(f"The same goes for {counted(rest, 'more partition')}.")


def _print_moves(report: "Report") -> None:
    say("\nWhat is loaded already:", bold=True)
    for move in report.records_moved:
        rules = listed([f"{rule} ({records:,})" for rule, records in move["rules"].items()], 10)
        say(f"  {move['dataset']}: {counted(move['records'], 'record')} would be {move['fate']}; by rule: {rules}")
    for move in report.partitions_moved:
        fate = f"no longer be {move['was']}" if move["status"] == "loaded" else f"be newly {move['status']}"
        say(f"  {move['dataset']} {move['partition']} would {fate} by {listed(move['rules'])}")
    if not (report.records_moved or report.partitions_moved):
        say("  No record would be newly set aside or released, and no partition newly blocked.")


def _print_backtests(tests: "Backtests") -> None:
    for test in tests.rules:
        share = f"{len(test.rejected):,} of {counted(test.compared, test.unit)}"
        say(f"\nBacktest: {test.rule} of {test.table} would have rejected {share} ({test.expected}).", bold=True)
        for rejected in test.rejected:
            say(f"  {rejected['name']}: {rejected['observed']}")
        if test.rejected_unattended != len(test.rejected):
            verb = "approved" if test.layer == "gold" else "waived"
            say(f"  That is with each {verb} in turn. With none {verb}, it is {test.rejected_unattended:,}.")
        if test.passing_bounds:
            say(f"  All would have passed with {', '.join(f'{k}: {v}' for k, v in test.passing_bounds.items())}.")
    if tests.left_out:
        say("\n  ".join(["\nLeft out of the backtest:", *tests.left_out]))
    elif not tests.rules:
        say("\nThere is no `change` rule to backtest.")


COMMANDS = (init, check, schema)

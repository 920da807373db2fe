"""The commands that only look."""

from typing import Any

import click

from medallion_lab.cli.options import json_option, ledger, product_option
from medallion_lab.cli.output import print_accounts, print_json, print_records, print_table, say
from medallion_lab.wording import counted, listed

MOST_ROWS = 1000


@click.command()
@json_option
@product_option
def status(as_json: bool) -> None:
    """The three statuses, the accounts and the open incidents."""
    from medallion_lab.observe.status import status

    with ledger() as (db, product):
        found = status(db, product)
    if as_json:
        print_json(found)
        return
    served = f"consumers see version {found['version']}" if found["version"] else "nothing is published yet"
    say(f"{product}: {served}", bold=True)
    for name in ("technical", "quality", "publication"):
        say(f"  {name:<12} {found[name]}")
    if found["datasets"]:
        say()
        print_accounts(found["datasets"], ["dataset", "partitions", "latest"])
    for key, place in (("backlog", "in Bronze"), ("unarchived", "at the source")):
        if files := [row["file"] for row in found[key]]:
            say(f"\nStill to do, {place}: {counted(len(files), 'file')} ({listed(files, 3)}).\nNext:  medallion run")
    for incident in found["incidents"]:
        _print_incident(incident)


def _print_incident(incident: dict[str, Any]) -> None:
    level = "error" if incident["action"] == "block" and not incident["cleared_at"] else "warning"
    say(
        f"\nIncident {incident['id']}: {incident['dataset']} fails {incident['rule']} ({incident['severity']})",
        level=level,
    )
    if incident["cleared_at"]:
        say("  It is mended, and closes once the data is published.")
    else:
        say(f"  Expected: {incident['expected']}\n  Observed: {incident['observed']}")
        say(f"  Owner: {incident['owner']}\n  {incident['next_step']}")


@click.command()
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True, help="How many of the latest lines.")
@json_option
@product_option
def history(limit: int, as_json: bool) -> None:
    """Releases, decisions and incidents, with who, when and why."""
    from medallion_lab.warehouse.reports import report

    with ledger() as (db, product):
        lines = report(db, "history", product, limit=limit)
    if as_json:
        print_json(lines)
    elif lines:
        print_records(lines, ["at", "what", "by", "why"])
    else:
        say(f"Nothing has happened to {product} yet.")


@click.command()
@click.argument("query")
@json_option
@product_option
def sql(query: str, as_json: bool) -> None:
    """Run a read-only query on the product's database."""
    from medallion_lab.warehouse.reports import free_query

    with ledger() as (db, product):
        columns, rows = free_query(db, product, query)
    if as_json and len(set(columns)) < len(columns):
        raise click.UsageError("Two columns have the same name, and JSON would keep only one. Name them with AS.")
    if as_json:
        print_json([dict(zip(columns, row, strict=True)) for row in rows])
    elif columns:
        print_table(columns, rows[:MOST_ROWS], exact=True)
        more = f"; the first {MOST_ROWS:,} are shown, and --json gives all" if len(rows) > MOST_ROWS else ""
        say(f"({counted(len(rows), 'row')}{more})")


COMMANDS = (status, history, sql)

"""The commands that show where data comes from, and why it can be trusted."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from medallion_lab.cli.options import json_option, ledger, product_option, product_path
from medallion_lab.cli.output import print_json, print_records, say
from medallion_lab.errors import UsageError
from medallion_lab.wording import counted

NUMBER = click.IntRange(1, 2**31 - 1)


@click.command()
@click.argument("name")
@json_option
@product_option
def impact(name: str, as_json: bool) -> None:
    """What feeds NAME, what it reaches, and who owns each.

    NAME is a source, a dataset, a Gold table, an exposure or DATASET.COLUMN.
    """
    from medallion_lab.contract.load import load_product
    from medallion_lab.observe.lineage.tracing import trace

    found = trace(load_product(product_path()), name)
    if as_json:
        print_json(found)
        return
    for match in found["matches"]:
        say(f"{match['name']}: {match['kind']}, owned by {match['owner']}", bold=True)
    _print_nodes("Upstream", found["upstream"])
    _print_nodes("Downstream", found["downstream"])
    if found["indirect"]:
        _print_nodes("Not reading it, but reached if it changes which records are accepted", found["indirect"])


def _print_nodes(title: str, nodes: Sequence[Mapping[str, Any]]) -> None:
    say(f"\n{title}:" + ("" if nodes else " nothing"))
    if nodes:
        print_records(nodes, [key for key in ("kind", "name", "owner", "from") if any(key in node for node in nodes)])


@click.command()
@click.option("--send", is_flag=True, help="Send the OpenLineage events that are waiting to OPENLINEAGE_URL.")
@json_option
@product_option
def lineage(send: bool, as_json: bool) -> None:
    """What feeds what, from source to exposure."""
    if send:
        _send(as_json)
        return
    from medallion_lab.contract.load import load_product
    from medallion_lab.observe.lineage.tracing import graph

    nodes = graph(load_product(product_path()))
    if as_json:
        print_json(nodes)
        return
    rows = [{**node, "reads": node.get("from") or [read["name"] for read in node["reads"]]} for node in nodes]
    print_records(rows, ["kind", "name", "owner", "reads"])


def _send(as_json: bool) -> None:
    from medallion_lab.observe.openlineage import emit

    if not (url := os.environ.get("OPENLINEAGE_URL")):
        raise UsageError("Set OPENLINEAGE_URL to the server that takes the events, such as http://localhost:5000.")
    with ledger() as (db, _):
        sent = emit(db, url)
    if as_json:
        print_json({"sent": sent})
    else:
        say(f"Sent {counted(sent, 'event')}; none is waiting.")


@click.command()
@click.option("--version", type=NUMBER, metavar="N", help="A published version.")
@click.option("--candidate", type=NUMBER, metavar="ID", help="A candidate, from `medallion history`.")
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Where to write it.  [default: PRODUCT-version-N.html, in this folder]",
)
@json_option
@product_option
def report(version: int | None, candidate: int | None, output: Path | None, as_json: bool) -> None:
    """Write one HTML page of evidence.

    It is about the latest candidate if that was rejected, and otherwise about the served version.
    """
    from medallion_lab.observe.report import write_report

    if version and candidate:
        raise click.UsageError("Give --version or --candidate, not both.")
    with ledger() as (db, product):
        written = write_report(db, product, version, candidate, output)
    if as_json:
        print_json(written)
        return
    say(f"{written['verdict']}\nReport:  {written['report']}")
    for page in written["data_docs"]:
        say(f"Data Docs:  {page}")


COMMANDS = (impact, lineage, report)

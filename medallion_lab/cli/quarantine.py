"""The command that shows and exports what is set aside."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from medallion_lab.cli.options import (
    json_option,
    ledger,
    partition_option,
    product_option,
    product_path,
    rule_option,
    where_option,
)
from medallion_lab.cli.output import print_json, print_table, say
from medallion_lab.wording import counted

if TYPE_CHECKING:
    from medallion_lab.gate.selection import Selection
    from medallion_lab.observe.quarantine import SetAside
    from medallion_lab.warehouse.db import Db


@click.command()
@click.argument("dataset", required=False)
@where_option
@partition_option
@rule_option
@click.option("--all", "everything", is_flag=True, help="List also the records that have since left the quarantine.")
@click.option("--limit", type=click.IntRange(0), default=10, show_default=True, help="How many records to list.")
@click.option(
    "--export",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write the open records to a new .xlsx or .csv file, for `fix --from`.",
)
@click.option("--reveal", is_flag=True, help="Export sensitive values too.")
@json_option
@product_option
def quarantine(
    dataset: str | None, everything: bool, limit: int, export: Path | None, reveal: bool, as_json: bool, **chosen: str
) -> None:
    """What is set aside, by rule and by value."""
    from medallion_lab.gate.selection import Selection
    from medallion_lab.observe.quarantine import next_steps, set_aside

    if (everything and export) or (reveal and not export):
        raise click.UsageError("--export takes only the open records, and --reveal goes only with --export.")
    selection = Selection(chosen["where"] or None, chosen["partition"] or None, chosen["rule"] or None)
    with ledger() as (db, product):
        if export:
            _export(db, dataset, selection, export, reveal=reveal, as_json=as_json)
            return
        found = set_aside(db, product, dataset, selection, everything=everything, limit=limit)
    if as_json:
        print_json(asdict(found))
        return
    if not found.groups:
        say("No record is quarantined or held" + (" that matches." if any(chosen.values()) else "."))
    for group in found.groups:
        _print_group(group)
    _print_records(found)
    for step in next_steps(found, selection):
        say(step)


def _export(db: "Db", dataset: str | None, selection: "Selection", path: Path, *, reveal: bool, as_json: bool) -> None:
    from medallion_lab.contract.load import load_product
    from medallion_lab.pipeline.worksheet import export, sole_dataset

    product = load_product(product_path())
    name = dataset or sole_dataset(product)
    records = export(db, product, name, selection, path, reveal=reveal)
    if as_json:
        print_json({"file": path, "records": records})
        return
    say(f"Wrote {counted(records, 'record')} of {name} to {path}. Edit the cells, and leave _record as it is.")
    if product.dataset(name).sensitive and not reveal:
        say("Sensitive cells are hidden: type over them, or export with --reveal.")
    say(f"Next:  medallion fix {name} --from {shlex.quote(str(path))} --preview")


def _print_group(group: dict[str, Any]) -> None:
    from medallion_lab.observe.quarantine import cells_words

    span = group["first"] if group["partitions"] == 1 else f"{group['first']} to {group['last']}"
    say(f"{group['dataset']}: {group['records']:,} {group['state']} by {group['rule']}, in {span}", bold=True)
    say(f"  Expected: {group['expected']}. Owner: {group['owner']}.")
    lines = [(value["records"], cells_words(value["cells"])) for value in group["values"]]
    if lines and (rest := group["records"] - sum(records for records, _ in lines)):
        lines.append((rest, "with other values"))
    for records, words in lines:
        say(f"  {records:>{len(format(group['records'], ','))},}  {words}")
    say()


def _print_records(found: "SetAside") -> None:
    """A table for each file. A cell that a fix has changed shows both texts."""
    from medallion_lab.observe.quarantine import record_cells

    by_file: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for record in found.records:
        by_file.setdefault((record["dataset"], record["file"]), []).append(record)
    for (dataset, file), records in by_file.items():
        cells = [record_cells(record) for record in records]
        columns = sorted(dict.fromkeys(name for own in cells for name in own), key=lambda name: name == "_raw")
        rows = [
            [record["line"], record["state"], record["rules"], *map(own.get, columns)]
            for record, own in zip(records, cells, strict=True)
        ]
        say(f"{dataset}, {file}:")
        print_table(["line", "state", "rules", *columns], rows)
        say()
    if found.total > len(found.records) > 0:
        say(f"That is {len(found.records):,} of {counted(found.total, 'record')}; --limit lists more.\n")


COMMANDS = (quarantine,)

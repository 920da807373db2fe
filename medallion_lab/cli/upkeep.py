"""The commands that look after what is stored."""

from dataclasses import asdict
from typing import Any

import click

from medallion_lab.cli.acting import launch
from medallion_lab.cli.options import json_option, product_option, product_path, settings_for
from medallion_lab.cli.output import print_json, say


@click.command()
@json_option
@product_option
def verify(as_json: bool) -> int:
    """Check Bronze, the accounts and Gold, and Silver against a rebuild."""
    from medallion_lab.cli.terminal import Terminal
    from medallion_lab.contract.load import load_product
    from medallion_lab.pipeline import verify as checks

    product, terminal = load_product(product_path()), Terminal()
    try:
        found = checks.verify(product, settings_for(product.folder), terminal)
    finally:
        terminal.clear()
    if as_json:
        print_json(asdict(found))
    else:
        for paragraph in found.paragraphs:
            say(paragraph, level="error" if paragraph in found.differences else "info")
    return 1 if found.differences else 0


@click.command()
@product_option
def rebuild() -> int:
    """Make Silver and Gold again from Bronze and the decisions, and publish."""
    return launch("rebuild", {})


@click.command()
@click.option("--days", type=int, metavar="N", help="How many days to keep.  [default: the product's retention, or 90]")
@click.option("--versions", type=int, metavar="N", help="How many versions to keep.  [default: the same, or 10]")
@product_option
def prune(**fields: Any) -> int:
    """Drop old versions, replaced deliveries and the history of old runs."""
    return launch("prune", fields)


COMMANDS = (verify, rebuild, prune)

"""The lab's commands. What they play is in `medallion_scenarios`."""

import os
import shutil
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from medallion_lab.cli.options import LAB, LAB_MARK, PRODUCT, is_lab, product_folder, product_path, settings_for
from medallion_lab.cli.output import print_records, say
from medallion_lab.errors import UsageError

if TYPE_CHECKING:
    from medallion_lab.contract.model import Product
    from medallion_lab.settings import Settings
    from medallion_scenarios.catalog import Scenario

WIDEST = 100


@click.command()
def demo() -> None:
    """Watch six incidents handled, on a built-in product."""
    from medallion_scenarios.catalog import DEMO, INTRODUCTION, THINGS_TO_TRY

    say("Medallion Lab: the data pipeline that knows what to do when data is bad", bold=True)
    say(f"\n{_wrapped(INTRODUCTION)}\n")
    folder = _play(DEMO)
    say("\nTry next", bold=True)
    width = max(map(len, THINGS_TO_TRY))
    for command, purpose in THINGS_TO_TRY.items():
        say(f"  {command:<{width}}  # {purpose}")
    say(f"\nEvery rule that you saw at work is in {folder / 'product.yaml'}.")
    if not is_lab(product_folder()):
        say(f"This folder has a product of its own. To look at the lab, add:  --product {folder}")


@click.command()
@click.argument("numbers", nargs=-1, required=True, metavar="N...")
def scenario(numbers: tuple[str, ...]) -> None:
    """Play some of the lab's incidents (01 to 06) and drills (07 to 10), such as 3, or 04 05 06."""
    from medallion_scenarios.catalog import find

    _play([find(number) for number in numbers])


def _play(scenarios: Sequence["Scenario"]) -> Path:
    """Give the lab's folder."""
    from medallion_lab.cli.terminal import Terminal
    from medallion_lab.contract.load import load_product
    from medallion_lab.defs.operator import open_operator

    class Narrator(Terminal):
        def note(self, level: str, message: str) -> None:
            self.clear()
            if message.startswith("$ "):  # Left on one line, so that it can be copied.
                say(f"\n{self.indent}{message}", bold=True)
            else:
                say(f"\n{_wrapped(message, self.indent)}", level=level)

    settings, narrator, summary = settings_for(product_folder()), Narrator("  "), []
    folder = _set_up(settings)
    shown = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
    say(f"The lab's product and its inbox are in {shown}.")
    try:
        with open_operator(load_product(folder), settings, Terminal("    ")) as operator:
            for each in scenarios:
                say(f"\n{f'── {each.number}  {each.title} '.ljust(_width(), '─')}", bold=True)
                summary.append(each.play(operator, narrator))
    finally:
        narrator.clear()
    say(f"\n{'── Each ended as it should '.ljust(_width(), '─')}\n", bold=True)
    print_records(summary, list(summary[0]))
    return shown


def served_product(named: Path | None = None) -> "Product":
    """The product that is named, else the one in this folder, else the lab. It works outside a command too."""
    from medallion_lab.contract.document import PRODUCT_FILE
    from medallion_lab.contract.load import load_product

    with click.Context(demo, parent=click.get_current_context(silent=True)) as context:
        if named:
            context.meta[PRODUCT] = named
        path = product_path()
        if PRODUCT not in context.meta and (is_lab(path) or not os.path.lexists(path / PRODUCT_FILE)):
            path = _set_up(settings_for(path))
    return load_product(path)


def _set_up(settings: "Settings") -> Path:
    """Copy the product into the home, unless that would disturb something that is not the lab's."""
    from medallion_lab.contract.document import PRODUCT_FILE, product_name
    from medallion_lab.ledger import open_ledger
    from medallion_scenarios.readings import PRODUCT as LAB_PRODUCT
    from medallion_scenarios.workspace import check_ledger, copy_product

    folder, own = settings.home / LAB, product_folder() / PRODUCT_FILE
    if own.is_file() and not is_lab(own.parent) and product_name(own) == LAB_PRODUCT:
        raise UsageError(f"{own} is named {LAB_PRODUCT}, like the lab's product. Run the lab from another folder.")
    if folder.exists() and not is_lab(folder):
        raise UsageError(f"{folder} is in the way of the lab. Set MEDALLION_HOME to another folder.")
    with open_ledger(settings) as db, db.lock(LAB):
        check_ledger(db, folder)
        (settings.make_home() / LAB_MARK).touch()
        copy_product(folder)
    return folder


def _width() -> int:
    return min(shutil.get_terminal_size((WIDEST, 0)).columns, WIDEST)


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, _width(), initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)


COMMANDS = (demo, scenario)

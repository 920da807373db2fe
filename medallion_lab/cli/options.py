"""Options that several commands share, and the product and the ledger that they name."""

import getpass
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from medallion_lab.errors import UsageError
from medallion_lab.settings import Settings

if TYPE_CHECKING:
    from medallion_lab.warehouse.db import Db

F = TypeVar("F", bound=Callable[..., Any])
PRODUCT = "medallion.product"
LAB = "lab"
LAB_MARK = ".lab"  # In a home, beside the lab's folder: so a copy of that folder is an ordinary product.


def _remember_product(context: click.Context, _: click.Parameter, value: Path | None) -> None:
    if value:
        context.meta[PRODUCT] = value


def product_path() -> Path:
    """What `--product` named, before the command or after it; else the product in this folder; else the lab."""
    named: Path | None = click.get_current_context().meta.get(PRODUCT)
    if named:
        return named.absolute()
    here = Path.cwd()
    lab = Settings.from_env(here).home / LAB
    return lab if is_lab(lab) and not os.path.lexists(here / "product.yaml") else here


def product_folder() -> Path:
    path = product_path()
    return path.parent if path.is_file() else path


def is_lab(folder: Path) -> bool:
    folder = folder.resolve()
    return folder.name == LAB and (folder.parent / LAB_MARK).is_file()


def settings_for(folder: Path) -> Settings:
    """A product's home is by default inside its folder, but the lab's folder is inside its home."""
    settings = Settings.from_env(folder)
    if is_lab(folder) and not os.environ.get("MEDALLION_HOME"):
        return replace(settings, home=folder.resolve().parent)
    return settings


@contextmanager
def ledger() -> Iterator[tuple["Db", str]]:
    """The ledger, and the product's name. That is all that looking needs of the product file."""
    from medallion_lab.contract.document import locate, product_name
    from medallion_lab.ledger import open_ledger

    file = locate(product_path())
    name = product_name(file)
    with open_ledger(settings_for(file.parent)) as db:
        yield db, name


def keep_out_of_the_lab(folder: Path, name: str) -> None:
    """The ledger knows a product by its name, so the lab's namesake would inherit its made-up orders."""
    from medallion_lab.contract.document import PRODUCT_FILE, product_name

    lab = settings_for(folder).home / LAB
    if (
        not is_lab(folder)
        and is_lab(lab)
        and (lab / PRODUCT_FILE).is_file()
        and product_name(lab / PRODUCT_FILE) == name
    ):
        raise UsageError(
            f"The lab in {lab.parent} also has a product named {name}.\n"
            "Give yours another name, or set MEDALLION_HOME to another folder."
        )


product_option = click.option(
    "--product",
    type=click.Path(path_type=Path),
    metavar="DIR",
    callback=_remember_product,
    expose_value=False,
    help="The product's folder, in place of the current one.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON in place of tables.")
partition_option = click.option("--partition", default="", metavar="P", help="Only this partition, such as 2026-06-24.")
rule_option = click.option("--rule", default="", help="Only the records that failed this rule.")
where_option = click.option("--where", default="", metavar="SQL", help="A condition on the records' original text.")


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user often has none.
        raise click.UsageError("You have no login name here. Say who decides with --by NAME.") from None


def decision_options(command: F) -> F:
    command = click.option("--by", default=_login_name, help="Who decides.  [default: your login name]")(command)
    return click.option("--reason", required=True, help="Why. It goes on record.")(command)


def assignments(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    pairs = [value.partition("=") for value in values]
    if not all(equals for _, equals, _ in pairs):
        raise click.BadParameter("write it as COLUMN=VALUE")
    return {column.strip(): value for column, _, value in pairs}

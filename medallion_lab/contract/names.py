"""What may be a name."""

import re
from collections.abc import Collection

from medallion_lab.contract.document import Place
from medallion_lab.wording import unknown

POSTGRES_LIMIT = 63
SYSTEM_COLUMNS = {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"}


def check_name(name: str, place: Place, suffix: str = "") -> None:
    """A product, table or source is named in SQL, paths and labels without quotes."""
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        place.refuse(f"'{name}' must start with a lower-case letter and hold only those, digits and underscores")
    check_length(name, place, POSTGRES_LIMIT - len(suffix))


def check_columns(names: Collection[str], place: Place) -> None:
    seen = set()
    for name in names:
        at = place.at(name)
        if name.startswith("_") or not name.strip() or not name.isprintable() or name in SYSTEM_COLUMNS:
            at.refuse(f"'{name}' cannot name a column (`_…` and PostgreSQL's system columns are taken); rename it")
        if name.lower() in seen:
            at.refuse(f"two columns are named '{name}', letter case aside")
        seen.add(name.lower())
        check_length(name, at)


def check_known(what: str, name: str, valid: Collection[str], place: Place) -> None:
    if name not in valid:
        place.refuse(unknown(what, name, valid))


def check_length(name: str, place: Place, limit: int = POSTGRES_LIMIT) -> None:
    if len(name.encode()) > limit:
        place.refuse(f"'{name}' is too long: PostgreSQL cuts names at {POSTGRES_LIMIT} bytes, so use {limit} at most")

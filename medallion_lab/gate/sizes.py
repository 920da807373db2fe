"""SQL that is true for a record that PostgreSQL could not store or index."""

from collections.abc import Mapping

from medallion_lab.contract.limits import KEY_BYTES, ROW_BYTES
from medallion_lab.contract.model import Dataset
from medallion_lab.contract.rules import Builtin
from medallion_lab.contract.types import ColumnType

# With its padding. Longer text is compressed to this size, or moved out of the row.
LONGEST_TEXT = 27
FIXED_SIZES = {"text": LONGEST_TEXT, "integer": 8, "float": 8, "timestamp": 8, "date": 7, "boolean": 1}


def long_keys(dataset: Dataset, texts: Mapping[str, str]) -> dict[str, str]:
    """A condition for each text column that is in an index."""
    key = [name for name in dataset.key if dataset.columns[name].type.kind == "text"]
    others = (dataset.rules[Builtin.WELL_FORMED].spec.arguments or {}).get("indexed", ())
    conditions: dict[str, str] = {}
    for index in (*([name] for name in others), key):
        size = " + ".join(f"coalesce(strlen({texts[name]}), 0)" for name in index)
        conditions |= dict.fromkeys(index, f"{size} > {KEY_BYTES}")
    return conditions


def wide_row(dataset: Dataset, texts: Mapping[str, str]) -> str | None:
    """None where every record fits, as it does below about 280 columns."""
    types = {name: column.type for name, column in dataset.columns.items()}
    aligned = sum(type_.kind in ("integer", "float", "timestamp") for type_ in types.values())
    room = ROW_BYTES - 7 * min(aligned, len(types) - aligned)
    if sum(map(_largest, types.values())) <= room:
        return None
    sizes = []
    for name, type_ in types.items():
        short = f"when strlen({texts[name]}) < 24 then strlen({texts[name]}) + 1" if type_.kind == "text" else ""
        sizes.append(f"case {short} when {texts[name]} is not null then {_largest(type_)} end")
    return f"coalesce(list_sum([{', '.join(sizes)}]), 0) > {room}"


def _largest(type_: ColumnType) -> int:
    return FIXED_SIZES.get(type_.kind) or 7 + type_.precision // 2

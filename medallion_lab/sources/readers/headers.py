"""Match a source's column names to the contract's, whatever their case, spaces and punctuation."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from medallion_lab.errors import UnreadableError
from medallion_lab.sources.readers.cells import show_nul, trim
from medallion_lab.wording import listed

_LONGEST_TO_FOLD = 1000


@dataclass(frozen=True)
class Columns:
    positions: dict[str, int]
    """Where each wanted column that the source has stands, from 0."""
    missing: list[str]
    extra: list[str]


def fold(name: str) -> str:
    """Reduce a name to its letters, marks and digits. One that has none, such as `#`, stands for itself."""
    return _folded(name) if len(name) <= _LONGEST_TO_FOLD else trim(name)


@lru_cache(maxsize=4096)
def _folded(name: str) -> str:
    plain = unicodedata.normalize("NFKC", name).casefold()
    return "".join(char for char in plain if unicodedata.category(char)[0] in "LMN") or trim(plain)


def match_columns(names: Sequence[str], wanted: Mapping[str, str], file: str) -> Columns:
    """Find each of the `wanted` columns among the `names` that `file` has."""
    names = [trim(name) for name in names]
    alike = defaultdict(list)
    for position, name in enumerate(names):
        if name:
            alike[fold(name)].append(position)
    variants = defaultdict(set)
    for header in wanted.values():
        variants[fold(header)].add(_with_symbols(header))

    positions = {}
    for column, header in wanted.items():
        found = alike[fold(header)]
        if len(variants[fold(header)]) > 1:
            # The contract itself tells `margin` from `margin %`, so neither may stand in for the other.
            found = [position for position in found if _with_symbols(names[position]) == _with_symbols(header)]
        if found:
            positions[column] = _only(found, names, header, file)
    taken = set(positions.values())
    return Columns(
        positions,
        missing=[column for column in wanted if column not in positions],
        extra=[show_nul(name) for position, name in enumerate(names) if name and position not in taken],
    )


def _with_symbols(name: str) -> str:
    return re.sub(r"[\s_.-]", "", unicodedata.normalize("NFKC", name).casefold())


def _only(found: list[int], names: list[str], header: str, file: str) -> int:
    best = [position for position in found if names[position] == trim(header)] or found
    if len(best) > 1:
        places = listed([f"{names[position]!r} (column {position + 1})" for position in best], separator=" and ")
        raise UnreadableError(
            f"{file} has a duplicate column {header!r}: {places}. "
            "Rename one in the file or, if they are spelt differently, give the exact spelling with `from`."
        )
    return best[0]

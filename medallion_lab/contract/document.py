"""A YAML file whose scalars are still text, and which knows the line of everything in it."""

import json
import re
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

import yaml

from medallion_lab.contract.limits import NESTING, PRODUCT_BYTES, in_bytes
from medallion_lab.errors import ProductError

Steps = tuple[str | int, ...]

PRODUCT_FILE = "product.yaml"
MERGE = "tag:yaml.org,2002:merge"
LITERAL = re.compile(r"true|false|null|-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?")
UNSTORABLE = re.compile(r"[\0\ud800-\udfff]")


class Unquoted(str):
    """A bare scalar. It is text, so `NO` and `010` survive, until a reader asks for its literal."""

    __slots__ = ()

    def literal(self) -> Any:
        return json.loads(self.lower()) if LITERAL.fullmatch(self.lower()) else str(self)


@dataclass(frozen=True)
class Place:
    """A position in the product file."""

    file: Path
    lines: dict[Steps, int]
    steps: Steps = ()

    def at(self, *steps: str | int) -> "Place":
        return Place(self.file, self.lines, (*self.steps, *steps))

    def __str__(self) -> str:
        known = (self.steps[:size] for size in range(len(self.steps), -1, -1))
        line = next((self.lines[steps] for steps in known if steps in self.lines), 1)
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.steps)
        return f"{self.file.name}, line {line}" + (f" ({path[1:]})" if path else "")

    def refuse(self, problem: str) -> NoReturn:
        raise ProductError(f"{self}: {problem}")


def locate(path: Path) -> Path:
    """`path`, or the `product.yaml` in it."""
    file = (path / PRODUCT_FILE if path.is_dir() else path).absolute()
    if not file.is_file():
        raise ProductError(
            f"There is no product at {file}.\nName its folder with --product, draft one with `medallion init FILE...`, "
            "or see the lab:  medallion demo"
        )
    return file


def product_name(file: Path) -> str:
    written, place = read_document(file)
    if not isinstance(written.get("name"), str):
        place.refuse("`name` is missing")
    return str(written["name"])


def read_text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise ProductError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise ProductError(f"Cannot read {file}: {error.strerror}.") from None


def read_document(file: Path) -> tuple[Any, Place]:
    place = Place(file, {})
    too_large = (
        f"{file.name} is larger than a product file may be: {in_bytes(PRODUCT_BYTES)}, with aliases written out."
    )
    try:
        if file.is_file() and file.stat().st_size > PRODUCT_BYTES:
            raise ProductError(too_large)
        root = yaml.compose(read_text(file), Loader=yaml.SafeLoader)
        if not isinstance(root, yaml.MappingNode):
            place.refuse("a product file starts with keys such as `name`, `owner` and `datasets`")
        if _size(root, 1, {}) > PRODUCT_BYTES:
            raise ProductError(too_large)
        return _plain(root, place), place
    except yaml.YAMLError as error:
        problem = str(error).replace('in "<unicode string>", ', "at ")
        raise ProductError(f"{file.name} is not valid YAML: {problem}") from None
    except RecursionError:
        raise ProductError(f"{file.name} is nested more than {NESTING} deep, or an alias refers to itself.") from None


def _size(node: yaml.Node, depth: int, known: dict[tuple[int, int], int]) -> int:
    """About how long the node is without aliases, found without writing them out."""
    if isinstance(node, yaml.ScalarNode):
        return len(node.value) + 1
    if depth > NESTING:
        raise RecursionError
    if (id(node), depth) not in known:
        parts = chain.from_iterable(node.value) if isinstance(node, yaml.MappingNode) else node.value
        known[id(node), depth] = 2 + sum(_size(part, depth + 1, known) for part in parts)
    return known[id(node), depth]


def _plain(node: yaml.Node, place: Place) -> Any:
    place.lines.setdefault(place.steps, node.start_mark.line + 1)
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, place.at(index)) for index, item in enumerate(node.value)]
    if isinstance(node, yaml.MappingNode):
        return _mapping(node, place)
    if UNSTORABLE.search(node.value):
        place.refuse("text cannot hold a NUL or half a surrogate pair")
    return node.value if getattr(node, "style", None) else Unquoted(node.value)


def _mapping(node: yaml.MappingNode, place: Place) -> dict[Hashable, Any]:
    merged: dict[Hashable, Any] = {}
    own: set[str] = set()
    for key, value in node.value:
        if key.tag == MERGE:
            for base in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                if not isinstance(base, yaml.MappingNode):
                    place.refuse("`<<` merges a mapping")
                merged |= {name: item for name, item in _mapping(base, place).items() if name not in merged}
            continue
        if not isinstance(key, yaml.ScalarNode):
            place.refuse("a key must be a word; quote a value that starts with `{`")
        if UNSTORABLE.search(key.value):
            place.refuse("a key cannot hold a NUL or half a surrogate pair")
        inner = place.at(key.value)
        place.lines[inner.steps] = key.start_mark.line + 1
        if key.value in own:
            inner.refuse(f"'{key.value}' is written twice")
        own.add(key.value)
        merged[key.value] = None if value.tag.endswith(":null") else _plain(value, inner)
    return merged

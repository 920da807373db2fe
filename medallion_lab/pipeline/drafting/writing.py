"""The draft as YAML that a person would have written."""

import json
import re
import textwrap
from collections.abc import Iterator, Sequence

import yaml

from medallion_lab.contract.schema import SCHEMA_FILE
from medallion_lab.pipeline.drafting.sketch import Sketch
from medallion_lab.wording import counted

WIDTH = 110


def product_text(name: str, owner: str, sketches: Sequence[Sketch]) -> str:
    lines = [
        f"# yaml-language-server: $schema={SCHEMA_FILE}",
        "# A draft that fits the files it was made from. After each edit:  medallion check",
        f"name: {_flow(name)}",
        f"owner: {_flow(owner)}  # who answers for bad data",
        "timezone: UTC  # of timestamps without an offset",
        "",
        "datasets:",
        *(line for sketch in sketches for line in _dataset(sketch)),
        "gold:  # what consumers read: PostgreSQL queries over the datasets",
        *(line for sketch in sketches for line in _gold(sketch)),
    ]
    return "\n".join([*lines, ""])


def _dataset(sketch: Sketch) -> Iterator[str]:
    yield f"  {_flow(sketch.name)}:  # {counted(sketch.rows, 'record')} in {counted(len(sketch.group.members), 'file')}"
    for remark in sketch.remarks:
        yield from _wrapped(_printable(remark), "    # ")
    yield f"    source: {_flow(sketch.source)}"
    if sketch.key:
        yield f"    key: {_flow([field.name for field in sketch.key])}"
    yield from (f"    {option}: {_flow(value)}" for option, value in sketch.options.items())
    yield "    columns:"
    for field in sketch.fields:
        remark = f"  # {_printable(field.remark)}" if field.remark else ""
        yield f"      {_flow(field.name)}: {_flow({'type': str(field.type), **field.options})}{remark}"
    if sketch.rules:
        yield "    rules:  # a warning tags the row; without `severity`, the record is quarantined"
        yield from (f"      - {_flow(rule)}" for rule in sketch.rules)
    yield ""


def _gold(sketch: Sketch) -> Iterator[str]:
    yield f"  {_flow(sketch.name)}:"
    query = _wrapped(f"select {', '.join(field.name for field in sketch.fields)} from {sketch.name}", "      ")
    yield from ["    sql: >-", *query] if query[1:] else [f"    sql: {query[0].strip()}"]
    if not sketch.rows:
        yield "    allow_empty: true"


def _wrapped(text: str, indent: str) -> list[str]:
    return textwrap.wrap(
        text, WIDTH, initial_indent=indent, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _flow(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    if not isinstance(value, str):
        return json.dumps(value) if isinstance(value, int) else str(value)
    if re.fullmatch(r"[A-Za-z][\w./-]*|\d+%", value, re.ASCII) and yaml.safe_load(value) == value:
        return value
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=2**30).strip()


def _printable(text: str) -> str:
    """A line break in a header must not end the comment that names it."""
    return "".join(char if char.isprintable() else " " for char in text)

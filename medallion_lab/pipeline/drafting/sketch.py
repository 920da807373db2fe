"""A dataset while it is being drafted."""

from dataclasses import dataclass, field
from typing import Any

from medallion_lab.contract.types import ColumnType
from medallion_lab.gate.engine import quoted
from medallion_lab.pipeline.drafting.groups import Group

TEXT = ColumnType("text")


@dataclass
class Field:
    name: str
    value: str
    """SQL for its typed value, on the sketch's table."""
    type: ColumnType = TEXT
    options: dict[str, Any] = field(default_factory=dict)
    remark: str = ""
    """What the user should decide."""
    full: bool = False
    """No cell is empty."""


@dataclass
class Sketch:
    name: str
    group: Group
    source: dict[str, Any]
    fields: list[Field] = field(default_factory=list)
    key: list[Field] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    rules: list[dict[str, Any]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    rows: int = 0
    """The well-formed records."""

    @property
    def table(self) -> str:
        """Holds those records as text, with `_line` and `_partition`."""
        return quoted(f"text of {self.name}")

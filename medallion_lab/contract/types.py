"""The column types, and the values that a contract may write for each."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal, InvalidOperation

from medallion_lab.wording import unknown

SQL_NAMES = {
    "text": "text",
    "integer": "bigint",
    "decimal": "numeric",
    "float": "double precision",
    "boolean": "boolean",
    "date": "date",
    "timestamp": "timestamp with time zone",
}
TRUE_WORDS = ("true", "t", "yes", "y", "1")
FALSE_WORDS = ("false", "f", "no", "n", "0")
MAX_PRECISION = 38
MAX_EXPONENT = 324
"""Beyond that of any float."""

Value = str | Decimal | bool | date | datetime


@dataclass(frozen=True)
class ColumnType:
    kind: str
    precision: int = 0
    scale: int = 0

    @classmethod
    def parse(cls, text: str) -> "ColumnType":
        if found := re.fullmatch(r"decimal\s*\(\s*(\d+)\s*,\s*(\d+)\s*\)", text):
            precision, scale = map(int, found.groups())
            if not (1 <= precision <= MAX_PRECISION and scale <= precision):
                raise ValueError(f"a decimal has 1 to {MAX_PRECISION} digits, and no more than that after the point")
            return cls("decimal", precision, scale)
        if text.startswith("decimal"):
            raise ValueError('write a decimal with its digits and in quotes, such as "decimal(12,2)"')
        if text not in SQL_NAMES:
            raise ValueError(unknown("type", text, SQL_NAMES))
        return cls(text)

    def __str__(self) -> str:
        return self.kind + self._digits

    @property
    def sql(self) -> str:
        """The name that PostgreSQL prints, which DuckDB reads too."""
        return SQL_NAMES[self.kind] + self._digits

    @property
    def _digits(self) -> str:
        return f"({self.precision},{self.scale})" if self.precision else ""

    @property
    def is_number(self) -> bool:
        return self.kind in ("integer", "decimal", "float")

    @property
    def is_time(self) -> bool:
        return self.kind in ("date", "timestamp")

    def read(self, text: str) -> Value:
        """Give a bound or an allowed value the column's type."""
        try:
            if self.is_number and (exact := Decimal(text)).is_finite() and abs(exact.adjusted()) <= MAX_EXPONENT:
                return exact
            if self.is_time:
                return date.fromisoformat(text) if self.kind == "date" else datetime.fromisoformat(text)
        except (ValueError, InvalidOperation):
            pass
        if self.kind == "boolean" and text.lower() in TRUE_WORDS + FALSE_WORDS:
            return text.lower() in TRUE_WORDS
        if self.kind == "text":
            return text
        raise ValueError(f"'{text}' is not a valid {self}")

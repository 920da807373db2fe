"""The small value types of the product file."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Annotated, Any
from zoneinfo import available_timezones

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, PlainValidator, WithJsonSchema

from medallion_lab.contract.document import Unquoted
from medallion_lab.contract.types import ColumnType
from medallion_lab.wording import unknown

SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
# An expectation's arguments that are names, patterns, or values that take their column's type.
TEXTUAL = re.compile(r"column(_A|_B|_list|_set)?|value_set|(regex|like_pattern)(_list)?|strftime_format")


def _share(text: object) -> Decimal:
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?%", str(text))):
        raise ValueError(f"'{text}' is not a percentage; write it like 5%")
    return Decimal(found[1]) / 100


def _duration(text: object) -> timedelta:
    if not (found := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?(ms|s|m|h|d)", str(text))):
        raise ValueError(f"'{text}' is not a duration; write it like 30s, 15m, 2h or 1d")
    return timedelta(seconds=float(found[1]) * SECONDS[found[2]])


def _timezone(name: str) -> str:
    if name != "UTC" and name not in available_timezones():
        raise ValueError(unknown("time zone", name, available_timezones()))
    return name


def _cron(text: str) -> str:
    try:
        CronSim(text, datetime.now(UTC))
    except CronSimError as error:
        raise ValueError(f"'{text}' is not a cron line ({str(error).lower()}); write it like \"15 2 * * *\"") from None
    return text


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f"unknown encoding '{name}'; usual ones are utf-8, utf-16, cp1252 and latin-1") from None
    return name


def _literals(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: item if TEXTUAL.fullmatch(key) else _literals(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_literals(item) for item in value]
    return value.literal() if isinstance(value, Unquoted) else value


def _written_as(parse: Callable[[Any], Any], pattern: str) -> tuple[Any, ...]:
    schema = WithJsonSchema({"type": "string", "pattern": pattern})
    return PlainValidator(parse), PlainSerializer(str), schema


Text = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
Scalar = Annotated[str, WithJsonSchema({"type": ["string", "number", "boolean"]})]
Share = Annotated[Decimal, *_written_as(_share, r"^\d+(\.\d+)? ?%$")]
Duration = Annotated[timedelta, *_written_as(_duration, r"^\d+(\.\d+)? ?(ms|s|m|h|d)$")]
Type = Annotated[
    ColumnType,
    *_written_as(
        lambda text: ColumnType.parse(str(text)),
        r"^(text|integer|float|boolean|date|timestamp|decimal\s*\(\s*\d+\s*,\s*\d+\s*\))$",
    ),
]
Timezone = Annotated[str, AfterValidator(_timezone)]
Cron = Annotated[str, AfterValidator(_cron)]
Encoding = Annotated[str, AfterValidator(_encoding)]
Arguments = Annotated[dict[str, Any], BeforeValidator(_literals)]

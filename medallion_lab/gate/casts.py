"""SQL that gives a cell's exact value, or NULL."""

from collections.abc import Sequence

from medallion_lab.contract.types import FALSE_WORDS, TRUE_WORDS, ColumnType
from medallion_lab.gate.engine import literal, text_list


def usual_value(text: str, type_: ColumnType, timezone: str) -> str:
    """Only the spelling that most files have: NULL here means that the thorough cast must look."""
    if type_.is_number:
        return _usual_number(text, type_)
    if type_.kind == "date":
        return f"case when length({text}) = 10 then iso_local({text})::date end"
    return f"coalesce({_instant(f'iso_local({text})', timezone)}, iso_zoned({text}))"


def _instant(wall_clock: str, timezone: str) -> str:
    """DuckDB's calendar is slow, and UTC needs none."""
    if timezone == "UTC":
        return f"make_timestamptz(epoch_us({wall_clock}))"
    return f"in_zone({wall_clock}, {literal(timezone)})"


def exact_number(text: str, type_: ColumnType, mark: str) -> str:
    if mark == ",":
        return _plain_number(f"from_comma({text})", type_)
    return f"coalesce({_usual_number(text, type_)}, {_plain_number(f'from_point({text})', type_)})"


def _plain_number(text: str, type_: ColumnType) -> str:
    if type_.kind == "float":
        return _usual_number(text, type_)
    return f"coalesce({_usual_number(text, type_)}, {_usual_number(f'without_exponent({text})', type_)})"


def _usual_number(text: str, type_: ColumnType) -> str:
    if type_.kind == "float":
        return f"exact_float({text})"
    fraction = rf"\d{{0,{type_.scale}}}0*"
    form = literal(rf"[+-]?(\d+(\.{fraction})?|\.0+" + (rf"|\.\d{{1,{type_.scale}}}0*)" if type_.scale else ")"))
    return f"case when regexp_full_match({text}, {form}) then try_cast({text} as {type_.sql}) end"


def exact_time(text: str, type_: ColumnType, formats: Sequence[str], timezone: str) -> str:
    """Read the given formats, and ISO 8601 unless one of them could be mistaken for it."""
    iso = not any(form.startswith("%Y-%d") for form in formats)
    zoned = [form for form in formats if "%z" in form]
    local = [form for form in formats if form not in zoned]
    local_readings = [f"spelt_time({text}, {text_list(local)})"] if local else []
    wall_clock = f"coalesce({', '.join([*local_readings, f'iso_local({text})' if iso else 'null'])})::timestamp"
    if type_.kind == "date":
        return f"whole_day(coalesce({wall_clock}, iso_midnight({text})))"
    readings = [_instant(wall_clock, timezone), f"iso_instant({text})" if iso else "null"]
    if zoned:
        readings.append(f"spelt_time(regexp_replace({text}, '(Z|UTC|GMT)$', '+00:00'), {text_list(zoned)})")
    return f"coalesce({', '.join(readings)})"


def exact_boolean(text: str) -> str:
    true, false = (", ".join(map(literal, words)) for words in (TRUE_WORDS, FALSE_WORDS))
    return f"case when lower({text}) in ({true}) then true when lower({text}) in ({false}) then false end"

"""SQL that gives a cell's exact value, or NULL."""

from collections.abc import Sequence

from medallion_lab.contract.types import FALSE_WORDS, TRUE_WORDS, ColumnType
from medallion_lab.gate.engine import literal, text_list

COMMA_OR_NATIVE = ",."
"""The spelling of a column whose text has decimal commas, and which may hold natively typed numbers too."""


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
    """The commonest spellings come first: `coalesce` computes the rest only for the cells that they leave."""
    if mark == ".":
        readings = [_usual_number(text, type_), _grouped_number(text, type_, ",", ".")]
    else:
        readings = [_grouped_number(text, type_, ".", ",")]
    return f"coalesce({', '.join(readings)}, {_plain_number(plain_spelling(text, mark), type_)})"


def plain_spelling(text: str, mark: str) -> str:
    return {".": "from_point", ",": "from_comma", COMMA_OR_NATIVE: "from_comma_or_native"}[mark] + f"({text})"


def _grouped_number(text: str, type_: ColumnType, group: str, mark: str) -> str:
    places = 20 if type_.kind == "float" else type_.scale
    form = rf"-?(\d{{1,38}}|[1-9]\d{{0,2}}([{group}]\d{{3}}){{1,12}})([{mark}]\d{{0,{places}}}0*)?"
    plain = f"replace({text}, ',', '')" if mark == "." else f"replace(replace({text}, '.', ''), ',', '.')"
    return f"case when regexp_full_match({text}, '{form}') then try_cast({plain} as {type_.sql}) end"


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
    """Read the given formats, and ISO 8601. Beside a format that looks like it, its year needs a plus sign."""
    iso = text
    if any(form.startswith("%Y-%d") for form in formats):
        iso = f"case when starts_with({text}, '+') then {text}[2:] end"
    zoned = [form for form in formats if "%z" in form]
    local = [form for form in formats if form not in zoned]
    local_readings = [f"spelt_time({text}, {text_list(local)})"] if local else []
    wall_clock = f"coalesce({', '.join([*local_readings, f'iso_local({iso})'])})::timestamp"
    if type_.kind == "date":
        return f"whole_day(coalesce({wall_clock}, iso_midnight({iso})))"
    readings = [_instant(wall_clock, timezone), f"iso_instant({iso})"]
    if zoned:
        readings.append(f"spelt_time(regexp_replace({text}, '(Z|UTC|GMT)$', '+00:00'), {text_list(zoned)})")
    return f"coalesce({', '.join(readings)})"


def exact_boolean(text: str) -> str:
    true, false = (", ".join(map(literal, words)) for words in (TRUE_WORDS, FALSE_WORDS))
    return f"case when lower({text}) in ({true}) then true when lower({text}) in ({false}) then false end"

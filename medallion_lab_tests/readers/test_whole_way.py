"""Odd text in every format, from the file to the published view, with Python's own types as the judge."""

import csv
import io
import json
import math
import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import pyarrow as pa

from medallion_lab.contract.limits import RECORD_BYTES
from medallion_lab_tests.readers.books import columnar, xlsx
from medallion_lab_tests.readers.saving import seeds

ZONE = ZoneInfo("Europe/Paris")
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
TYPES = {"n": "integer", "d": "decimal(20,4)", "f": "float", "day": "date", "at": "timestamp", "note": "text"}
NUMBER = [
    ["", "", "-", "+"],
    ["0", "7", "007", "9" * 16, "9" * 17, str(2**63 - 1), str(2**63), str(2**53 + 1), "1" + "0" * 400],
    ["", "", ".", ".0", ".5", ".0001", ".00005", "." + "0" * 60, "." + "0" * 60 + "1"],
    ["", "", "", "e0", "E3", "e-4", "e+18", "e-19", "e99", "e308", "e-400", "e99999999999"],
]
DAY = [
    ["0000", "0001", "1582", "1900", "2024", "2026", "2026", "9999"],
    ["-01-01", "-02-29", "-03-29", "-10-10", "-10-25", "-12-31"],
]
TIME = [
    [" 00:00:00", "T02:30:00", " 12:00:00", " 23:59:59", "T23:59:60", " 24:00:00", " 10:60:00"],
    ["", "", ".5", ".999999", ".9999999", ".123456000"],
    ["", "", "Z", "+14:00", "-12:00", "+05:45"],
]
NOTE = [["a", "\0", "\x01", "\\", "\\.", "'", '"', "%s", "{}", "\\u0000", "\uffff", "😀", "\u202e", "\\N", "a\nb"]] * 2
PARTS = {"n": NUMBER, "d": NUMBER, "f": NUMBER, "day": DAY, "at": DAY + TIME, "note": NOTE}


def number(text, places, limit):
    if abs(Decimal(text).adjusted()) > 999:
        return None if Decimal(text) else 0
    scaled = Fraction(Decimal(text)) * 10**places
    return Decimal(text) if scaled.denominator == 1 and -limit <= scaled < limit else None


def instant(text):
    """As the time since 1970, because in UTC it may be in the year 0 or 10000."""
    moment = datetime.fromisoformat(text)
    readings = {moment.replace(tzinfo=moment.tzinfo or ZONE, fold=fold) - EPOCH for fold in (0, 1)}
    return readings.pop() if len(readings) == 1 and not re.search(r"\.\d{6}0*[1-9]|24:00", text) else None


ORACLES = {
    "n": lambda text: number(text, 0, 2**63),
    "d": lambda text: number(text, 4, 10**20),
    "f": lambda text: float(text) if math.isfinite(float(text)) else None,
    "day": date.fromisoformat,
    "at": instant,
    "note": lambda text: None if "\0" in text else text,
}


def exact(column, text):
    try:
        return ORACLES[column](text)
    except (ValueError, OverflowError):
        return None


def odd_cells(count):
    return [(column, "".join(map(rng.choice, PARTS[column]))) for rng in seeds(count) for column in TYPES]


def files_of(records):
    rows = [["id", *TYPES], *([record.get(name, "") for name in ("id", *TYPES)] for record in records)]
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return {
        "csv": text.getvalue(),
        "jsonl": "\n".join(map(json.dumps, records)),
        "parquet": columnar(**{name: cells for name, *cells in zip(*rows, strict=True)}),
        "xlsx": xlsx(*rows, strings_to_formulas=False),
    }


def define(shop, formats):
    columns = {"id": {"type": "integer"}} | {name: {"type": type_} for name, type_ in TYPES.items()}
    dataset = {"key": ["id"], "columns": columns, "block_above": "100%"}
    # A rule makes the values travel back from PostgreSQL too.
    rules = [{"name": "read", "check": "num_nonnulls > 0 or concat(n, d, f, day, \"at\", note, local) = ''"}]
    shop.define(
        timezone=ZONE.key,
        datasets={name: dataset | {"source": {"files": f"inbox/a.{name}", "decimal": "."}} for name in formats},
        gold={
            f"all_{name}": {
                "sql": f"select *, at::date as local, num_nonnulls(n, d, f, day, at, note) from {name}",
                "rules": rules,
            }
            for name in formats
        },
    )


def published(shop, format_):
    found = shop.sql(f"select id, n, d, f, day, at - 'epoch', note from shop_published.all_{format_}")
    return {key: next(cell for cell in cells if cell is not None) for key, *cells in found}


def test_a_value_is_published_exactly_or_its_record_is_quarantined(shop):
    cells = odd_cells(150)
    files = files_of([{"id": str(key), column: text} for key, (column, text) in enumerate(cells)])
    define(shop, files)
    for format_, content in files.items():
        shop.write(f"inbox/a.{format_}", content)
    assert shop.run() == 0, shop.said
    right = {key: value for key, cell in enumerate(cells) if (value := exact(*cell)) is not None}
    for format_ in files:
        found = published(shop, format_)
        assert {cells[key]: value for key, value in found.items() if value != right.get(key)} == {}
        assert shop.accounts(format_) == {"accepted": len(found), "quarantined": len(cells) - len(found)}
        # Only an exponent of three digits or more is given up on.
        assert {cells[key] for key in right.keys() - found.keys() if not re.search(r"e-?\d{3}", cells[key][1])} == set()


def test_odd_text_can_be_drafted_from_and_checked(shop):
    cells = [*(cell for cell in odd_cells(20) if "\0" not in cell[1]), ("note", "a\0")]
    files = files_of([{"id": str(key), column: text} for key, (column, text) in enumerate(cells)])
    for format_, content in files.items():
        shop.write(f"inbox/{format_}.{format_}", content)
    (shop.folder / "product.yaml").unlink()
    assert shop.command("init " + " ".join(f"inbox/{format_}.{format_}" for format_ in files)) == 0, shop.said
    assert shop.command("check") == 0, shop.said
    for format_ in files:
        assert re.search(rf"^{format_} +1 +{len(cells)} +{len(cells) - 1} +1$", shop.said, re.MULTILINE), shop.said


def test_a_typed_value_that_no_column_can_hold_is_quarantined(shop):
    odd = {
        "n": pa.array([2.0, 2.5, 1e19, math.nan, math.inf]),
        "day": pa.array([1, 2**31 - 1, -(2**31), 2_932_897, -719_163], pa.date32()),
        "at": pa.array([1000, 1, 2**63 - 1, -(2**63) + 1, 10**18 + 1], pa.timestamp("ns", "UTC")),
    }
    table = {name: pa.nulls(15, odd[name].type if name in odd else pa.string()) for name in TYPES}
    for index, (name, values) in enumerate(odd.items()):
        table[name] = pa.concat_arrays([table[name][: 5 * index], values, table[name][5 * index + 5 :]])
    define(shop, ["parquet"])
    shop.write("inbox/a.parquet", columnar(id=list(range(15)), **table, **{"a\0b": pa.nulls(15)}))
    assert shop.run() == 0, shop.said
    assert published(shop, "parquet") == {0: 2, 5: date(1970, 1, 2), 10: timedelta(microseconds=1)}
    assert shop.accounts("parquet") == {"accepted": 3, "quarantined": 12}


def test_the_first_and_the_last_day_are_published_in_any_zone(shop):
    """In UTC these are in the years 0 and 10000, which Python does not have."""
    define(shop, ["jsonl"])
    shop.write("inbox/a.jsonl", '{"id": 1, "at": "0001-01-01 00:00:00"}\n{"id": 2, "at": "9999-12-31 23:59:59-12:00"}')
    assert shop.run() == 0
    found = shop.sql("select (at at time zone 'UTC')::text from shop_published.all_jsonl order by id")
    assert found == [("0001-12-31 23:50:39 BC",), ("10000-01-01 11:59:59",)]


def test_the_longest_record_is_kept_whole_in_the_quarantine_and_can_be_fixed(shop):
    line = "b,2026-03-01,1," + "\x01" * (RECORD_BYTES - 15)
    shop.deliver(1, "a,@,2", line, "\x01" * RECORD_BYTES)
    assert shop.run() == 0
    assert shop.value("select payload ->> '_raw' from medallion.quarantine where line = 3") == line
    shop.fix("_line = 3", order_id="b", day="2026-03-01", amount="1")
    assert (shop.replay(), shop.total) == (0, 3)

"""Each limit of docs/limits.md on files: just within it they are read, and past it refused, both under a cap."""

import gzip
import struct

import numpy as np
import pyarrow as pa
import pytest

from medallion_lab.contract import limits
from medallion_lab.contract.limits import EMPTY_LINES_ABOVE, FILE_COLUMNS, MB, NESTING, RECORD_BYTES
from medallion_lab.errors import UnreadableError
from medallion_lab.sources.readers import compression, text
from medallion_lab_tests.readers.books import PACKERS, columnar, edited, ods, saved_as_parquet, xlsx, zipped
from medallion_lab_tests.readers.capped import as_delivery, as_product, as_worksheet, capped

HEADER = b"id,day\n"
STRINGS, SHEET = "xl/sharedStrings.xml", "xl/worksheets/sheet1.xml"
PRODUCT = b"name: shop\nowner: me\ndatasets: {o: {source: {files: a.csv}, key: [], columns: {a: {type: text}}}}\n"


def wide_csv(count):
    return b"id,day" + b"".join(b",c%d" % index for index in range(count - 2)) + b"\n1" + b"," * (count - 1) + b"\n"


def nested_json(depth):
    return b'{"day": "[[{\\"", "id": ' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}\n"


def nested_parquet(depth):
    values = pa.array([1])
    for _ in range(depth - 1):
        values = pa.ListArray.from_arrays([0, 1], values)
    return saved_as_parquet(pa.table({"id": values}), store_schema=False)


def repeated_parquet(length, count, wrap=lambda values: values):
    values = pa.DictionaryArray.from_arrays(np.minimum(np.arange(count), 1), ["short", "x" * length])
    return saved_as_parquet(pa.table({"id": wrap(values)}), store_schema=False, dictionary_pagesize_limit=9 * MB)


def far_cell(reference):
    row = f'<row r="{reference.lstrip("ACDFQXZ")}"><c r="{reference}"><v>1</v></c></row></sheetData>'
    return edited(xlsx(["id", "day"]), SHEET, b"</sheetData>", row.encode())


def shared_text(length, count):
    return edited(xlsx(["id", "day"], *[["shared"]] * count), STRINGS, b">shared<", b">" + b"x" * length + b"<")


def repeated_rows():
    rows = b'<table:table-row table:number-rows-repeated="1000000"><table:table-cell table:number-columns-repeated="90"'
    end = b' office:value-type="float" office:value="1"/></table:table-row></table:table>'
    return edited(ods(["id", "day"]), "content.xml", b"</table:table>", rows + end)


def declaring(size, members):
    """A zip whose directory gives each member this size."""
    first, *entries = zipped(members).split(b"PK\x01\x02")
    return b"PK\x01\x02".join([first, *(entry[:20] + struct.pack("<I", size) + entry[24:] for entry in entries)])


DELIVERIES = {
    "longest.csv": (lambda: HEADER + b"1," + b"x" * (RECORD_BYTES - 2) + b"\n2,y\n", (2, 0)),
    "long.csv": (lambda: HEADER + b"1,y\n1," + "é".encode() * (RECORD_BYTES // 2) + b"\n2,y\n", "line 3 is longer"),
    "endless.jsonl.gz": (lambda: gzip.compress(b"[" * MB) * 50, "line 1 is longer than a record may be: 4 MB"),
    "unclosed.csv": (lambda: HEADER + b'1,"x\n' + (b"2," + b"y" * 997 + b"\n") * 20_000, (20_000, 1)),
    "widest.csv": (lambda: wide_csv(FILE_COLUMNS), (1, 0)),
    "wide.csv": (lambda: wide_csv(FILE_COLUMNS + 1), "more columns than a file may: 20,000"),
    "commas.csv": (lambda: HEADER + b"1,x\n2" + b"," * (RECORD_BYTES - 1) + b"\n", (1, 1)),
    "quotes.csv": (lambda: (b'x","' * 500 + b"\n") * 100, (0, 100)),
    "low.csv": (lambda: b"\n" * EMPTY_LINES_ABOVE + HEADER + b"1,x\n", (1, 0)),
    "lower.csv": (lambda: b"\n" * 30 * MB + HEADER + b"1,x\n", "more empty lines than a file may: 100,000"),
    "sparse.csv": (lambda: HEADER + b"1,x\n" + b"\n" * 5 * MB + b"2,y\n", (2, 0)),
    "sparse.jsonl": (lambda: b'{"id": 1}' + b"\n" * 2 * MB + b'{"id": 2}', (2, 0)),
    "keys.jsonl": (lambda: b"".join(b'{"id": 1, "k%d": 1}\n' % index for index in range(50_000)), (50_000, 0)),
    "deep.jsonl": (lambda: b"".join(map(nested_json, [NESTING, NESTING + 1, MB])), (1, 2)),
    "bomb.csv.zst": (lambda: PACKERS[".zst"](b"1,x\n" * 4 * MB) * 40, "more than 500 times its size"),
    "deepest.parquet": (lambda: nested_parquet(NESTING), (1, 0)),
    "deep.parquet": (lambda: nested_parquet(NESTING + 1), "nested more than 50 deep"),
    "wide.parquet": (lambda: columnar(**{f"c{n}": pa.nulls(0) for n in range(FILE_COLUMNS + 1)}), "more columns"),
    "longest.parquet": (lambda: columnar(id=["x" * (RECORD_BYTES - 1)], day=["y"]), (1, 0)),
    "long.parquet": (lambda: columnar(id=["x", "x" * RECORD_BYTES], day=["y", "y"]), "line 2 is longer"),
    "repeats.parquet": (lambda: repeated_parquet(30_000, 30_000), (30_000, 0)),
    "bomb.parquet": (lambda: repeated_parquet(MB, 30_000), "more than the limit of 20 GB"),
    "inner.parquet": (
        lambda: repeated_parquet(MB, 30_000, lambda values: pa.StructArray.from_arrays([values], ["a"])),
        "more than the limit of 20 GB",
    ),
    "far.xlsx": (lambda: far_cell("Z100000"), (1, 0)),
    "farther.xlsx": (lambda: far_cell("CQ1048576"), "Delete any far-off cell"),
    "farthest.xlsx": (lambda: far_cell("XFD1048576"), "spans too many cells"),
    "long.xlsx": (lambda: shared_text(RECORD_BYTES + 1, 1), "line 2 is longer"),
    "shared.xlsx": (lambda: shared_text(MB, 5000), "more memory than a workbook may"),
    "repeats.ods": (repeated_rows, "Delete any far-off cell"),
    "bomb.xlsx": (lambda: declaring(limits.WORKBOOK_BYTES + 1, {"[Content_Types].xml": ""}), "workbook may: 2 GB"),
}
WORKSHEETS = {name: DELIVERIES[name] for name in ("long.csv", "wide.csv", "farthest.xlsx", "bomb.xlsx")}


def aliases(first, each):
    return (
        f"a0: &a0 {first}\n" + "".join(f"a{n + 1}: &a{n + 1} {each.replace('@', f'*a{n}')}\n" for n in range(20))
    ).encode()


def columns(count):
    return PRODUCT.replace(b"a: {type: text}", b", ".join(b"c%d: {type: text}" % index for index in range(count)))


PRODUCTS = {
    "largest": (lambda: PRODUCT + b"#" * (limits.PRODUCT_BYTES - len(PRODUCT)), "shop"),
    "large": (lambda: PRODUCT + b"#" * limits.PRODUCT_BYTES, "larger than a product file may be: 2 MB"),
    "aliases": (lambda: aliases("[x]", "[@, @, @, @]"), "with aliases written out"),
    "merges": (lambda: aliases("{x: y}", "{<<: [@, @, @, @]}"), "with aliases written out"),
    "deep": (lambda: b"a: " + b"[" * NESTING + b"]" * NESTING, "nested more than 50 deep"),
    "deeper": (lambda: b"a: " + b"{a: " * 5000, "nested more than 50 deep"),
    "wide": (lambda: columns(limits.DATASET_COLUMNS + 1), "a dataset has 1,500 columns at most"),
    "key": (lambda: columns(17).replace(b"[]", str([f"c{n}" for n in range(17)]).encode()), "a key has 16 columns"),
    "exponent": (lambda: PRODUCT.replace(b"text", b"integer, max: 1e9999999999"), "is not a valid integer"),
    "surrogate": (lambda: PRODUCT.replace(b": me", b': "\\ud800"'), "line 2 (owner): text cannot hold"),
}


@pytest.mark.parametrize(
    ("work", "name", "content", "expected"),
    [
        pytest.param(work, name, *case, id=f"{work.__name__}-{name}")
        for work, cases in [(as_delivery, DELIVERIES), (as_worksheet, WORKSHEETS), (as_product, PRODUCTS)]
        for name, case in cases.items()
    ],
)
def test_a_file_is_read_or_refused_in_bounded_memory_and_time(tmp_path, work, name, content, expected):
    (tmp_path / name).write_bytes(content())
    result = capped(work, tmp_path / name)
    assert expected in result if isinstance(expected, str) else result == expected


@pytest.mark.parametrize("suffix", PACKERS)
def test_decompression_stops_at_its_limit(read_file, monkeypatch, suffix):
    content = HEADER + b"1,x\n"
    monkeypatch.setattr(compression, "UNPACKED_BYTES", len(content))
    assert read_file(f"a.csv{suffix}", PACKERS[suffix](content), ["id"]) == [["1"]]
    with pytest.raises(UnreadableError, match="decompresses to more than the limit"):
        read_file(f"a.csv{suffix}", PACKERS[suffix](content + b"\n"))


def test_no_line_gets_a_number_that_the_ledger_cannot_keep(read_file, monkeypatch):
    monkeypatch.setattr(text, "FILE_LINES", 2)
    assert read_file("a.csv", "id\n1\n", ["id"]) == [["1"]]
    with pytest.raises(UnreadableError, match="more lines than a file may"):
        read_file("a.csv", "id\n1\n2\n", ["id"])

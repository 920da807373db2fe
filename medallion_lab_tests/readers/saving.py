"""Random tables, the ways in which people save them, and what happens to files on their way."""

import csv
import io
import json
import os
import random
import re
from xml.sax.saxutils import escape

import pyarrow as pa

from medallion_lab.sources.readers.cells import SPACES
from medallion_lab_tests.readers.books import HEADER, PACKERS, ods, saved_as_parquet, xlsx

PIECES = [*"ab ,;|\t\n\"'\\{}[]<&=é😀\xa0", "\r\n", "007", "1.50", "1e5", "null", "2026-03-01", "_x0041_", "\\u0000"]


def seeds(count):
    """For a longer hunt:  READER_SEEDS=100 pytest medallion_lab_tests/readers  runs 100 times as many."""
    return map(random.Random, range(count * int(os.environ.get("READER_SEEDS", "1"))))


def some_table(rng):
    """The number in each row keeps a text of several lines from looking like several records."""
    return [
        [f"n{number}", *("".join(rng.choices(PIECES, k=rng.choice([0, 1, 2, 5]))) for _ in HEADER[1:])]
        for number in range(rng.randint(1, 12))
    ]


def as_read(table):
    return [[re.sub(r"\r\n?", "\n", cell).strip(SPACES) or None for cell in row] for row in table]


def _arranged(rng, table):
    """With the columns in any order, one too many, and their names in another case."""
    order, spell = rng.sample(range(4), 4), rng.choice([str, str.upper, " {}".format])
    rows = [[*map(spell, HEADER), "other"], *([*row, "x"] for row in table)]
    return [[row[position] for position in order] for row in rows]


def _encoded(rng, text):
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16"])
    return text.encode(encoding), {"encoding": encoding.removesuffix("-sig")}


def save_csv(rng, table):
    text, quoting = io.StringIO(), rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    titles = rng.choice([[], [["Orders"], []]])
    writer = csv.writer(text, delimiter=rng.choice(",;\t|"), quoting=quoting)
    writer.writerows([*titles, *_arranged(rng, table)])
    return _encoded(rng, text.getvalue().removesuffix(rng.choice(["", "\r\n"])))


def save_jsonl(rng, table):
    names, *rows = _arranged(rng, table)
    style = {"ensure_ascii": rng.random() < 0.5, "separators": rng.choice([(",", ":"), (" ,\t", " : ")])}
    lines = []
    for row in rows:
        members = [(name, cell or None) for name, cell in zip(names, row, strict=True) if cell or rng.random() < 0.5]
        lines.append(json.dumps(dict(rng.sample(members, len(members))), **style))
    return _encoded(rng, rng.choice(["\n", "\r\n", "\n\n"]).join(lines))


def save_parquet(rng, table):
    names, *rows = _arranged(rng, table)
    types = [pa.string(), pa.large_string(), pa.binary(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())]
    columns = [pa.array([cell or None for cell in column], rng.choice(types)) for column in zip(*rows, strict=True)]
    options = {
        "compression": rng.choice(["none", "snappy", "gzip", "zstd", "brotli", "lz4"]),
        "data_page_version": rng.choice(["1.0", "2.0"]),
        "row_group_size": rng.randint(1, 12),
        "use_dictionary": rng.random() < 0.5,
        "store_schema": rng.random() < 0.5,
    }
    return saved_as_parquet(pa.table(columns, names), write_page_checksum=True, **options), {}


def save_xlsx(rng, table):
    sheets = {"notes": [["About"]], "orders": [*rng.choice([[], [["Orders"], []]]), *_arranged(rng, table)]}
    inline = rng.random() < 0.5
    return xlsx(sheets=sheets, strings_to_formulas=False, constant_memory=inline), {}


def save_ods(rng, table):
    def paragraphs(cell):
        return escape(cell).replace("\r\n", "\n").replace("\n", "</text:p><text:p>")

    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    return ods(*([cell.format(paragraphs(each)) for each in row] for row in _arranged(rng, table))), {}


SAVERS = {".csv": save_csv, ".jsonl": save_jsonl, ".parquet": save_parquet, ".xlsx": save_xlsx, ".ods": save_ods}


def packed(rng, content, suffix):
    """Parallel compressors write several streams."""
    cut = rng.randint(1, len(content) - 1)
    parts = [content] if suffix == ".zip" or rng.random() < 0.5 else [content[:cut], content[cut:]]
    return b"".join(map(PACKERS[suffix], parts))


def damaged(rng, content):
    at, other, length = rng.randrange(len(content)), rng.randrange(len(content)), rng.randint(1, 40)
    before = content[:at]
    return rng.choice(
        [
            before,
            before + bytes([content[at] ^ 1 << rng.randrange(8)]) + content[at + 1 :],
            before + bytes([content[at] ^ 1 << rng.randrange(8)]) + content[at + 1 :],
            before + content[other : other + length] + content[at + rng.randint(0, 40) :],
            before + rng.randbytes(length) + content[at + length :],
            content[: rng.choice([0, 8])] + rng.randbytes(at),
        ]
    )

"""Whatever the bytes, a reader gives exact records, malformed records or a refusal."""

import json
import re
from datetime import date

import pyarrow as pa
import pytest

from medallion_lab.errors import UnreadableError
from medallion_lab.sources.readers import Reading
from medallion_lab.sources.readers.cells import SPACES, show_nul
from medallion_lab_tests.readers.books import HEADER, PACKERS, edited, saved_as_parquet, xlsx
from medallion_lab_tests.readers.saving import SAVERS, as_read, damaged, packed, seeds, some_table

# Opening a workbook starts a process.
COUNTS = {".csv": 100, ".jsonl": 40, ".parquet": 100, ".xlsx": 10, ".ods": 5}


@pytest.fixture
def read_or_refuse(open_file, rows):
    """None for a file that blocks its partition."""

    def read_or_refuse(name, content, **options):
        try:
            records = open_file(name, content, **options)
            found = rows(records)
        except UnreadableError as error:
            assert str(error).startswith(name)  # noqa: PT017
            return None
        return None if records.missing or not found else [raw or cells for _, raw, *cells in found]

    return read_or_refuse


@pytest.mark.parametrize("suffix", SAVERS)
def test_a_table_comes_back_exactly_however_it_was_saved(read_file, suffix):
    for rng in seeds(COUNTS[suffix]):
        table, packing = some_table(rng), rng.choice(["", *PACKERS])
        content, options = SAVERS[suffix](rng, table)
        content = packed(rng, content, packing) if packing else content
        assert read_file(f"a{suffix}{packing}", content, **options) == as_read(table)


@pytest.mark.parametrize("suffix", [".parquet", ".xlsx", ".ods"])
def test_a_damaged_file_with_checksums_is_read_exactly_or_refused(read_or_refuse, suffix):
    refused = 0
    for rng in seeds(3 * COUNTS[suffix]):
        table = some_table(rng)
        found = read_or_refuse(f"a{suffix}", damaged(rng, SAVERS[suffix](rng, table)[0]))
        assert found in (None, as_read(table))
        refused += found is None
    assert refused


def test_no_flipped_bit_in_parquet_s_footer_crashes_or_loses_a_row(read_or_refuse):
    content = saved_as_parquet(pa.table({"id": ["a", None, "b"]}), store_schema=False)
    for at in range(len(content) - 8 - int.from_bytes(content[-8:-4], "little"), len(content)):
        for bit in (1, 2, 16):
            broken = content[:at] + bytes([content[at] ^ bit]) + content[at + 1 :]
            found = read_or_refuse("a.parquet", broken, wanted=["id"])
            assert found is None or len(found) == 3


@pytest.mark.parametrize("packing", [".gz", ".bz2", ".xz", ".zip"])
def test_a_damaged_archive_is_read_exactly_or_refused(read_or_refuse, packing):
    for rng in seeds(150):
        table = some_table(rng)
        content, options = SAVERS[".csv"](rng, table)
        whole = packed(rng, content, packing)
        broken = damaged(rng, whole)
        found = read_or_refuse(f"a.csv{packing}", broken, **options)
        # No format can tell that it was cut just between two streams.
        assert found in (None, as_read(table)) or whole.startswith(broken + whole[:2])


@pytest.mark.parametrize("packing", [".gz", ".bz2", ".xz", ".zst"])
@pytest.mark.parametrize("at", [0, 5, -1])
def test_a_stream_that_is_cut_or_spoilt_is_not_taken_for_the_end(read_file, packing, at):
    first, second = PACKERS[packing](b"id\n1\n"), PACKERS[packing](b"2\n")
    assert read_file(f"a.csv{packing}", first + second, ["id"]) == [["1"], ["2"]]
    with pytest.raises(UnreadableError, match="corrupt or truncated"):
        read_file(f"a.csv{packing}", first + (second[:at] or b"?" + second[1:]))


def test_a_damaged_line_of_json_is_malformed_unless_python_can_read_it(read_file):
    for rng in seeds(40):
        lines = [json.dumps(dict(zip(HEADER, row, strict=True))).encode() for row in some_table(rng)]
        lines = ["{" + re.sub("[\r\n]", "", damaged(rng, line[1:]).decode("ascii", "ignore")) for line in lines]
        found = read_file("a.jsonl", "\n".join(['{"id": 0}', *lines]))[1:]
        for line, record in zip([line for line in lines if not re.fullmatch(r"{\s*}\s*", line)], found, strict=True):
            try:
                names, cells = zip(*json.loads(line, object_pairs_hook=list), strict=True)
                json.dumps(cells, ensure_ascii=False).encode()
            except ValueError:
                assert record == show_nul(line.strip(SPACES))
                continue
            if list(names) == HEADER and all(isinstance(cell, str) and "\0" not in cell for cell in cells):
                assert [record] == as_read([cells])


@pytest.mark.parametrize(
    ("serial", "expected"),
    [(b"0", [["00:00:00"]]), (b"2958466", [["2958466"]]), (b"NaN", ['{"id": "#NUM!"}']), (b"-1e300", None)],
)
def test_a_date_cell_that_holds_no_date_is_not_given_one(read_or_refuse, serial, expected):
    book = edited(xlsx(["id"], [date(2026, 3, 1)]), "xl/worksheets/sheet1.xml", b"46082", serial)
    assert read_or_refuse("a.xlsx", book, wanted=["id"], readings={"id": Reading("date")}) == expected

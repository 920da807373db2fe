import gzip

import pytest

from medallion_lab.errors import UnreadableError
from medallion_lab_tests.readers.books import HEADER, PACKERS, columnar, xlsx, zipped

FILES = {
    "a.csv": b"id,day,amount\nsecret,x,1.5\n",
    "a.ndjson": b'{"id": "secret", "day": "x", "amount": 1.5}\n',
    "a.parquet": columnar(id=["secret"], day=["x"], amount=[1.5]),
    "a.XLSX": xlsx(HEADER, ["secret", "x", 1.5]),
}
RECORDS = [["secret", "x", "1.5"]]


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("name", FILES)
def test_every_format_reads_the_same_under_every_compression(read_file, name, suffix):
    assert read_file(name + suffix, PACKERS[suffix](FILES[name])) == RECORDS


@pytest.mark.parametrize("name", FILES)
def test_a_layout_without_columns_gets_the_file_s_names(open_file, name):
    assert open_file(name, FILES[name], wanted=()).extra == HEADER


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("https://example.com/a.jsonl?as=b.csv", FILES["a.ndjson"], {}),
        ("a.csv", FILES["a.ndjson"], {"format": "jsonl"}),
        ("a.zip", zipped({"b.jsonl": FILES["a.ndjson"]}), {}),
        ("export", gzip.compress(FILES["a.parquet"]), {}),
        ("a.csv.gz", gzip.compress(b"id,day,amount\n") + gzip.compress(b"secret,x,1.5\n"), {}),
    ],
    ids=["query", "declared", "member", "nameless", "concatenated"],
)
def test_the_format_is_the_declared_one_or_else_the_name_s(read_file, name, content, options):
    assert read_file(name, content, **options) == RECORDS


def encrypted_zip():
    content = bytearray(zipped({"a.csv": FILES["a.csv"]}))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    return bytes(content)


UNREADABLE = [
    *((f"a.csv{suffix}", pack(FILES["a.csv"])[:-9], "truncated") for suffix, pack in PACKERS.items()),
    ("a.parquet", FILES["a.parquet"][:-9], "truncated"),
    ("a.xlsx", FILES["a.XLSX"][:-99], "truncated"),
    ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(99), "corrupt"),
    ("b.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
    ("a.zip", encrypted_zip(), "encrypted"),
    ("b.zip", zipped({"a.csv": "", "b.csv": ""}), "holds 2 files"),
    ("a.csv", FILES["a.XLSX"], "is an Excel workbook"),
    ("b.csv", gzip.compress(FILES["a.csv"]), "is a gzip archive"),
    ("b.xls", FILES["a.csv"], "misnamed"),
    ("b.csv.gz", FILES["a.csv"], "misnamed"),
    ("a.jsonl", FILES["a.csv"], "not JSON Lines"),
    ("a.json", b'[\n{"id": "secret"}\n]', "JSON array"),
    ("b.json", b'[{"id": "secret"},\n{"id": 2}]', "JSON array"),
    ("c.json", b'{\n "id": "secret"\n}', "several lines"),
]


@pytest.mark.parametrize(("name", "content", "cause"), UNREADABLE, ids=[case[0] for case in UNREADABLE])
def test_an_unreadable_file_is_refused_with_its_cause_and_no_cell(read_file, name, content, cause):
    with pytest.raises(UnreadableError, match=cause) as refusal:
        read_file(name, content)
    assert "secret" not in str(refusal.value)

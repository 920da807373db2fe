import csv
import io
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from medallion_lab.errors import UnreadableError
from medallion_lab.sources.readers.cells import SPACES

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)
chunk_sizes = st.integers(1, 300)
cells = st.text('ab,;\t|""\n\r \xa0\ufeff', max_size=6) | st.text(st.characters(codec="utf-8", exclude_characters="\0"))
tables = st.integers(1, 4).flatmap(lambda width: st.lists(st.lists(cells, min_size=width, max_size=width), min_size=1))
pieces = [b"x", b"x", b",", b",", b'"', b'"', b"\n", b"\r", b" ", b"\0", "\xa0".encode(), "\ufeff".encode(), b"x,x\n"]
bodies = st.lists(st.sampled_from(pieces), min_size=10, max_size=60).map(b"".join) | st.binary()


def unix(text):
    return re.sub(r"\r\n?", "\n", text)


@seeded
@given(tables, st.sampled_from(",;\t|"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), chunk_sizes)
def test_what_a_csv_writer_wrote_is_read_back(read, table, delimiter, quoting, chunk_size):
    names = [f"column_{position}" for position in range(len(table[0]))]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter if names[1:] else ",", quoting=quoting).writerows([names, *table])
    expected = [[unix(cell).strip(SPACES) or None for cell in row] for row in table]
    assert read(text.getvalue(), names, chunk_size) == [row for row in expected if any(row)]


@seeded
@given(st.sampled_from([b"a\n", b"a,b\n", b"a,b,\n", b",a,b\n"]), bodies, chunk_sizes)
def test_any_bytes_are_refused_or_every_line_is_in_one_record(open_csv, rows, header, body, chunk_size):
    try:
        records = open_csv(header + body, ["a"], chunk_size)
        found = rows(records)
    except UnreadableError:
        assert "\ufffd" in body.decode(errors="replace")
        return
    assert found == rows(open_csv(header + body, ["a"]))

    lines = unix((header + body).decode()).replace("\0", "␀").split("\n")
    starts = [line for line, _, _ in found] + [len(lines) + 1]
    assert starts == sorted(set(starts))
    assert is_empty(lines[1 : starts[0] - 1])
    for (start, raw, cell), following in zip(found, starts[1:], strict=True):
        own = lines[start - 1 : following - 1]
        readings = ["\n".join(own[:count]) for count in range(1, len(own) + 1) if is_empty(own[count:])]
        assert raw in readings if raw else any((records.split(text) or {}) == {"a": cell} for text in readings)


@seeded
@given(st.binary() | bodies)
def test_any_file_is_read_or_refused(read, content):
    try:
        found = read(content, ["x"])
    except UnreadableError:
        return
    assert len(found) <= len(content.splitlines())


def is_empty(lines):
    return not "".join(lines).strip(SPACES + ',"')

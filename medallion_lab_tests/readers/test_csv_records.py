import subprocess
import sys

import pytest

from medallion_lab.errors import UnreadableError

HEADER = "id,day,amount\n"


@pytest.mark.parametrize(
    "line", ["A2,tue", "A2,tue,9,50", "A2,tue,9,", 'A2,"tue,9', '"A2,tue,9', 'A2,tue,"9', 'A2,"t"ue,9', 'A2,"t" "u",9']
)
def test_a_malformed_record_harms_no_other(read, line):
    content = f'{HEADER}A1,mon,1\n{line}\nA3,wed,3\nA4,"thu",4\n'
    assert read(content) == [["A1", "mon", "1"], line, ["A3", "wed", "3"], ["A4", "thu", "4"]]


def test_a_nul_is_shown(open_csv, rows):
    assert rows(open_csv(f"{HEADER}A\x001,mon,1\n")) == [(2, "A␀1,mon,1", "A␀1", "mon", "1")]


@pytest.mark.parametrize(
    ("field", "cell"),
    [
        ('6" pipe', '6" pipe'),
        (' "a, b" ', "a, b"),
        ('"say ""hi"""', 'say "hi"'),
        ('"a\r\n\r\nb"', "a\n\nb"),
        ('"a\nA2,tue,2\nb"', "a\nA2,tue,2\nb"),
        ('"Main St, Apt 4\nSpringfield, IL"', "Main St, Apt 4\nSpringfield, IL"),
        ("\xa0é\u3000", "é"),
        ("NA", "NA"),
        ('" "', None),
    ],
)
def test_a_cell_is_read_exactly(read, field, cell):
    assert read(f"{HEADER}A1,{field},1\n") == [["A1", cell, "1"]]


def test_an_inch_mark_does_not_close_a_stray_quote(read):
    content = f'{HEADER}A1,"big,1\nA2,tue,2\nA3,frame 7",3\n'
    assert read(content) == ['A1,"big,1', ["A2", "tue", "2"], ["A3", 'frame 7"', "3"]]


def test_a_multi_line_record_with_a_surplus_field_is_one_record(read):
    assert read(f'{HEADER}A1,"a\nb",1,5\nA2,tue,2\n') == ['A1,"a\nb",1,5', ["A2", "tue", "2"]]


def test_line_numbers_are_physical(open_csv, rows):
    records = open_csv(f'Orders\n{HEADER}\nA1,"a\nb",1\nA2\n,,\nA3,wed,3\n')
    assert [row[0] for row in rows(records)] == [4, 6, 8]
    assert rows(records) == rows(records)


def test_a_value_in_an_unnamed_last_column_is_a_shifted_record(read):
    content = "id,day,amount,\nA1,mon,1,\nA2,tue,9,50\nA3,wed,9,50,\nA4,4,\nA5,fri,,\nA6,sat,6\n"
    expected = [["A1", "mon", "1"], "A2,tue,9,50", "A3,wed,9,50,", "A4,4,", ["A5", "fri", None], ["A6", "sat", "6"]]
    assert read(content) == expected


def test_shifted_records_with_an_empty_last_cell_do_not_outvote_a_sound_one(read):
    assert read(f"{HEADER}A1,a,b,\nA2,a,b,\nA3,a,\n") == ["A1,a,b,", "A2,a,b,", ["A3", "a", None]]


def test_a_record_that_is_empty_only_in_the_wanted_columns_is_kept(read):
    assert read(f"{HEADER}A1,mon,\n,,\n", ["amount"]) == [[None]]


def test_a_corrected_record_is_split_like_any_other(open_csv):
    records = open_csv("amount;id\n1;5;A1\n")
    assert records.split(' "1;\r\n5" ;\n') == {"id": None, "day": None, "amount": "1;\n5"}
    assert [records.split(raw) for raw in ["1;5;A1", '"1;A1', "1;A␀1", "1;A1\n2;A2", ""]] == [None] * 5


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-16-be"])
def test_another_encoding_is_named_then_declared(read, encoding):
    content = f"{HEADER}Café,mon,1\n".encode(encoding)
    with pytest.raises(UnreadableError, match="`encoding`") as refusal:
        read(content)
    assert "Caf" not in str(refusal.value)
    assert read(content, encoding=encoding) == [["Café", "mon", "1"]]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_that_decodes_as_utf_8_is_refused(read, encoding):
    with pytest.raises(UnreadableError, match="`encoding`"):
        read(f"{HEADER}A1,mon,1\n".encode(encoding))


def test_an_undecodable_byte_far_down_is_refused(open_csv, rows):
    records = open_csv((HEADER + "A1,mon,1\n" * 20_000).encode() + b"\xe9,mon,1\n")
    with pytest.raises(UnreadableError, match="`encoding`"):
        rows(records)


def test_reading_does_not_import_pandas(tmp_path):
    (tmp_path / "delivery").write_text(f'{HEADER}A1, mon,\n,,\nA2\nA3,"a\nb",3\n')
    script = """if True:
        import pathlib, sys
        from medallion_lab.sources.readers import Layout, open_records
        layout = Layout({"day": "day", "other": "other"})
        assert sum(map(len, open_records(pathlib.Path(sys.argv[1]), "orders.csv", layout).batches())) == 3
        assert "pandas" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", script, tmp_path / "delivery"], check=True)

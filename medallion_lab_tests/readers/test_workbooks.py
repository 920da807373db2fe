from datetime import date, datetime

import pytest

from medallion_lab.errors import UnreadableError
from medallion_lab.sources.readers import Reading
from medallion_lab_tests.readers.books import HEADER, ods, xlsx

TIMES = {"wanted": ["day"], "readings": {"day": Reading("timestamp")}}
at = datetime.fromisoformat


def test_a_number_is_what_excel_shows(read_file):
    content = xlsx(HEADER, [12.0, True, 0.1 + 0.2], [33612345678, "007", 1e-7])
    assert read_file("a.xlsx", content) == [["12", "true", "0.3"], ["33612345678", "007", "0.0000001"]]


@pytest.mark.parametrize(("date_1904", "serial"), [(False, 46082), (True, 44620)])
def test_a_serial_is_a_date_in_either_epoch_formatted_or_not(read_file, date_1904, serial):
    content = xlsx(["day"], [date(2026, 3, 1)], [serial], [serial + 0.4166666666], [2026], date_1904=date_1904)
    assert read_file("a.xlsx", content, **TIMES) == [["2026-03-01"], ["2026-03-01"], ["2026-03-01 10:00:00"], ["2026"]]


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (["09:59:59.999", "11:00:00.003", "23:59:59.999"], ["10:00:00", "11:00:00", "23:59:59.999000"]),
        (["09:59:59.999", "11:00:00.250"], ["09:59:59.999000", "11:00:00.250000"]),
    ],
)
def test_noise_is_cleared_and_real_milliseconds_are_kept(read_file, times, expected):
    content = xlsx(["day"], *([at(f"2026-03-01 {time}")] for time in times))
    assert read_file("a.xlsx", content, **TIMES) == [[f"2026-03-01 {time}"] for time in expected]


@pytest.mark.parametrize(
    ("result", "shown"), [("#N/A", "#N/A"), ("#DIV/0!", "#DIV/0!"), (0, "#UNCOMPUTED!"), ("", "#UNCOMPUTED!")]
)
def test_a_cell_without_a_value_sets_its_record_aside(open_file, rows, result, shown):
    content = xlsx(["id", "other"], [("=1+1", 2), ("=NA()", "#N/A")], [("=B9", result)])
    records = open_file("a.xlsx", content, wanted=["id"])
    raw = f'{{"id": "{shown}"}}'
    assert rows(records) == [(2, None, "2"), (3, raw, shown)]
    assert [records.split(each) for each in (raw, '{"id": "7"}')] == [None, {"id": "7"}]


def test_an_error_in_opendocument_is_not_an_empty_cell(read_file):
    error = (
        '<table:table-cell table:formula="of:=1/0" office:value-type="string" office:string-value="" '
        'calcext:value-type="error"><text:p>#DIV/0!</text:p></table:table-cell>'
    )
    uncomputed = '<table:table-cell table:formula="of:=1"/>'
    content = ods(["x", "id"], ["a", "b"], ["a", error], ["a", uncomputed])
    assert read_file("a.ods", content, wanted=["id"]) == [["b"], '{"id": "#DIV/0!"}', '{"id": "#UNCOMPUTED!"}']


def test_titles_blank_rows_and_other_sheets_are_not_records(open_file, rows):
    orders = [["Orders", "March"], [], ["", "Amount", "ID", "Day"], [" "], ["", 1, "a", "b"]]
    content = xlsx(sheets={"notes": [["id"], ["x"]], "orders": orders})
    assert rows(open_file("a.xlsx", content)) == [(5, None, "a", "b", "1")]
    assert open_file("a.xlsx", content, wanted=()).extra == ["Amount", "ID", "Day"]


TWO_SHEETS = xlsx(sheets={"March": [["id"], ["a"]], "April": [["id"], ["b"]]})


def test_sheet_chooses_among_sheets(read_file):
    assert read_file("a.xlsx", TWO_SHEETS, wanted=["id"], sheet="april") == [["b"]]


@pytest.mark.parametrize("sheet", [None, "May"])
def test_a_doubt_about_the_sheet_names_the_option_and_the_choices(open_file, sheet):
    with pytest.raises(UnreadableError, match=r"(?=.*`sheet`).*March.*April"):
        open_file("a.xlsx", TWO_SHEETS, wanted=["id"], sheet=sheet)


def test_a_wanted_column_may_not_appear_twice(open_file):
    with pytest.raises(UnreadableError, match="duplicate column 'amount'"):
        open_file("a.xlsx", xlsx([*HEADER, "amount"]))

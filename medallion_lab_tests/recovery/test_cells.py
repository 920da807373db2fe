from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medallion_lab.errors import UsageError
from medallion_lab.sources.sheets import read_sheet, write_sheet
from medallion_lab.sources.sheets.cells import Unusable, edit_of, guarded

RETYPED = ["007", "12345678901234567890", "2026-03-01", "1/2", "1.50", "1e3", "5%", "TRUE", "SEPT2", "#N/A", "'007"]
FORMULAS = ["=1+1", "+33 1 23", "-5", "@SUM(A1)"]
ODD = ["a\nb", "a\r\nb", 'say "hi"', "a;=1", "\x1b[2J", "_x0041_", "<r>a</r>", "é€😀", "'t Hooft", "'", "a,b\nc,d\ne,f"]


@pytest.mark.parametrize("text", RETYPED + FORMULAS)
def test_what_a_spreadsheet_would_retype_or_compute_is_guarded_in_csv(text):
    assert guarded(text) == f"'{text}"


def test_words_and_short_numbers_are_written_as_they_are():
    texts = ["", "A1", "7500", "0", "Marta", "'t Hooft", "é"]
    assert list(map(guarded, texts)) == texts


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
def test_no_cell_comes_back_as_an_edit_by_itself(tmp_path, name):
    texts = RETYPED + FORMULAS + ODD
    write_sheet(tmp_path / name, ["_record", "text"], [["r", text] for text in texts])
    cells = [row[1] for _, row in read_sheet(tmp_path / name, "_record").rows]
    assert [edit_of(cell, text) for cell, text in zip(cells, texts, strict=True)] == [None] * len(texts)


@settings(derandomize=True, max_examples=300, database=None)
@given(st.text("'=-0a1.#", min_size=1, max_size=5))
def test_a_guarded_edit_is_read_as_its_text(text):
    assert edit_of(guarded(text), "old") == text


@pytest.mark.parametrize(
    ("cell", "shown", "edit"),
    [
        ("07500", "7500", "07500"),
        ("7", "007", "7"),
        ("'75001", "0750", "75001"),
        ("'t Hooft", "Hooft", "'t Hooft"),
        ("-4", "-5", "-4"),
        ("", "x", ""),
        (7.0, "007", None),
        (8.0, "007", "8"),
        (0.1 + 0.2, "", "0.3"),
        (date(2026, 3, 1), "1 Mrch", "2026-03-01"),
        (date(2026, 3, 1), "2026-03-01 00:00", None),
        (True, "TRUE", None),
    ],
)
def test_an_edit_is_what_the_person_meant(cell, shown, edit):
    assert edit_of(cell, shown) == edit


@pytest.mark.parametrize("cell", ["=A1*2", "#VALUE!", "#N/A", 1.2345678901234567e19])
def test_a_formula_an_error_and_a_rounded_number_are_no_edits(cell):
    assert isinstance(edit_of(cell, "1"), Unusable)


def test_a_cell_too_long_for_excel_is_refused_and_leaves_no_file(tmp_path):
    with pytest.raises(UsageError, match=r"Export to \.csv"):
        write_sheet(tmp_path / "sheet.xlsx", ["_record"], [["x" * 40_000]])
    assert not list(tmp_path.iterdir())

import csv
from typing import NamedTuple

import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from medallion_lab.defs import forms
from medallion_lab.errors import UsageError
from medallion_lab_tests.shop import COLUMNS, ORDERS, SIGNED

HEADER = "order_id,day,amount,raw"
SECRET = "ada.secret.example"


class Formula(NamedTuple):
    text: str
    style: None
    result: object


@pytest.fixture
def broken(shop):
    shop.define(orders={"columns": COLUMNS | {"raw": {"type": "text"}}})
    shop.deliver(1, "A1,@,1,", "007,@,-2,=1+1", "A3,@,-3,12345678901234567890", "A4,@,x,", header=HEADER)
    shop.run()
    return shop


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)


def save_workbook(path, grid):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(grid):
            for column, value in enumerate(row):
                writers = {str: sheet.write_string, float: sheet.write_number, Formula: sheet.write_formula}
                writers[type(value)](number, column, *(value if type(value) is Formula else [value]))


def fix_from(shop, file, dataset="orders"):
    return shop.do(forms.Fix(dataset=dataset, from_file=file, **SIGNED))


def patches(shop):
    return shop.sql("select decision_id, line, after from medallion.patches order by 1, 2")


def test_only_the_edited_cells_of_a_sorted_and_shortened_csv_make_one_decision(broken, command):
    assert command("quarantine orders --export q.csv") == 0
    first, second, _ = rows_of(broken.folder / "q.csv")
    assert (first["order_id"], first["raw"]) == ("'007", "'=1+1")
    edited = [second | {"amount": "3"}, first | {"amount": "'2.50"}]
    save(broken.folder / "q.csv", edited, "utf-8-sig", delimiter=";")
    assert command("fix orders --from q.csv --reason signs") == 0
    assert patches(broken) == [(1, 3, {"amount": "2.50"}), (1, 4, {"amount": "3"})]
    broken.replay()
    assert broken.sql("select order_id, raw from shop_silver.orders where amount > 1 order by 1") == [
        ("007", "=1+1"),
        ("A3", "12345678901234567890"),
    ]
    with pytest.raises(UsageError, match="no edit"):
        fix_from(broken, "q.csv")


def test_a_workbook_holds_text_and_takes_values_but_no_formula(broken, command):
    path = broken.folder / "q.xlsx"
    assert command("quarantine --export q.xlsx") == 0
    grid = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert grid[1][1:5] == ["007", "2026-03-01", "-2", "=1+1"]

    grid[1][3] = Formula("=1+1", None, 2)
    save_workbook(path, grid)
    with pytest.raises(UsageError, match="row 2: amount is a formula"):
        fix_from(broken, "q.xlsx")
    grid[1][3] = Formula("=1/0", None, "#DIV/0!")
    save_workbook(path, grid)
    with pytest.raises(UsageError, match="row 2: amount is a spreadsheet's error"):
        fix_from(broken, "q.xlsx")
    grid[1][3], grid[3][4] = 2.5, "00123"
    save_workbook(path, grid)
    fix_from(broken, "q.xlsx")
    assert patches(broken) == [(1, 3, {"amount": "2.5"}), (1, 5, {"raw": "00123"})]


def test_an_export_shows_standing_fixes_and_does_not_revert_later_ones(broken, command):
    broken.fix("order_id = 'A3'", amount="-30")
    assert command("quarantine --rule amount_min --where \"order_id = 'A3'\" --export q.csv") == 0
    (row,) = rows_of(broken.folder / "q.csv")
    assert row["amount"] == "'-30"
    broken.fix("order_id = 'A3'", amount="30")
    save(broken.folder / "q.csv", [row | {"raw": ""}])
    fix_from(broken, "q.csv")
    assert patches(broken)[-1] == (3, 4, {"raw": None})
    broken.replay()
    assert broken.total == 31


def test_a_doubtful_worksheet_is_refused_whole(shop, command):
    shop.define(datasets={"orders": ORDERS, "returns": ORDERS | {"source": {"files": "returns/{date}.csv"}}})
    shop.deliver(1, "A1,@,1", "A2,@,-2", "A3,@,-3")
    shop.run()
    assert command("quarantine orders --export q.csv") == 0
    assert command("quarantine orders --export q.csv") == 2
    assert "may hold edits" in shop.said
    first, second = rows_of(shop.folder / "q.csv")
    good = first | {"amount": "2"}
    renamed = {name.replace("amount", "sum"): cell for name, cell in good.items()}
    for rows, words in [
        ([good, good], "row 3: the same record is also in row 2"),
        ([good, second | {"_record": second["_record"].replace("/4/", "/2/")}], "row 3: the record .* is unknown"),
        ([good, second | {"_record": ""}], "rows cannot be added"),
        ([good, second | {"amount": "=B2*2"}], "row 3: amount is a formula"),
        ([renamed], "has sum, which orders has not, and lacks amount"),
        ([{"order_id": "A2", "amount": "2"}], "has no column _record"),
    ]:
        save(shop.folder / "q.csv", rows)
        with pytest.raises(UsageError, match=words):
            fix_from(shop, "q.csv")

    save(shop.folder / "latin.csv", [good | {"order_id": "é"}], "cp1252")
    shop.write("text.xlsx", "no workbook")
    for file, words in [("latin.csv", "in UTF-8"), ("text.xlsx", "no workbook"), ("none.csv", "No such file")]:
        with pytest.raises(UsageError, match=words):
            fix_from(shop, file)

    save(shop.folder / "q.csv", [good])
    with pytest.raises(UsageError, match="is of orders, not of returns"):
        fix_from(shop, "q.csv", "returns")
    shop.deliver(1, "A1,@,1", "A2,@,-20")
    shop.run()
    with pytest.raises(UsageError, match="superseded"):
        fix_from(shop, "q.csv")
    assert shop.value("select count(*) from medallion.decisions") == 0


def test_a_malformed_record_is_fixed_by_its_line_or_by_its_cells(shop, command):
    shop.deliver(1, "A1,@,1", "A2,@,2,50", "A3,@,3,25", "A4,@,4,junk", "A5,@,5,5")
    shop.run()
    assert command("quarantine --export q.csv") == 0
    by_line, by_cell, confirmed, untouched = rows_of(shop.folder / "q.csv")
    edited = [by_line | {"_raw": "A2,2026-03-01,2.50"}, by_cell | {"amount": "3.25"}, confirmed | {"_raw": ""}]
    save(shop.folder / "q.csv", [*edited, untouched])
    fix_from(shop, "q.csv")
    shop.replay()
    assert (shop.accounts(), shop.total) == ({"accepted": 4, "quarantined": 1}, 10.75)


def test_sensitive_cells_are_exported_only_on_request_and_survive_unseen(shop, command):
    shop.define(orders={"columns": COLUMNS | {"email": {"type": "text", "sensitive": True}}})
    shop.deliver(1, "A1,@,1,", f"A2,@,-2,{SECRET}", f"A3,{SECRET}", header="order_id,day,amount,email")
    shop.run()
    assert command("quarantine --export all.csv --reveal") == command("quarantine --export q.csv") == 0
    assert SECRET in (shop.folder / "all.csv").read_text()
    assert SECRET not in (shop.folder / "q.csv").read_text()
    sound, malformed = rows_of(shop.folder / "q.csv")
    save(shop.folder / "q.csv", [malformed | {"amount": "3"}])
    with pytest.raises(UsageError, match="give its whole _raw, or also order_id, day, email"):
        fix_from(shop, "q.csv")
    save(shop.folder / "q.csv", [sound | {"amount": "2"}, malformed])
    fix_from(shop, "q.csv")
    assert patches(shop) == [(1, 3, {"amount": "2"})]


def test_records_of_the_same_text_keep_their_own_edits_when_sent_again(shop, command):
    shop.deliver(1, "A1,@,1", ",@,2", ",@,2")
    shop.run()
    assert command("quarantine --export q.csv") == 0
    first, second = rows_of(shop.folder / "q.csv")
    save(shop.folder / "q.csv", [first | {"order_id": "A2"}, second | {"order_id": "A3", "amount": "3"}])
    fix_from(shop, "q.csv")
    shop.replay()
    silver = "select order_id, amount from shop_silver.orders order by 1"
    assert shop.sql(silver) == [("A1", 1), ("A2", 2), ("A3", 3)]
    shop.deliver(1, "A1,@,10", ",@,2", ",@,2", ",@,2")
    shop.run()
    assert shop.sql(silver) == [("A1", 10), ("A2", 2), ("A3", 3)]
    assert shop.accounts() == {"accepted": 3, "quarantined": 1}

import pytest

from medallion_lab.errors import UnreadableError


@pytest.mark.parametrize(
    "content",
    [
        "id,day,amount\nA1,mon,5",
        "\ufeffid,day,amount\r\nA1,mon,5\r\n",
        '\ufeff"id","day","amount"\r"A1","mon","5"\r',
        "I.D.;Day;(Amount)\nA1;mon;5\n",
        "amount\tid\tday\n5\tA1\tmon\n",
        "id | day | amount\nA1 | mon | 5\n",
        'id,"D\nay",amount\nA1,mon,5\n',
        "Orders\nExported today\n\n ID , DAY , AMOUNT \nA1,mon,\xa05 \n\n,,\n \t\n,\n",
        'Orders,,\n"unclosed\nid,day,amount\n"","",""\nA1,mon,5\n',
        "Day,Monday\nOwner,sales\nid,day,amount\nA1,mon,5\n",
        "sep=;\nid;day;amount;\nA1;mon;5;\n",
        "id,day,amount,,\nA1,mon,5\n",
        "id,day,amount\nA1,mon,5,\n",
        ",id,day,amount\n0,A1,mon,5\n",
        "id,,day,amount\nA1,,mon,5\n",
        "\n" * 1500 + "id,day,amount\nA1,mon,5\n",
    ],
    ids=lambda content: repr(content[:40]),
)
def test_files_as_people_save_them_read_alike(open_csv, rows, content):
    records = open_csv(content)
    assert (records.missing, records.extra) == ([], [])
    assert [row[1:] for row in rows(records)] == [(None, "A1", "mon", "5")]


@pytest.mark.parametrize("title", ["Amount", "Amount;;", "Report;amount", "Amount\nExported today"])
def test_a_title_with_the_wanted_name_does_not_beat_the_header(read, title):
    assert read(f"{title}\nid;day;amount\nA1;mon;1,5\nA2;tue;2\n", ["amount"]) == [["1,5"], ["2"]]


def test_a_record_with_the_wanted_name_does_not_beat_the_header(read):
    assert read(",kind\n0,a\n1,kind\n", ["kind"]) == [["a"], ["kind"]]


def test_records_above_a_repeated_header_are_kept(read):
    assert read("amount\n1,5\n2,5\namount\n3\n", ["amount"]) == ["1,5", "2,5", ["amount"], ["3"]]


def test_a_second_export_with_more_columns_does_not_hide_the_first(open_csv, rows):
    records = open_csv("id,day\nA1,mon\nid,day,amount\nA2,tue,5\n")
    assert records.missing == ["amount"]
    assert [row[0] for row in rows(records)] == [2, 3, 4]


def test_a_lost_column_is_missing_and_the_records_still_come(open_csv, rows):
    records = open_csv("Orders\nid;note;day\nA1;x;mon\n")
    assert (records.missing, records.extra, records.delimiter) == (["amount"], ["note"], ";")
    assert rows(records) == [(3, None, "A1", "mon", None)]


def test_without_a_header_all_columns_are_missing_and_no_cell_is_reported(open_csv, rows):
    records = open_csv("A1,mon,5\nA2,tue,6\n")
    assert (records.missing, records.extra) == (["id", "day", "amount"], [])
    assert rows(records) == [(1, None, None, None, None), (2, None, None, None, None)]


@pytest.mark.parametrize("content", ["", "\ufeff", "\n \n,,\n", "sep=;\n;;\n", "id,day,amount"])
def test_an_empty_file_misses_nothing(open_csv, rows, content):
    records = open_csv(content)
    assert (records.missing, rows(records)) == ([], [])


def test_an_empty_layout_lists_the_names(open_csv):
    assert open_csv("Orders\n\nid;amount\nA1;1,5\n", []).extra == ["id", "amount"]


def test_a_file_with_one_column_takes_a_comma_as_a_delimiter(read):
    assert read('amount\n1,5\n"2,5"\n\n3;5\n', ["amount"]) == ["1,5", ["2,5"], ["3;5"]]


@pytest.mark.parametrize("delimiter", [":", "^", "]", "\\", " ", "§", "\x1f"])
def test_a_given_delimiter_is_used(read, delimiter):
    content = 'id/day/amount\nA1/"m/n"/1,5\nA2//2\n'.replace("/", delimiter)
    assert read(content, delimiter=delimiter) == [["A1", f"m{delimiter}n", "1,5"], ["A2", None, "2"]]


def test_names_need_not_be_latin(read):
    wanted = {"a": "сумма_заказа", "b": "数量", "c": "दिन", "d": "दान", "e": "#", "f": "café"}
    assert read("#,दान,दिन,数量,Сумма Заказа,CAFE\u0301\n1,2,3,4,5,6\n", wanted) == [["5", "4", "3", "2", "1", "6"]]


def test_two_columns_may_share_a_name(read):
    assert read("Order ID\n7\n", {"a": "order_id", "b": "Order ID"}) == [["7", "7"]]


def test_an_exact_spelling_settles_names_that_fold_alike(read):
    assert read("Margin %,Margin\n1,2\n", ["Margin", "Margin %"]) == [["2", "1"]]


def test_a_name_does_not_stand_in_for_one_that_the_contract_tells_apart(open_csv):
    assert open_csv("id,Margin\n1,2\n", ["margin", "margin %"]).missing == ["margin %"]


@pytest.mark.parametrize("names", ["amount,amount", "Amount,AMOUNT"])
def test_a_duplicate_of_a_wanted_name_is_refused(open_csv, names):
    with pytest.raises(UnreadableError, match="duplicate column 'amount'"):
        open_csv(f"id,day,{names}\n")

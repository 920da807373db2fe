import pytest
import yaml

from medallion_lab.contract.load import load_product
from medallion_lab.errors import UsageError
from medallion_lab_tests.shop import Shop
from medallion_lab_tests.starting.helpers import check, invoke

MONEY = {"type": "decimal(18,2)"}
TEXT, INTEGER = {"type": "text"}, {"type": "integer"}
COLUMNS = {
    "Zip": (["12209", "10115"], "zip", TEXT),
    "Branch": (["12", "007"], "branch", TEXT),
    "Serial": (["1", "12345678901234567"], "serial", TEXT),
    "Tel. no": (["5550100", "5550101"], "tel_no", TEXT | {"sensitive": True}),
    "Reach": (["a@example.org", "b@example.org"], "reach", TEXT | {"sensitive": True}),
    "CustomerID": (["17850.0", ""], "customer_id", INTEGER),
    "Price": (["12", "NULL"], "price", MONEY),
    "Betrag": (["1.234,50", "9,90"], "betrag", MONEY | {"decimal": ","}),
    "Weight": (["1,234", "2,500"], "weight", TEXT),
    "Ratio": (["1e-3", "0.5"], "ratio", {"type": "float"}),
    "Shipped": (["01/02/2026", "13/02/2026"], "shipped", {"type": "date", "format": "%d/%m/%Y"}),
    "Paid": (["01/02/2026", "03/02/2026"], "paid", TEXT),
    "Seen": (["2026-03-01 10:00:00", "2026-03-02"], "seen", {"type": "timestamp"}),
    "Release": (["1.20.10", "2.21.11"], "release", TEXT),
    "Active": (["yes", "No"], "active", {"type": "boolean"}),
    "Country": (["NA", "NO"], "country", TEXT),
    "Score": (["NA", "3"], "score", INTEGER | {"clean": "nullif(score, 'NA')"}),
    "Order": (["a", "b"], "order_", TEXT | {"from": "Order"}),
    "Город": (["a", "b"], "column_19", TEXT | {"from": "Город"}),
    "Größe": (["a", "b"], "grosse", TEXT | {"from": "Größe"}),
    "2025": (["a", "b"], "column_2025", TEXT | {"from": "2025"}),
    "margin": (["a", "b"], "margin", TEXT | {"from": "margin"}),
    "margin %": (["c", "d"], "margin_pct", TEXT | {"from": "margin %"}),
    "user": (["a", "b"], "user_", TEXT | {"from": "user"}),
    "no": (["a", "b"], "no", TEXT),
}


def draft(shop, files, *options):
    (shop.folder / "product.yaml").unlink()
    for name, content in files.items():
        shop.write(f"inbox/{name}", content)
    invoke(shop.folder, "init", shop.folder / "inbox", *options)
    return yaml.safe_load((shop.folder / "product.yaml").read_text())["datasets"]


@pytest.fixture
def offline(tmp_path):
    return Shop(tmp_path, None)


def test_each_column_gets_a_valid_name_and_a_type_that_loses_nothing_and_the_draft_runs(shop):
    rows = zip(*([header, *cells] for header, (cells, _, _) in COLUMNS.items()), strict=True)
    dataset = draft(shop, {"Select.csv": "".join(";".join(row) + "\n" for row in rows)})["select_"]
    assert dataset["columns"] == {name: column for _, name, column in COLUMNS.values()}
    assert "%m/%d/%Y" in (shop.folder / "product.yaml").read_text()
    assert shop.run() == 0
    published = shop.sql(f"select * from {load_product(shop.folder).name}_published.select_ order by country")
    assert [len(row) for row in published] == [len(COLUMNS)] * 2
    assert published[0][15:17] == ("NA", None)


def test_the_last_of_many_rows_counts_as_much_as_the_first(offline):
    columns = draft(offline, {"a.csv": "n,m\n" + "1,1\n" * 50_000 + "1.5,x\n"})["a"]["columns"]
    assert columns == {"n": {"type": "decimal(18,3)"}, "m": TEXT}


def test_dated_names_become_one_pattern(offline):
    names = [
        *("day_2026-03-01.csv", "day_2026-03-02.csv", "Month 2026-01.csv", "Month 2026-02.csv", "y2025.csv"),
        *("deep/2026/03/01.csv", "hour_20260301_0900.csv", "hour_20260301_1000.csv", "uk_13-03-2026.csv"),
        *("part_12345678.csv", "odd{x}.csv"),
    ]
    datasets = draft(offline, {"README.txt": "Hello", **{name: f"n\n{i}\n" for i, name in enumerate(names)}})
    assert {name: dataset["source"]["files"].removeprefix("inbox/") for name, dataset in datasets.items()} == {
        "day": "day_{date}.csv",
        "month": "Month {year}-{month}.csv",
        "y": "y{year}.csv",
        "deep": "deep/{year}/{month}/{day}.csv",
        "hour": "hour_{date}_*.csv",
        "uk": "uk_{day}-{month}-{year}.csv",
        "part_12345678": "part_12345678.csv",
        "odd_x": "odd?x?.csv",
    }
    assert sum(account["accepted"] for account in check(offline)["accounts"]) == len(names)


def test_keys_are_unique_and_references_need_both_name_and_values(offline):
    files = {
        "customers.csv": "id,note\n1,a\n2,b\n3,c\n",
        "orders.csv": "order_id,customer_id,shop_id\n1,1,1\n2,1,2\n3,2,3\n",
        "lines.csv": "order_id,line,n\n1,1,5\n1,2,5\n2,1,5\n",
        "visits.csv": "id,customer_id\n1,1\n1.0,2\n2,9\n",
    }
    datasets = draft(offline, files)
    keys = {name: dataset.get("key") for name, dataset in datasets.items()}
    assert keys == {"customers": ["id"], "orders": ["order_id"], "lines": ["order_id", "line"], "visits": None}
    links = {(n, c["references"]) for n, d in datasets.items() for c in d["columns"].values() if "references" in c}
    assert links == {("orders", "customers.id"), ("lines", "orders.order_id")}


def test_dirty_files_run_unedited(shop):
    files = {
        "a_2026-03-01.csv": "Sales report\n\nid,x,x,old\n1,a,b,c\n2,a,b,c\n3,too,many,fields,here\n",
        "a_2026-03-02.csv": "id,x,x,new\n4,a,b,c\n",
        "none.csv": "id,n\n",
    }
    assert list(draft(shop, files)["a"]["columns"]) == ["id", "new"]
    assert shop.run() == 0
    assert shop.accounts("a") == {"accepted": 3, "quarantined": 1}


def test_an_existing_product_is_never_overwritten(offline):
    offline.deliver(1, "1,@,5")
    before = (offline.folder / "product.yaml").read_text()
    with pytest.raises(UsageError, match="exists"):
        invoke(offline.folder, "init", offline.folder / "inbox")
    assert (offline.folder / "product.yaml").read_text() == before


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.csv": "n\nné\n".encode("cp1252")}, "--encoding"),
        ({"a.csv": ""}, "no header"),
        ({"a_01-02-2026.csv": "n\n1\n"}, "either order"),
    ],
)
def test_what_cannot_be_known_is_not_guessed(offline, files, message):
    with pytest.raises(UsageError, match=message):
        draft(offline, files)
    assert not (offline.folder / "product.yaml").exists()

from datetime import date, timedelta

import pytest
import s3fs

from medallion_lab.sources.failures import SourceError
from medallion_lab.sources.patterns import partition_of
from medallion_lab_tests.sources.servers import web_server

QUICK = {"attempts": 2, "wait": "1ms"}
ONE = "order_id,day,amount\nA1,2026-03-01,1\n"
TWO = "order_id,day,amount\nA2,2026-03-02,2\n"


@pytest.mark.parametrize(
    ("pattern", "file", "partition"),
    [
        ("{year}/{month}/*.csv", "2026/03/a.csv", "2026-03"),
        ("{year}/{month}/{day}.csv", "2026/3/1.csv", "2026-03-01"),
        ("x_{year}{month}{day}.csv", "x_20261101.csv", "2026-11-01"),
        ("{year}/{month}/{date}*.csv", "2026/03/2026-03-09_b.csv", "2026-03-09"),
        ("{day}{month}{year}.csv", "01032026.csv", "2026-03-01"),
        ("till1{date}.csv", "till120260301.csv", "2026-03-01"),
        ("*{date}.csv", "till120260301.csv", None),
        ("**/{year}.csv", "a/b/2026.csv", "2026"),
        ("{year}-{month}.csv", "2026-03-01.csv", None),
    ],
)
def test_the_path_names_the_partition(pattern, file, partition):
    assert partition_of(pattern, file) == partition


def test_a_thirteenth_month_is_not_taken_for_january():
    with pytest.raises(SourceError, match="no real date"):
        partition_of("{year}-{month}*.csv", "2026-13.csv")


def test_a_variable_may_follow_the_date(shop, monkeypatch):
    monkeypatch.setenv("TENANT", "acme")
    shop.define(orders={"source": {"files": "inbox/{date}_${TENANT}.csv"}})
    shop.write("inbox/2026-03-01_acme.csv", ONE)
    shop.write("inbox/2026-03-02_other.csv", TWO)
    shop.run()
    assert shop.sql("select file from medallion.deliveries") == [("inbox/2026-03-01_${TENANT}.csv",)]


def test_a_month_is_a_partition(shop):
    shop.define(orders={"source": {"files": "in [1]/{year}/{month}/*.csv"}})
    shop.write("in [1]/2026/03/a.csv", ONE)
    shop.write("in [1]/2026/03/b.csv", TWO)
    shop.run()
    assert shop.sql("select partition, accepted from medallion.accounts") == [("2026-03", 2)]


@pytest.fixture
def web(shop, monkeypatch):
    shop.write("site/2026-03-01.csv", ONE)
    with web_server(shop.folder / "site") as server:
        monkeypatch.setenv("SITE", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("TOKEN", "hunter2-secret")
        yield server


def test_a_web_index_lists_the_files(shop, web):
    shop.define(orders={"source": {"files": "${SITE}/{date}.csv"}})
    shop.write("site/2026-03-02.csv", TWO)
    assert (shop.run(), shop.total) == (0, 3)


def test_without_an_index_each_date_from_the_start_is_asked_for(shop, web):
    start = date.today() - timedelta(days=3)  # noqa: DTZ011
    shop.define(orders={"source": {"files": "${SITE}/{date}.csv?token=${TOKEN}", "start": start}})
    shop.write(f"site/{start + timedelta(days=1)}.csv", TWO)
    assert (shop.run(), shop.total) == (0, 2)
    assert shop.value("select file from medallion.deliveries").endswith(".csv?token=${TOKEN}")


@pytest.mark.parametrize(
    ("errors", "code", "words"),
    [
        ([503] * 2, 0, "version 1"),
        ([503] * 9, 1, "after 2 attempts"),
        ([403] * 9, 1, "after 1 attempt"),
        ([404] * 9, 1, "404"),
    ],
)
def test_a_web_server_in_trouble_is_not_an_empty_source(shop, web, errors, code, words):
    shop.define(orders={"source": {"files": "${SITE}/2026-03-01.csv?token=${TOKEN}", "retry": QUICK}})
    web.errors += errors
    assert shop.run() == code
    assert words in shop.said
    assert "hunter2" not in shop.said


def test_files_come_from_s3(shop, s3_options):
    store = s3fs.S3FileSystem(**s3_options)
    store.mkdir("exports")
    store.pipe("exports/orders/2026-03-01.csv", ONE.encode())
    shop.define(orders={"source": {"files": "s3://exports/orders/{date}.csv", "options": s3_options}})
    assert (shop.run(), shop.total) == (0, 1)
    store.pipe("exports/orders/2026-03-01.csv", TWO.encode())
    assert (shop.run(), shop.total) == (0, 2)
    shop.define(orders={"source": {"files": "s3://nowhere/orders/{date}.csv", "options": s3_options}})
    assert shop.run() == 1
    assert "bucket does not exist" in shop.said

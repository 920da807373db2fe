import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest
import time_machine
from sqlalchemy import make_url

from medallion_lab.sources.cursor import next_floor
from medallion_lab.sources.failures import SourceError
from medallion_lab.sources.secrets import Secrets
from medallion_lab_tests.shop import COLUMNS
from medallion_lab_tests.sources.servers import relay

QUICK = {"attempts": 2, "wait": "1ms"}
ERP = {"url": "${ERP_URL}", "sql": "select * from erp", "cursor": "updated_at", "lookback": "2h", "retry": QUICK}
WEB = {"files": "web/{date}.csv", "due": "0 3 * * *", "from": {"amount": "total"}}
CHANGING = COLUMNS | {"status": {"type": "text"}, "updated_at": {"type": "timestamp"}}


def night(day, hour=4):
    return time_machine.travel(datetime(2026, 3, day, hour, tzinfo=UTC))


def define(shop, sources, **more):
    orders = {"sources": sources, "key": ["order_id"], "columns": CHANGING, "deleted_when": "status = 'deleted'"}
    shop.define(datasets={"orders": orders | more})


def web_file(shop, day, *lines):
    shop.write(f"web/2026-03-0{day}.csv", "\n".join(["order_id,day,total,status,updated_at", *lines]))


@pytest.fixture
def line(shop, monkeypatch):
    """The connection to an ERP, whose table is in the shop's own database."""
    shop.sql("create table public.erp (order_id text, day date, amount numeric, status text, updated_at timestamptz)")
    port = urlsplit(shop.url).port
    with relay(port) as line:
        monkeypatch.setenv("ERP_URL", shop.url.replace(f":{port}/", f":{line.server_address[1]}/"))
        yield line


def insert(shop, prefix, count, at):
    rows = f"select '{prefix}' || n, '2026-03-01', 1, 'paid', '2026-03-{at}Z' from generate_series(1, {count}) n"
    shop.sql(f"insert into erp {rows}")


def test_an_erp_and_a_web_shop_over_several_nights_lose_and_double_nothing(shop, line):
    define(shop, {"erp": ERP, "web": WEB}, version="updated_at")
    with night(1):
        insert(shop, "E", 10, "01 01:00")
        web_file(shop, 1, "W1,2026-03-01,100,paid,2026-03-01 01:00")
        assert (shop.run(), shop.total) == (0, 110)
    with night(2):
        shop.sql("update erp set amount = 5, updated_at = '2026-03-02 01:00Z' where order_id = 'E1'")
        shop.sql("update erp set status = 'deleted', updated_at = '2026-03-02 01:00Z' where order_id = 'E2'")
        insert(shop, "late", 1, "01 00:30")
        assert (shop.run(), shop.total) == (3, 110)
        assert "web of orders is late: 2026-03-02 was due at 2026-03-02 03:00 UTC" in shop.said
    with night(2, hour=9):
        web_file(shop, 2, "W1,2026-03-01,200,paid,2026-03-02 01:00")
        assert (shop.run(), shop.total) == (0, 214)
    with night(3):
        insert(shop, "N", 25_000, "03 01:00")
        web_file(shop, 3, "W2,2026-03-03,1000,paid,2026-03-03 01:00")
        line.cuts += [800_000, 800_000]
        assert (shop.run(), shop.total) == (1, 214)
        line.cuts += [800_000]
        assert (shop.run(), shop.total) == (0, 26_214)
        assert (shop.run(), shop.version, line.cuts) == (0, 3, [])
    assert shop.accounts() == {"accepted": 25_012, "superseded": 3, "deleted": 1}
    assert shop.sql("select rule from medallion.incidents where closed_at is null") == []


def test_a_later_extract_wins_even_without_a_version(shop, line):
    define(shop, {"erp": ERP})
    insert(shop, "E", 1, "01 01:00")
    shop.run()
    shop.sql("update erp set amount = 7")
    assert (shop.run(), shop.total) == (0, 7)
    shop.sql("update erp set amount = 1")
    assert (shop.run(), shop.total) == (0, 1)


def test_a_row_from_the_future_or_without_a_cursor_hides_no_other(shop, line):
    define(shop, {"erp": ERP}, key=[], deleted_when=None)
    shop.sql(
        "insert into erp values ('F', '2026-03-01', 1, 'paid', '2999-01-01'), ('N', '2026-03-01', 1, 'paid', null)"
    )
    shop.run()
    shop.sql("insert into erp values ('E', '2026-03-01', 1, 'paid', now()), ('N', '2026-03-01', 1, 'paid', null)")
    shop.run()
    assert (shop.run(), shop.total) == (0, 4)


def test_without_a_key_no_change_of_the_table_or_the_query_doubles_a_row(shop, line):
    keyless = {"key": [], "deleted_when": None}
    define(shop, {"erp": ERP}, **keyless)
    insert(shop, "E", 1, "01 01:00")
    shop.run()
    shop.sql("alter table erp add note text")
    insert(shop, "F", 1, "01 01:00")
    assert (shop.run(), shop.total) == (0, 2)
    define(shop, {"erp": ERP | {"sql": "select * from erp where true"}}, **keyless)
    assert (shop.run(), shop.accounts()) == (1, {"accepted": 2})
    assert "would count twice" in shop.said
    define(shop, {"erp": ERP}, **keyless)
    shop.sql("alter table erp drop note")
    assert (shop.run(), shop.accounts()) == (1, {"accepted": 2})
    define(shop, {"erp": ERP})
    assert (shop.run(), shop.total) == (0, 2)


def test_a_longer_lookback_gets_the_rows_that_were_missed(shop, line):
    define(shop, {"erp": ERP})
    insert(shop, "E", 1, "01 12:00")
    shop.run()
    insert(shop, "late", 1, "01 05:00")
    define(shop, {"erp": ERP | {"lookback": "24h"}})
    assert (shop.run(), shop.accounts()) == (0, {"accepted": 2})


@pytest.mark.parametrize("highest", ["31/01/2026", "31-Jan-26 10:00", "999"])
def test_a_cursor_of_text_that_sorts_out_of_order_is_refused(highest):
    with pytest.raises(SourceError, match="does not sort"):
        next_floor(highest, timedelta(), "UTC")


def test_what_a_function_in_the_source_says_of_a_value_is_not_repeated(shop, line):
    shop.sql("create function vet(t text) returns text language plpgsql as $$begin raise 'bad %', t; end$$")
    define(shop, {"erp": ERP | {"sql": "select *, vet(order_id) from erp"}})
    insert(shop, "private", 1, "01 01:00")
    assert shop.run() == 1
    assert "the database failed: RaiseException" in shop.said


def test_a_password_from_a_variable_may_hold_any_character(monkeypatch):
    monkeypatch.setenv("PASSWORD", "p@ss/w#rd")
    url = make_url(Secrets().fill("postgresql://erp:${PASSWORD}@127.0.0.1/erp"))
    assert (url.password, url.host) == ("p@ss/w#rd", "127.0.0.1")


def test_without_a_cursor_each_extract_is_the_whole(shop, line):
    query = "select *, day::text || ' 10:00' as extra from erp where status like 'pa%'; -- as typed"
    define(shop, {"erp": {"url": "${ERP_URL}", "sql": query}}, block_above="50%")
    insert(shop, "E", 3, "01 01:00")
    shop.run()
    shop.sql("delete from erp where order_id = 'E2'")
    assert (shop.run(), shop.total) == (0, 2)


def test_another_database_is_reached_by_its_url(shop):
    define(shop, {"erp": ERP | {"url": "sqlite:///erp.db"}})
    with closing(sqlite3.connect(shop.folder / "erp.db", isolation_level=None)) as erp:
        erp.execute("create table erp (order_id, day, amount, status, updated_at)")
        erp.execute("insert into erp values ('A', '2026-03-01', 1.5, 'paid', '2026-03-01 10:00:00')")
        shop.run()
        erp.execute("insert into erp values ('B', '2026-03-01', 2, 'paid', '2026-03-01 09:00:00')")
        shop.run()
    assert (shop.total, shop.accounts()) == (3.5, {"accepted": 2})


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"url": "${NOT_SET}"}, "the environment variable NOT_SET is not set"),
        ({"sql": "select * from nowhere"}, '"nowhere" does not exist'),
        ({"cursor": "changed"}, "no column changed"),
        ({"url": "nosuch://x"}, "no driver for nosuch"),
    ],
)
def test_a_mistake_stops_the_source_at_once(shop, line, change, words):
    define(shop, {"erp": ERP | change})
    assert shop.run() == 1
    assert "after 1 attempt" in shop.said
    assert words in shop.said


def test_a_secret_appears_nowhere(shop, line, monkeypatch):
    monkeypatch.setenv("ERP_URL", shop.url.replace("@", "hunter2-secret@", 1))
    define(shop, {"erp": ERP})
    assert shop.command("run") == 1
    assert "authentication failed" in shop.said
    tables = shop.sql("select schemaname, tablename from pg_tables where schemaname like 'medallion%'")
    stored = [shop.value(f"select string_agg(t::text, '') from {schema}.{table} t") or "" for schema, table in tables]
    assert "hunter2" not in shop.said + "".join(stored)

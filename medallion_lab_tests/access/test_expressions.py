"""DuckDB's SQL, from the product file or typed, sees only its records."""

import socket

import pytest

from medallion_lab.defs import forms
from medallion_lab.errors import ProductError, UsageError
from medallion_lab.gate.selection import Selection
from medallion_lab.ledger import open_ledger
from medallion_lab.observe.quarantine import set_aside
from medallion_lab_tests.shop import COLUMNS, SIGNED

SECRET = "not-for-sql"


@pytest.fixture
def reaches(tmp_path, monkeypatch):
    """Expressions that give a text. Afterwards, nothing has connected and no file has been made."""
    file, made = tmp_path / "private.csv", tmp_path / "made"
    file.write_text(f"word\n{SECRET}\n")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        for variable in ("HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(variable, f"http://me:{SECRET}@{address}")
        yield [
            f"(select content from read_text('{file}'))",
            f"(select word from '{file}')",
            f"(select min(file) from glob('{tmp_path}/*'))",
            f"(select content from read_text('http://{address}/'))",
            "getenv('HTTP_PROXY')",
            "current_setting('http_proxy')",
            "('http_proxy').CURRENT_SETTING()",
            "(select setting from pg_settings where name = 'http_proxy')",
            "(select * from query('select current_' || 'setting(''http_proxy'')'))",
            "json_serialize_plan('select current_setting(''http_proxy'')', optimize := true)::text",
            f"(select count(*) from enable_logging(storage = 'file', storage_path = '{made}'))::text",
            "(select count(*) from enable_profiling())::text",
            f"''); install httpfs from 'http://{address}'; select (''",
            f"''); copy (select 1) to '{made}'; select (''",
        ]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert not made.exists()


def test_sql_in_a_fix_a_discard_or_a_filter_reaches_no_file_setting_or_network(shop, reaches, subtests):
    shop.deliver(1, "a,@,-1")
    shop.run()

    def look(where):
        with open_ledger(shop.settings) as db:
            set_aside(db, "shop", "orders", Selection(where))

    for text in reaches:
        for attempt in (
            lambda text: shop.do(forms.Fix(dataset="orders", where="true", set_sql={"order_id": text}, **SIGNED)),
            lambda text: shop.do(forms.Discard(dataset="orders", where=f"{text} is not null", **SIGNED)),
            lambda text: look(f"{text} is not null"),
        ):
            with subtests.test(text), pytest.raises(UsageError, match=r"own records|Parser Error"):
                attempt(text)
    assert shop.value("select count(*) from medallion.decisions") == 0
    own = "(select max(part) from unnest(string_split(amount, '-')) as parts (part))"
    shop.do(forms.Fix(dataset="orders", where="true", set_sql={"amount": own}, **SIGNED))
    assert (shop.replay(), shop.total) == (0, 1)


def test_sql_in_the_product_file_reaches_no_file_setting_or_network(shop, reaches, subtests):
    def places(text):
        yield {"orders": {"columns": COLUMNS | {"order_id": {"type": "text", "clean": text}}}}
        yield {"orders": {"ignore": [{"where": f"{text} = ''", "reason": "junk"}]}}
        yield {"orders": {"deleted_when": f"{text} = ''"}}
        yield {"orders": {"rules": [{"name": "r", "metric": f"max(length({text}))", "min": 0}]}}
        yield {"orders": {"rules": [{"name": "r", "check": f"{text} = ''"}]}}
        yield {"revenue": {"rules": [{"name": "r", "check": f"{text} = ''"}]}}

    # One guard serves them all, so each place meets a few.
    for index, text in enumerate(reaches):
        for written in list(places(text))[index % 3 :: 3]:
            shop.define(**written)
            with subtests.test(str(written)), pytest.raises(ProductError, match=r"own records|Parser Error"):
                shop.run()

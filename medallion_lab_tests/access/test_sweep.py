"""Plant secrets and sensitive values, make everything succeed and fail, and search all that is said."""

import logging
from urllib.parse import quote, urlsplit

import pytest

from medallion_lab import definitions_for
from medallion_lab.contract.load import load_product
from medallion_lab.defs.instance import open_instance
from medallion_lab.ledger import open_ledger
from medallion_lab_tests.access.outlets import Outlets, endpoint
from medallion_lab_tests.gold.helpers import expect
from medallion_lab_tests.shop import Shop

# Each planted text has one of these in it, which no encoding changes.
SECRET, PRIVATE, SALARY, PLAIN = "zqsecret", "zqprivate", "98765.25", "zqplain"
PASSWORD = f"p@ss/{SECRET} é"
SIGNED = ("--by", "ana", "--reason", "because")
WARNING = {"severity": "warning"}
PEOPLE = {
    "source": {"files": "inbox/people.csv"},
    "key": ["email"],
    "block_above": "100%",
    "columns": {
        "email": {"type": "text", "sensitive": True, "pattern": ".*@.*"},
        "salary": {"type": "decimal(12,2)", "sensitive": True, "unique": True},
        "login": {"type": "text", "from": "nick", "clean": "coalesce(login, email)", "unique": True},
        "team": {"type": "text", "values": ["red", PLAIN[:2]]},
    },
    "rules": [
        expect("known", "column_values_to_be_in_set", column="email", value_set=["x"]) | WARNING,
        expect("teams", "column_distinct_values_to_be_in_set", column="team", value_set=["x"]) | WARNING,
        {"name": "top", "metric": "max(salary)", "max": 1} | WARNING,
    ],
}
ORDERS = {
    "source": {"files": "inbox/{date}.csv"},
    "key": ["order_id"],
    "block_above": "100%",
    "columns": {
        "order_id": {"type": "text"},
        "buyer": {"type": "text", "references": "people.email"},
        "amount": {"type": "integer", "min": 0},
    },
}
STEADY = [{"name": "steady", "change": "sum(n)", "max_drop": "10%"}]
SERVED = {"name": "served", "query": "select max(pay) from shop_published.pay", "max": 1} | WARNING
GOLD = {
    "by_buyer": {"sql": "select buyer, sum(amount) as n from orders group by 1", "slice": "buyer", "rules": STEADY},
    "by_order": {"sql": "select order_id, amount as n from orders", "slice": "order_id", "rules": STEADY},
    "pay": {"sql": "select email as who, salary as pay from people", "slice": "who"},
}
ANA, BOB = f"ana@{PRIVATE}", f"bob@{PRIVATE}"


@pytest.fixture
def server():
    with endpoint() as server:
        yield server


@pytest.fixture
def outlets(shop, server, monkeypatch):
    url = urlsplit(shop.url)
    shop.sql(f"create role {url.path[1:]} superuser login password '{PASSWORD}'")
    own = f"postgresql://{url.path[1:]}:{quote(PASSWORD, safe='')}@{url.hostname}:{url.port}{url.path}"
    for name, value in {"PASSWORD": PASSWORD, "TOKEN": SECRET, "OPENLINEAGE_API_KEY": SECRET}.items():
        monkeypatch.setenv(name, value)
    return Outlets(Shop(shop.folder, own), server, quote(PASSWORD, safe=""))


def judge_and_repair(outlets, define):
    shop, command = outlets.shop, outlets.command
    define()
    people = [
        f"{ANA},{SALARY},,red",
        f"{BOB},1,b,red",
        f"invalid {PRIVATE},2,c,red",
        f"typo@x,{PRIVATE},d,red",
        f"ragged@x,3,e,{PRIVATE},red",
        f"twice@{PRIVATE},4,f,red",
        f"twice@{PRIVATE},5,g,red",
        f"same@{PRIVATE},6,,red",
        f"other@x,7,same@{PRIVATE},red",
        f"plain@x,8,h,{PLAIN}",
    ]
    shop.write("inbox/people.csv", "\n".join(["email,salary,nick,team", *people]))
    orders = f"order_id,buyer,amount\n{PLAIN},{ANA},{{}}\nb,orphan@{PRIVATE},1\nc,{BOB},-1\n"
    shop.write("inbox/2026-03-01.csv", orders.format(100))
    assert (command("check"), command("run")) == (0, 0), shop.said
    outlets.look()
    for arguments, code in (
        (["people", "--where", f"email = 'invalid {PRIVATE}'", "--set", f"email=still {PRIVATE}", "--preview"], 0),
        (["people", "--where", f"email = 'invalid {PRIVATE}'", "--set", f"email=valid@{PRIVATE}", *SIGNED], 0),
        (
            [
                "people",
                "--where",
                f"contains(_raw, 'e,{PRIVATE}')",
                "--set",
                "team=red",
                "--set",
                "email=ragged@x",
                *SIGNED,
            ],
            0,
        ),
        (["people", "--where", f"email::int = '{PRIVATE}", "--set-sql", "salary=email::int", *SIGNED], 2),
        (["people", "--where", "true", "--set-sql", "salary=email::int", *SIGNED], 2),
        (["orders", "--where", f"buyer = 'orphan@{PRIVATE}'", "--set", f"buyer={BOB}", *SIGNED], 0),
    ):
        assert command("fix", *arguments) == code, shop.said
    assert command("discard", "people", "--where", f"salary = '{PRIVATE}'", *SIGNED) == 0
    assert command("quarantine", "people", "--where", "email::int = 1") == 2
    assert command("quarantine", "people", "--export", str(shop.folder / "sheet.csv")) == 0
    outlets.heard.append(("export", (shop.folder / "sheet.csv").read_text()))
    shop.write("inbox/2026-03-01.csv", orders.format(1))
    define(gold=GOLD | {"again": {"sql": "select who, pay as n from shop_published.pay", "rules": [SERVED]}})
    assert (command("check", "--backtest"), command("run")) == (0, 3), shop.said
    outlets.look()
    assert command("approve", *SIGNED) == 0
    shop.sql(f"update shop_store.silver_1 set email = 'changed@{PRIVATE}' where email = '{ANA}'")
    assert (command("verify"), command("prune", "--versions", "2")) == (1, 0), shop.said


def raise_in_every_engine(outlets, define):
    shop = outlets.shop
    shop.write("own.py", "def numbers(orders): return orders.buyer.astype(int)")
    for table in (
        {"sql": "select buyer::int from orders"},
        {"sql": "select (payload ->> 'email')::int from medallion.quarantine"},
        {"python": "own.py:numbers"},
    ):
        define(gold={"numbers": table})
        assert outlets.command("run") == 1, shop.said
    shop.write("inbox/people.csv", f"{ANA},{SALARY},a,red\n{BOB},1,b,red\n")
    define(orders={"rules": [{"name": "cast", "check": "buyer::int > 0"}]})
    assert (outlets.command("check"), outlets.command("run")) == (3, 3), shop.said
    outlets.look()


def be_refused_everywhere(outlets, define, server, monkeypatch):
    server.refusing, once, database = True, {"retry": {"attempts": 1}}, urlsplit(outlets.shop.url)
    login = {"endpoint_url": f"http://{server.address}", "key": "${TOKEN}", "secret": "${PASSWORD}"}
    sources = {
        "default": ORDERS["source"],
        "web": {"files": f"http://me:${{PASSWORD}}@{server.address}/${{TOKEN}}/orders.csv?key=${{TOKEN}}"},
        "written": {"files": f"http://me:{SECRET}@{server.address}/orders.csv?sig={SECRET}"},
        "dated": {"files": f"http://{server.address}/{{date}}.csv?access_token={SECRET}", "start": "2026-03-01"},
        "bucket": {"files": "s3://bucket/orders.csv", "options": login},
        "database": {"url": f"postgresql://nobody:${{PASSWORD}}@127.0.0.1:{database.port}/none", "sql": "select 1"},
    }
    define(orders={"source": None, "sources": {name: source | once for name, source in sources.items()}})
    assert (outlets.command("run"), outlets.command("rollback", *SIGNED)) == (1, 0), outlets.shop.said
    for name, value in {
        "MEDALLION_BRONZE_URL": "s3://bucket/bronze",
        "AWS_ENDPOINT_URL": f"http://{server.address}",
        **dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"), SECRET),
    }.items():
        monkeypatch.setenv(name, value)
    define()
    outlets.shop.write("inbox/2026-03-02.csv", "order_id,buyer,amount\n")
    assert outlets.command("run") == 1
    outlets.look()
    server.refusing = False
    outlets.look()


def test_no_secret_and_no_sensitive_value_is_said_anywhere(outlets, server, monkeypatch, capfd, caplog):
    shop = outlets.shop
    caplog.set_level(logging.INFO)
    hook = {"webhook": f"http://{server.address}/${{TOKEN}}", "headers": {"Authorization": "Bearer ${TOKEN}"}}

    def define(orders=None, gold=GOLD):
        written = {key: value for key, value in (ORDERS | (orders or {})).items() if value}
        shop.define(datasets={"people": PEOPLE, "orders": written}, gold=gold, subscribers={"bi": hook})
        outlets.heard.append(("asset graph", repr(definitions_for(shop.folder).resolve_all_asset_specs())))

    judge_and_repair(outlets, define)
    with open_ledger(shop.settings) as db, open_instance(db, shop.settings) as instance, monkeypatch.context() as patch:
        patch.setenv("MEDALLION_DATABASE_URL", shop.url)
        for job in ("shop_quarantine", "shop_history"):
            definitions_for(shop.folder).resolve_job_def(job).execute_in_process(instance=instance)
    raise_in_every_engine(outlets, define)
    be_refused_everywhere(outlets, define, server, monkeypatch)
    outlets.heard.append(("console", "".join(capfd.readouterr()) + caplog.text))
    (server_log,) = shop.folder.parent.glob("server0/postgres/server.log")
    files = [file for file in shop.settings.home.rglob("*") if file.is_file() and "bronze" not in file.parts]
    outlets.heard += [(file.name, file.read_text(errors="replace")) for file in (*files, server_log)]

    assert [outlets.quotes(word) for word in (SECRET, PRIVATE, SALARY, f"{float(SALARY):,}")] == [{}] * 4
    assert outlets.places_of(PLAIN) >= {
        *("loki", "openlineage", "webhook", "metrics", "report", "data docs", "export", "console"),
        *("medallion run", "medallion check", "medallion status", "medallion quarantine"),
        *("medallion.dq_events", "medallion.incidents", "medallion.candidates", "medallion_dagster.event_logs"),
    }


def test_a_column_is_sensitive_if_it_gets_its_values_from_one(shop):
    text = {"type": "text"}
    people = {"email": text | {"sensitive": True}, "copy": text | {"from": "EMAIL"}, "team": text}
    orders = {"buyer": text, "domain": text | {"clean": "split_part(buyer, '@', 2)"}, "team": text}
    rules = [
        {"name": "known", "column": "buyer", "references": "people.copy"},
        {"name": "playing", "column": "team", "references": "people.team"},
    ]
    source = {"source": {"files": "a.csv"}}
    written = {"orders": source | {"columns": orders, "rules": rules}, "people": source | {"columns": people}}
    shop.define(datasets=written, gold={})
    found = {name: dataset.sensitive for name, dataset in load_product(shop.folder).datasets.items()}
    assert found == {"people": {"email", "copy"}, "orders": {"buyer", "domain"}}

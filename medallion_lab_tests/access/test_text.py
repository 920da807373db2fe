"""Markup, SQL and control characters in cells, file names, reasons and names stay text."""

import json
import re

import pytest
from markdown_it import MarkdownIt
from prometheus_client.parser import text_string_to_metric_families

from medallion_lab import definitions_for
from medallion_lab.defs.instance import open_instance
from medallion_lab.ledger import open_ledger
from medallion_lab_tests.access.helpers import ask
from medallion_lab_tests.access.outlets import Outlets, endpoint

MARKUP = "<img src=x>**b**![i](x)[red]`c`&amp;'\";--%s%(a)s{0}{a}$$\\"
CONTROLS = "\x1b]0;title\x07\x1b[2J\x08\u202e\n\nForged line"
SHOWN = r"\x1b]0;title\x07\x1b[2J\x08\u202e\n\nForged line"
OBEYED = re.compile(r"\x1b\]0|\x1b\[2J|[\x07\u202e]|\n\s*Forged")
TEXT = MARKUP + CONTROLS


def strings(value):
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings(inner)
    elif isinstance(value, str):
        yield value


@pytest.fixture
def outlets(shop):
    with endpoint() as server:
        yield Outlets(shop, server, "open")


def test_users_text_is_never_obeyed(shop, outlets, monkeypatch):
    cell = '"' + TEXT.replace('"', '""') + '"'
    steady = {"name": "steady", "change": "sum(n)", "max_drop": "10%"}
    shop.define(revenue={"sql": "select order_id, amount as n from orders", "slice": "order_id", "rules": [steady]})
    terminal = []

    def command(*arguments):
        code = ask(shop, *arguments, color=True)
        terminal.append(shop.said)
        return code

    def deliver(amount):
        lines = [f"order_id,day,amount,{cell}", f"{cell},2026-03-01,{amount},", f"b,2026-03-01,{cell},"]
        shop.write(f"inbox/2026-03-01{TEXT}.csv", "\n".join(lines))

    deliver(100)
    assert (command("check"), command("run"), command("quarantine")) == (0, 0, 0)
    where = "amount = '" + TEXT.replace("'", "''") + "'"
    assert command("fix", "orders", "--where", where, "--set", f"day={TEXT}", "--reason", "r", "--by", TEXT) == 2
    assert command("fix", "orders", "--where", where, "--set", f"day={TEXT}", "--reason", TEXT, "--by", MARKUP) == 0
    deliver(1)
    assert (command("run"), command("status"), command("history"), command("quarantine")) == (3, 0, 0, 0)
    assert command("sql", "select * from revenue") == 0
    for name, value in shop.environment.items():
        monkeypatch.setenv(name, value)
    with open_ledger(shop.settings) as db, open_instance(db, shop.settings) as instance:
        for job in ("shop_quarantine", "shop_history"):
            definitions_for(shop.folder).resolve_job_def(job).execute_in_process(instance=instance)
    outlets.look()

    assert shop.sql("select order_id, n from shop_published.revenue") == [(TEXT, 100)]
    assert shop.value("select after ->> 'day' from medallion.patches") == TEXT
    assert shop.sql("select decided_by, reason from medallion.decisions") == [(MARKUP, MARKUP + SHOWN)]

    events = [json.loads(event) for (event,) in shop.sql("select event from medallion_dagster.event_logs")]
    (metrics,) = (text for place, text in outlets.heard if place == "metrics")
    pushes = (json.loads(text) for place, text in outlets.heard if place == "loki")
    lines = [json.loads(line) for push in pushes for stream in push["streams"] for _, line in stream["values"]]
    said = {
        "terminal": terminal,
        "dagster's log": [event["user_message"] for event in events],
        "loki": [line.get("message") or line["observed"] for line in lines],
        "labels": list(strings([s.labels for f in text_string_to_metric_families(metrics) for s in f.samples])),
    }
    for place, texts in said.items():
        assert [text for text in texts if OBEYED.search(text)] == [], place
        assert any(MARKUP + SHOWN in text for text in texts), place

    data = [(event["dagster_event"] or {}).get("event_specific_data") or {} for event in events]
    descriptions = [text for each in data if (text := each.get("materialization", each).get("description"))]
    pages = [MarkdownIt("gfm-like", {"linkify": False}).parse(text) for text in descriptions if "img" in text]
    rendered = [token.children for page in pages for token in page if "img" in token.content]
    assert len(rendered) > 1
    for tokens in rendered:
        assert {token.type for token in tokens} == {"text"}
        assert MARKUP + SHOWN in "".join(token.content for token in tokens)

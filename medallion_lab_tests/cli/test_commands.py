import json

import pytest

from medallion_lab_tests.shop import COLUMNS

SECRET = "ada.secret.example"


def test_an_operator_sees_fixes_and_publishes(shop):
    shop.define(orders={"columns": COLUMNS | {"email": {"type": "text", "pattern": "x", "sensitive": True}}})
    shop.deliver(1, "A1,@,60,x", f"\x1b[2JA2,@,40,{SECRET}", header="order_id,day,amount,email")
    assert shop.command("run") == 0
    assert "1 accepted, 1 quarantined" in shop.said
    assert "DEBUG" not in shop.said

    assert shop.command("quarantine") == 0
    assert "email_pattern" in shop.said
    assert r"\x1b[2JA2" in shop.said
    assert SECRET not in shop.said

    assert shop.command(f"""fix orders --where "email = '{SECRET}'" --set email=x --reason typo --by ada""") == 0
    assert shop.command("replay") == 0
    assert shop.command("sql --json 'select revenue from revenue'") == 0
    assert json.loads(shop.said) == [{"revenue": "100.00"}]

    assert shop.command("status --json") == 0
    status = json.loads(shop.said)
    assert [status[name] for name in ("technical", "quality", "publication", "version")] == [
        "success",
        "ok",
        "published",
        2,
    ]
    assert shop.command("history --json") == 0
    assert [(line["by"], line["why"]) for line in json.loads(shop.said) if line["kind"] == "decision"] == [
        ("ada", "typo")
    ]

    jobs = shop.sql("select pipeline_name, status from medallion_dagster.runs order by id")
    assert jobs == [(f"shop_{job}", "SUCCESS") for job in ("pipeline", "certify", "fix", "replay", "certify")]
    stored = "select run_body from medallion_dagster.runs union all select event from medallion_dagster.event_logs"
    assert shop.value(f"select count(*) from ({stored}) s where run_body like '%{SECRET}%'") == 0


def test_a_block_says_what_happened_what_is_served_and_what_to_type(shop):
    shop.define(orders={"block_above": "5%", "owner": "crm"})
    shop.deliver(1, "A1,@,1")
    shop.run()
    shop.deliver(2, "B1,@,1", "B2,@,")
    assert shop.command("run") == 3
    assert shop.said.endswith(
        "orders 2026-03-02 is blocked by block_above: 1 of 2 records (50%) is quarantined, by amount_required (1); "
        "the limit is 5%.\nConsumers still see version 1. Owner: crm.\n"
        "Look:  medallion quarantine orders --partition 2026-03-02\n"
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("replay order", "did you mean 'orders'"),
        ("fix orders --where true --set amount=1", "--reason"),
        ("fix orders --where true --set amount --reason r", "COLUMN=VALUE"),
        ("sql 'create table t ()'", "read-only"),
        ("--product nowhere status", "no product at"),
    ],
)
def test_wrong_usage_is_exit_code_2(shop, arguments, words):
    assert shop.command(arguments) == 2
    assert words in shop.said


def test_an_unreachable_server_is_a_technical_failure_that_shows_no_password(shop):
    shop.url = shop.url.replace("@", "wrong-password@", 1)
    assert shop.command("status") == 1
    assert "Cannot reach PostgreSQL" in shop.said
    assert "wrong-password" not in shop.said

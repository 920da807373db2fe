import json

import pytest

from medallion_lab.contract.load import load_product
from medallion_lab.defs import forms, looks
from medallion_lab.defs.jobs import STEP, verb_job
from medallion_lab.errors import UsageError
from medallion_lab_tests.shop import COLUMNS, SIGNED

SECRET = "ada.secret.example"


@pytest.fixture
def broken(shop):
    columns = COLUMNS | {"email": {"type": "text", "sensitive": True}}
    shop.define(orders={"columns": columns, "rules": [{"name": "reachable", "check": "amount < 50 or email = 'x'"}]})
    lines = ["A1,@,1,", "A2,@,it's $5,", "A3,@,it's $5,", "A4,@,it's $5,", "A5,@,?,", f"A6,@,60,{SECRET}", SECRET]
    shop.deliver(1, *lines, header="order_id,day,amount,email")
    shop.run()
    return shop


def launch(shop, form, **fields):
    job = verb_job(load_product(shop.folder), form)
    return job.execute_in_process({"ops": {STEP: {"config": fields}}}, raise_on_error=False)


def tables(result):
    (output,) = (event for event in result.all_events if event.is_successful_output)
    return {name: [row.data for row in table.records] for name, table in output.step_output_data.metadata.items()}


def test_groups_count_the_values_that_each_rule_reads_and_hide_sensitive_ones(broken, command):
    assert command("quarantine --json") == 0
    assert SECRET not in broken.said
    found = json.loads(broken.said)
    assert {g["rule"]: [(v["cells"], v["records"]) for v in g["values"]] for g in found["groups"]} == {
        "amount_type": [({"amount": "it's $5"}, 3), ({"amount": "?"}, 1)],
        "reachable": [({"amount": "60", "email": "(hidden)"}, 1)],
        "record_well_formed": [],
    }
    assert command("quarantine --json --limit 1 --where \"order_id in ('A1', 'A4', 'A5')\"") == 0
    found = json.loads(broken.said)
    assert ([g["records"] for g in found["groups"]], found["total"], len(found["records"])) == ([2], 2, 1)
    for mistake in ("order", "--rule amount_typ", "--partition 2026-03-02", "--where amout=1"):
        assert command(f"quarantine {mistake}") == 2


def test_the_suggested_fix_works_as_it_is_printed(broken, command):
    assert command("quarantine") == 0
    assert SECRET not in broken.said
    suggested = broken.said.partition("Correct:  medallion ")[2].splitlines()[0]
    assert command(suggested.replace("VALUE", "5")) == 0
    assert "Of 3 records:\n  3 would be released\n" in broken.said


def test_an_expression_computes_a_fix_but_reaches_neither_files_nor_settings(broken, command):
    broken.write("own.txt", "5")
    read = f"(select content from read_text('{broken.folder}/own.txt'))"
    for sql in (read, "true); set enable_external_access = true; select (true", "true; set threads = 1"):
        for fields in (
            {"where": f"{sql} = '5'", "set": {"amount": "1"}},
            {"where": "true", "set_sql": {"amount": sql}},
        ):
            with pytest.raises(UsageError, match="does not work"):
                broken.do(forms.Fix(dataset="orders", **fields, **SIGNED))
        assert command(f'quarantine --where "{sql} is not null"') == 2
    assert broken.value("select count(*) from medallion.decisions") == 0

    assert command("fix orders --where \"amount like 'it%'\" --set-sql 'amount=right(amount, 1)' --reason r") == 0
    assert command("quarantine") == 0
    assert "it's $5 → 5" in broken.said
    broken.replay()
    assert broken.total == 16


def test_the_jobs_show_export_preview_and_fix_without_touching_the_technical_status(broken, command):
    broken.sql("update medallion.runs set status = 'failure', error = 'lost' where verb = 'certify'")
    result = launch(broken, looks.Quarantine, rule="amount_type", export="q.csv")
    shown = tables(result)
    assert [(row["value"], row["records"]) for row in shown["values"]] == [("amount=it's $5", 3), ("amount=?", 1)]
    assert [row["order_id"] for row in shown["records of orders"]] == ["A2", "A3", "A4", "A5"]
    assert SECRET not in repr(tables(launch(broken, looks.Quarantine)))
    assert not launch(broken, looks.Quarantine, dataset="order").success

    broken.write("q.csv", (broken.folder / "q.csv").read_text().replace("'?", "7"))
    assert launch(broken, forms.Fix, dataset="orders", from_file="q.csv", preview=True).success
    assert not launch(broken, forms.Fix, dataset="orders", from_file="q.csv").success
    assert launch(broken, forms.Fix, dataset="orders", from_file="q.csv", **SIGNED).success
    decided = [row for row in tables(launch(broken, looks.History))["history"] if row["what"].startswith("decision")]
    assert [(row["by"], row["why"]) for row in decided] == [("tester", "because")]
    assert broken.value("select technical from medallion.status") == "failure"

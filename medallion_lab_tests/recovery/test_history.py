import json
from datetime import datetime


def test_every_decision_is_in_the_history_with_who_when_and_why(shop, command):
    stable = {"name": "stable", "change": "sum(revenue)", "max_drop": "30%", "severity": "critical"}
    shop.define(orders={"block_above": "60%"}, revenue={"slice": "day", "rules": [stable]})
    began = shop.value("select now()")

    def decide(verb, arguments="", code=0):
        assert command(f"{verb} {arguments} --by ada --reason 'why {verb}'") == code, shop.said

    shop.deliver(1, "A1,@,100", "A2,@,-1")
    shop.run()
    decide("fix", "orders --where true --set amount=1")
    decide("fix --undo 1", "orders")
    decide("discard", "orders --where true")
    shop.deliver(2, "B1,@,10")
    assert shop.run() == 3
    decide("approve")
    shop.deliver(3, "C1,@,100", "C2,@,-1", "C3,@,-1")
    assert shop.run() == 3
    decide("waive", "orders --partition 2026-03-03 --rule block_above")
    decide("rollback")
    decide("resume")
    decide("withdraw", "orders 2026-03-03.csv", code=3)  # A published day would vanish.

    assert command("history --json") == 0
    lines = [line for line in json.loads(shop.said) if line["kind"] == "decision"]
    verbs = ["fix", "undo", "discard", "approve", "waive", "rollback", "resume", "withdraw"]
    assert [(line["details"]["verb"], line["by"], line["why"]) for line in lines] == [
        (verb, "ada", f"why {verb}".replace("undo", "fix --undo 1")) for verb in verbs
    ]
    assert began < min(datetime.fromisoformat(line["at"]) for line in lines)

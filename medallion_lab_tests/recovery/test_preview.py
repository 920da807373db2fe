from medallion_lab_tests.shop import COLUMNS, ORDERS

TABLES = ("decisions", "patches", "entries", "tallies", "partitions", "datasets", "dq_events", "journal", "incidents")


def everything(shop):
    relations = [*(f"medallion.{name}" for name in (*TABLES, "status")), "shop_silver.orders"]
    return {name: shop.sql(f"select t::text from {name} t order by 1") for name in relations}


def test_a_preview_tells_what_the_replay_does_and_records_nothing(shop, command):
    customers = {
        "source": {"files": "customers.csv"},
        "key": ["id"],
        "block_above": "100%",
        "columns": {"id": {"type": "text"}, "zip": {"type": "text", "pattern": "[0-9]{5}"}},
    }
    orders = ORDERS | {"columns": COLUMNS | {"customer": {"type": "text", "references": "customers.id"}}}
    shop.define(datasets={"customers": customers, "orders": orders})
    shop.write("customers.csv", "id,zip\nC1,12345\nC2,7500\nC3,x\n")
    shop.deliver(1, "A1,@,1,C1", "A2,@,2,C2", "A3,@,3,C2", "A4,@,4,C3", header="order_id,day,amount,customer")
    shop.run()
    before = everything(shop)
    fix = "fix customers --rule zip_pattern --set-sql \"zip=lpad(zip, 5, '0')\""
    assert command(f"{fix} --preview") == 0
    assert shop.said.startswith(
        "Of 2 records:\n  1 would be released\n  1 would stay quarantined, by zip_pattern (1)\n"
        "2 held records of orders would follow.\nThis was a preview"
    )
    assert everything(shop) == before

    assert command(fix) == 2
    assert "--reason" in shop.said
    assert command(f"{fix} --reason zeros") == 0
    shop.replay()
    assert shop.accounts() == {"accepted": 3, "held": 1}
    assert command("fix customers --undo --preview") == 0
    assert "1 would be quarantined, by zip_pattern (1)" in shop.said
    assert "2 other records of orders would be held." in shop.said


def test_a_preview_says_whether_a_block_lifts(shop, command):
    shop.define(orders={"block_above": "20%"})
    shop.deliver(1, "A1,@,1", "A2,@,-2", "A3,@,-3")
    assert shop.run() == 3
    before = everything(shop)
    assert command("fix orders --where \"order_id = 'A2'\" --set amount=2 --preview") == 0
    assert "0 would be released\n  1 would pass, and wait in a blocked partition" in shop.said
    assert "orders 2026-03-01 would stay blocked by block_above: 1 of 3 records" in shop.said
    assert command("fix orders --where true --set amount=2 --preview") == 0
    assert "2 would be released\nThe block on orders 2026-03-01 would lift." in shop.said
    assert everything(shop) == before

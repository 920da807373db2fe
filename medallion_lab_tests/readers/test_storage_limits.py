"""What PostgreSQL has no room for is quarantined, and what is just within a limit goes all the way."""

import random
import string

from medallion_lab.contract.limits import DATASET_COLUMNS, KEY_BYTES, KEY_COLUMNS, ROW_BYTES


def noise(length, seed=0):
    """Text that does not compress."""
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


def reasons(shop):
    return [reason for (reason,) in shop.sql("select reason from medallion.quarantine order by dataset, line")]


def test_a_key_too_long_for_an_index_is_quarantined_until_it_is_fixed(shop):
    shop.deliver(1, f"{noise(KEY_BYTES)},@,1", f"{noise(KEY_BYTES - 1)}é,@,2", f"{noise(9000)},@,4,surplus")
    assert (shop.run(), shop.total) == (0, 1)
    assert reasons(shop)[0] == "order_id makes a key longer than it may be: 2,000 bytes"
    shop.fix("amount = '2'", order_id="short")
    assert (shop.replay(), shop.total, shop.accounts()) == (0, 3, {"accepted": 2, "quarantined": 1})


def test_every_index_has_room_for_its_longest_entry(shop):
    numbers = {f"n{index}": {"type": "decimal(38,1)"} for index in range(KEY_COLUMNS - 2)}
    texts = {name: {"type": "text"} for name in ("a", "b", "named")} | {"single": {"type": "text", "unique": True}}
    parent = {"source": {"files": "p.csv"}, "key": ["a", "b", *numbers], "columns": texts | numbers}
    child = {"source": {"files": "c.csv"}, "columns": {"of": {"type": "text", "references": "parent.named"}}}
    datasets = {"parent": parent | {"block_above": "100%"}, "child": child | {"block_above": "100%"}}
    shop.define(datasets=datasets, gold={"counted": {"sql": "select count(*) as n from child"}})
    half = KEY_BYTES // 2
    lengths = [(half, half, KEY_BYTES, KEY_BYTES), (1900, 1900, 9, 9), (9, 9, 3000, 9), (9, 9, 9, 3000)]
    rows = [[*(noise(n, 10 * y + x) for x, n in enumerate(row))] for y, row in enumerate(lengths)]
    lines = [[*texts, *numbers], *([*row, *["1234567" * 5 + "12.3"] * len(numbers)] for row in rows)]
    shop.write("p.csv", "\n".join(map(",".join, lines)))
    shop.write("c.csv", f"of\n{rows[0][2]}\n{rows[2][2]}\n")
    assert shop.run() == 0
    assert shop.accounts("parent") == {"accepted": 1, "quarantined": 3}
    assert shop.accounts("child") == {"accepted": 1, "held": 1}
    assert [reason.split()[0] for reason in reasons(shop)[1:]] == ["a", "named", "single"]


def test_in_the_widest_dataset_a_record_is_stored_whole_or_quarantined(shop):
    names = [f"c{index}" for index in range(DATASET_COLUMNS)]
    columns = {name: {"type": "text"} for name in names}
    shop.define(orders={"columns": columns, "key": ["c0"]}, revenue={"sql": "select * from orders"})
    fitting = [[noise(23, 1)] * (ROW_BYTES // 24), [noise(99)] * (ROW_BYTES // 27), ["abcd"] * DATASET_COLUMNS]
    rows = [*fitting, [noise(23, 2)] * 400]
    shop.deliver(1, *(",".join(row) + "," * (len(names) - len(row)) for row in rows), header=",".join(names))
    assert shop.run() == 0
    published = [list(filter(None, row[: len(names)])) for row in shop.sql("select * from shop_published.revenue")]
    assert sorted(published) == sorted(fitting)
    assert reasons(shop) == ["the record is wider than a row may be: 7,800 bytes"]

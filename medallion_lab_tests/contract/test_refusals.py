import pytest

LONG = "x" * 64
OTHER = "{source: {files: x.csv}, columns: {id: {type: text, references: %s}}}"


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ("n: {type: text, requierd: true}", "did you mean 'required'"),
        ("n: {type: text, required: maybe}", "true or false"),
        ("n: {type: interger}", "did you mean 'integer'"),
        ("n: {type: decimal(12,2)}", "needs quotes"),
        ("n: {type: 'decimal(39,2)'}", "1 to 38 digits"),
        ("n: {required: true}", "`type` is missing"),
        ("n: text", "must be a mapping"),
        ("n: {type: text, type: date}", "written twice"),
        ("amount: {type: text}", "written twice"),
        ("Amount: {type: text}", "letter case aside"),
        ("_n: {type: text}", "cannot name a column"),
        (f"{LONG}: {{type: text}}", "too long"),
        ("é" * 32 + ": {type: text}", "too long"),
        ("n: {type: text, pattern: '[a-'}", "missing ]"),
        ("n: {type: text, pattern: '(?=a)'}", "does not work"),
        ("n: {type: integer, min: few}", "not a valid integer"),
        ("n: {type: integer, min: 2, max: 1}", "is above"),
        ("n: {type: date, min: 2026-02-01, max: 2026-01-01}", "is above"),
        ("n: {type: date, values: [soon]}", "not a valid date"),
        ("n: {type: text, format: '%d'}", "only a date"),
        ("n: {type: date, format: dd/mm/yyyy}", "a year and a day"),
        ("n: {type: text, clean: lower(emial)}", "did you mean 'email'"),
        ("n: {type: text, references: order.order_id}", "did you mean 'orders'"),
        ("n: {type: text, references: orders.orderid}", "did you mean 'order_id'"),
        ("n: {type: integer, references: orders.order_id}", "give them one type"),
    ],
)
def test_a_bad_column_is_refused_with_its_place(refusal, column, words):
    message = refusal(column, 6)
    assert message.startswith("product.yaml, line 12 (datasets.orders.columns.")
    assert words in message


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("check: amuont > 0", "did you mean 'amount'"),
        ("check: amount >", "does not work"),
        ("check: amount", "must be a condition"),
        ("check: sum(amount) > 0", "does not work"),
        ("check: true) or (true", "does not work"),
        ("check: amount > 0, min: 1", "`min` does not go with `check`"),
        ("check: amount > 0, severity: eror", "did you mean 'error'"),
        ("check: amount > 0, action: blok", "did you mean 'block'"),
        ("metric: sum(amuont), min: 1", "did you mean 'amount'"),
        ("metric: amount, min: 1", "must be an aggregate"),
        ("metric: max(day), min: 1", "must give a number"),
        ("metric: count(*)", "needs `min` or `max`"),
        ("change: count(*)", "needs `max_drop` or `max_rise`"),
        ("change: count(*), max_drop: 0.3", "write it like 5%"),
        ("change: count(*), max_drop: 3%, baseline: {}", "give one of"),
        ("column: amuont, min: 0", "did you mean 'amount'"),
        ("column: amount", "needs `required`"),
        ("severity: warning", "a rule needs one of"),
        ("query: select count(*) from order_s, min: 1", "did you mean 'orders'"),
        ("query: delete from orders, min: 1", "one SELECT"),
        ("suite: nowhere.json", "no file nowhere.json"),
        ("expect: expect_column_values_to_be_betwen", "did you mean 'expect_column_values_to_be_between'"),
        ("expect: expect_column_values_to_be_unique, with: {column: amuont}", "did you mean 'amount'"),
        ("expect: expect_column_values_to_be_unique, with: {column: day, mostyl: 1}", "did you mean 'mostly'"),
        ("expect: expect_column_values_to_be_unique", "column"),
        ("expect: expect_column_values_to_be_in_set, with: {column: day, value_set: [x]}", "not a valid date"),
    ],
)
def test_a_bad_rule_is_refused_with_its_place(refusal, rule, words):
    message = refusal(f"rules: [{{name: r, {rule}}}]", 4)
    assert message.startswith("product.yaml, line 12 (datasets.orders.rules[0]")
    assert words in message


@pytest.mark.parametrize(
    ("more", "indent", "words"),
    [
        ("version: dya", 4, "did you mean 'day'"),
        ("deleted_when: amuont = 0", 4, "did you mean 'amount'"),
        ("ignore: [{where: emial = 'x', reason: junk}]", 4, "did you mean 'email'"),
        ("block_above: 101%", 4, "100% at most"),
        ("rules: [{name: r, check: 'true'}, {name: r, check: 'true'}]", 4, "already named"),
        ("rules: [{name: block_above, check: 'true'}]", 4, "already named"),
        (f"a: {OTHER % 'b.id'}\nb: {OTHER % 'a.id'}", 2, "cycle: a -> b -> a"),
        ("timezone: Europe/Pariss", 0, "did you mean 'Europe/Paris'"),
        ("actions: {eror: block}", 0, "did you mean 'error'"),
        ("glod: {}", 0, "did you mean 'gold'"),
        ("owner: again", 0, "written twice"),
        ("gold: {a: {sql: table b}, b: {sql: table a}}", 0, "cycle: a -> b -> a"),
        ("gold: {a: {sql: table a}}", 0, "cycle: a -> a"),
        ("gold: {a: {}}", 0, "give one of `sql` and `python`"),
        ("gold: {a: {sql: a.sql}}", 0, "no file a.sql"),
        ("gold: {a: {python: 'a.py:f'}}", 0, "no file a.py"),
        ("gold: {Daily: {sql: table orders}}", 0, "lower-case"),
        (f"gold: {{{LONG}: {{sql: table orders}}}}", 0, "too long"),
        (f"gold: {{a: {{sql: select 1 as {LONG}}}}}", 0, "too long"),
        ("gold: {daily: {sql: table orders}}\nexposures: {bi: {reads: [dayly]}}", 0, "did you mean 'daily'"),
    ],
)
def test_a_bad_product_is_refused_with_its_line(refusal, more, indent, words):
    message = refusal(more, indent)
    assert message.startswith(("product.yaml, line 12 (", "product.yaml, line 13 ("))
    assert words in message


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("[order_id]", "[orderid]", "line 6 (datasets.orders.key): unknown column 'orderid'; did you mean 'order_id'"),
        ("[order_id]", "order_id", "must be a list"),
        ("[order_id]", "[order_id", "not valid YAML"),
        ("{date}", "{dat}", "unknown placeholder 'dat'; did you mean 'date'"),
        ("name: shop", "name: " + "s" * 54, "use 53 at most"),
        ("owner: sales-data", "", "`owner` is missing"),
    ],
)
def test_a_spoilt_line_is_refused(refusal, old, new, words):
    assert words in refusal(replace=(old, new))

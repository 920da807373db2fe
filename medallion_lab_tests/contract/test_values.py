import pytest

from medallion_lab.gate.expectations import configured

WORDS = ["NO", "010", "1.50", "True", "null", "1e3"]


def test_allowed_values_stay_text_in_a_text_column(load):
    product = load(f"code: {{type: text, values: [{', '.join(WORDS)}]}}", 6)
    assert product.datasets["orders"].columns["code"].values == WORDS


@pytest.mark.parametrize(
    ("column", "written", "typed"), [("email", WORDS, WORDS), ("amount", ["1.50", "010"], [1.5, 10])]
)
def test_the_values_of_an_expectation_take_their_columns_type(load, column, written, typed):
    arguments = f"{{column: {column}, value_set: [{', '.join(written)}], mostly: 0.5}}"
    rule = f"rules: [{{name: r, expect: expect_column_values_to_be_in_set, with: {arguments}}}]"
    orders = load(rule, 4).datasets["orders"]
    (expectation,) = configured(orders.rules["r"], {name: c.type for name, c in orders.columns.items()}, "UTC")
    assert (expectation.value_set, expectation.mostly) == (typed, 0.5)


def test_a_column_rule_is_named_after_its_column_and_keyword(load):
    rules = load("n: {type: integer, min: 1, unique: true}", 6).datasets["orders"].rules
    assert {"order_id_required", "n_type", "n_min", "n_unique"} <= rules.keys()


@pytest.mark.parametrize(
    ("rule", "action"),
    [
        ("check: amount > 0, severity: info", "observe"),
        ("check: amount > 0, severity: warning", "block"),
        ("check: amount > 0, severity: warning, action: observe", "observe"),
        ("check: amount > 0", "isolate"),
        ("check: amount > 0, severity: critical", "block"),
        ("metric: count(*), min: 1", "block"),
        ("column: email, references: orders.order_id, severity: critical", "isolate"),
    ],
)
def test_the_action_is_the_rules_else_the_products_else_the_default(load, rule, action):
    product = load(f"    rules: [{{name: r, {rule}}}]\nactions: {{warning: block}}")
    assert product.datasets["orders"].rules["r"].action == action


def test_only_what_decides_data_changes_the_contracts_version(load):
    plain = load().fingerprint
    assert load("owner: crm\ndescription: Orders.", 4).fingerprint == plain
    assert load("block_above: 1%", 4).fingerprint != plain

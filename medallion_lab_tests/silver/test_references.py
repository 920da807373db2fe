import pytest

from medallion_lab_tests.silver.helpers import (
    CUSTOMERS,
    DAY_1,
    PURCHASES,
    TEXT,
    blocks,
    customers,
    define,
    entries,
    orders,
    purchases,
    send,
    silver,
    withdraw,
)

LINES = {
    "source": {"files": "lines/{date}.csv"},
    "block_above": "100%",
    "columns": {"order_id": TEXT | {"references": "orders.order_id"}},
}
STAFF = CUSTOMERS | {"columns": {"id": TEXT, "boss": TEXT | {"references": "customers.id"}}}


@pytest.fixture
def family(shop):
    """Order x and its line wait for customer b."""
    define(shop, customers=CUSTOMERS, orders=PURCHASES, lines=LINES)
    send(shop, f"lines/{DAY_1}.csv", "order_id", "x", "y")
    shop.deliver(1, "x,b", "y,", header="order_id,customer")
    customers(shop, "a,1")


@pytest.mark.usefixtures("family")
def test_held_records_enter_with_their_ancestor_at_any_depth(shop):
    assert entries(shop, "state, rules", "lines") == [("held", ["order_id_references"])]
    customers(shop, "a,1", "b,1")
    assert (shop.accounts(), shop.accounts("lines")) == ({"accepted": 2}, {"accepted": 2})
    assert entries(shop, dataset="lines") == ["accepted"]


@pytest.mark.usefixtures("family")
def test_a_fixed_ancestor_releases_its_descendants(shop):
    customers(shop, "a,1", "b,x")
    shop.fix("id = 'b'", "customers", tier="1")
    shop.replay()
    assert shop.accounts("lines") == {"accepted": 2}


@pytest.mark.usefixtures("family")
def test_the_children_of_a_parent_corrected_away_are_held_with_their_text(shop):
    purchases(shop, 1, "x,a")
    assert entries(shop, "state, payload", "lines") == [("accepted", {"order_id": "x"}), ("held", {"order_id": "y"})]


@pytest.mark.usefixtures("family")
def test_a_held_record_outranked_by_a_sound_one_is_superseded(shop):
    purchases(shop, 2, "x,a")
    assert (entries(shop), shop.accounts("lines")) == (["superseded"], {"accepted": 2})


def test_a_parent_deleted_by_its_own_record_keeps_its_children(shop):
    define(shop, customers=CUSTOMERS | {"deleted_when": "tier = 0"}, orders=PURCHASES)
    customers(shop, "a,0")
    purchases(shop, 1, "x,a")
    assert (shop.accounts("customers"), shop.accounts()) == ({"deleted": 1}, {"accepted": 1})


def test_too_many_held_records_hold_back_publication_but_not_their_partition(shop):
    datasets = {"customers": CUSTOMERS, "orders": PURCHASES | {"block_above": "10%"}}
    shop.define(datasets=datasets, gold={"sales": {"sql": "select count(*) as sales from orders"}})
    customers(shop, "a,1")
    assert (purchases(shop, 1, "x,a", "y,b"), blocks(shop)) == (3, {})
    assert customers(shop, "a,1", "b,1") == 0


def test_an_observed_reference_tags_a_row_until_its_parent_comes(shop):
    known = {"name": "known", "column": "customer", "references": "customers.id", "severity": "warning"}
    define(
        shop,
        customers=CUSTOMERS,
        orders=PURCHASES | {"columns": {"order_id": TEXT, "customer": TEXT}, "rules": [known]},
    )
    purchases(shop, 1, "x,a")
    assert shop.sql("select _tags from shop_silver.orders") == [(["known"],)]
    customers(shop, "a,1")
    assert shop.sql("select _tags from shop_silver.orders") == [([],)]


def test_a_chain_within_one_dataset_waits_for_its_root_and_a_ring_needs_none(shop):
    define(shop, customers=STAFF)
    chain = "c,b", "b,a", "p,q", "q,p", "s,s"
    customers(shop, *chain, header="id,boss")
    assert silver(shop, "customers", "id") == ["p", "q", "s"]
    customers(shop, *chain, "a,", header="id,boss")
    assert shop.accounts("customers") == {"accepted": 6}


def test_withdrawing_the_root_holds_a_chain_across_partitions(shop):
    define(shop, orders=PURCHASES | {"columns": {"order_id": TEXT, "after": TEXT | {"references": "orders.order_id"}}})
    orders(shop, 1, "a,", header="order_id,after")
    orders(shop, 2, "b,a", header="order_id,after")
    orders(shop, 3, "c,b", header="order_id,after")
    withdraw(shop, f"{DAY_1}.csv")
    assert shop.accounts() == {"held": 2}

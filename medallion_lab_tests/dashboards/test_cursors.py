import pytest

from medallion_lab.ledger import open_ledger
from medallion_lab.warehouse import cursors, journal


@pytest.fixture
def db(shop):
    with open_ledger(shop.settings) as opened:
        yield opened


@pytest.fixture
def slow(shop):
    with open_ledger(shop.settings) as opened:
        opened.execute("begin")
        yield opened


def write(db, *messages):
    for message in messages:
        journal.write(db, "shop", "run", {}, level="info", kind="test", dataset=None, partition=None, message=message)


def take(db, consumer="one", limit=10):
    taken = []
    cursors.consume(db, consumer, "journal", taken.extend, limit)
    return [row.message for row in taken]


def test_a_row_that_commits_late_is_taken_once_and_holds_up_no_other(db, slow):
    write(slow, "late")
    write(db, "prompt")
    assert [take(db), take(db)] == [["prompt"], []]
    slow.execute("commit")
    write(db, "next")
    assert [take(db), take(db)] == [["late", "next"], []]


def test_the_gap_of_a_rolled_back_row_is_forgotten(db, slow):
    write(slow, "never")
    write(db, "prompt")
    slow.execute("rollback")
    assert [take(db), take(db)] == [["prompt"], []]
    assert db.value("select unread::text from medallion.cursors") == "{[3,)}"


def test_each_consumer_takes_everything_in_batches(db):
    write(db, "a", "b", "c")
    assert [take(db, limit=2), take(db, "two"), take(db, limit=2)] == [["a", "b"], ["a", "b", "c"], ["c"]]


def test_rows_come_again_after_a_failure(db):
    write(db, "a")
    with pytest.raises(ZeroDivisionError):
        cursors.consume(db, "one", "journal", lambda rows: 1 / 0)
    assert take(db) == ["a"]

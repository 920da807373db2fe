"""The state of each record, given all the others. Worked out afresh each time, with no increments and no SQL."""

from collections import namedtuple
from dataclasses import dataclass

Cells = namedtuple("Cells", "id n parent version day code", defaults=[""] * 4)
"""A record's text. `n` is an integer, for which these two values are special:"""
FORBIDDEN, DELETING = "7", "9"


class UnspecifiedError(Exception):
    """The design leaves open what happens here, so no walk goes this way."""


@dataclass(frozen=True)
class Terms:
    """What the contract says of a dataset."""

    floor: int = 0
    """The least `n`."""
    strict: bool = False
    """The critical rule `allowed` refuses a forbidden `n`."""
    steady: bool = False
    """The critical rule `steady` refuses less than half the records of the partition before."""
    limit: int = 100
    """`block_above`, in percent."""
    allow_empty: bool = True
    deletes: bool = False
    versioned: bool = False
    references: bool = False
    unique: bool = False
    """Of `code`."""

    @property
    def between_records(self):
        return self.versioned, self.references, self.unique


@dataclass(frozen=True, eq=False)
class Record:
    partition: str
    text: Cells
    cells: Cells
    """With its fixes."""
    verdict: str
    """What it is by itself: discarded, untyped, forbidden, low, deleted or accepted."""

    @property
    def is_sound(self):
        return self.verdict in ("accepted", "deleted")


def verdict(cells, terms):
    if not cells.n.isdigit():
        return "untyped"
    if terms.strict and cells.n == FORBIDDEN:
        return "forbidden"
    if int(cells.n) < terms.floor:
        return "low"
    return "deleted" if terms.deletes and cells.n == DELETING else "accepted"


def states(records, terms, parents, *, keyed):
    """By record. A record that loses a unique value makes way for its runner-up, which may lose one in turn."""
    repeats = set()
    while True:
        found = _states(records, terms, parents, repeats, keyed)
        if not (more := terms.unique and _repeats(found, keyed)):
            return found
        repeats |= more


def is_tied(record, records, terms):
    rivals = (r for r in records if r.is_sound and r.cells.id == record.cells.id and r.cells != record.cells)
    return record.is_sound and any(_rank(rival, terms) == _rank(record, terms) for rival in rivals)


def _rank(record, terms):
    return record.cells.version if terms.versioned else "", record.partition


def _states(records, terms, parents, repeats, keyed):
    found, won = {}, set()
    for record in sorted(records, key=lambda record: _rank(record, terms), reverse=True):
        if record.verdict == "discarded":
            found[record] = "discarded"
        elif not record.is_sound or record in repeats or (keyed and is_tied(record, records, terms)):
            found[record] = "quarantined"
        elif keyed and record.cells.id in won:
            found[record] = "superseded"
        elif record.verdict == "accepted" and terms.references and record.cells.parent not in parents:
            found[record] = "held"
        else:
            found[record] = record.verdict
            won.add(record.cells.id)
    return found


def _repeats(found, keyed):
    """The row that has had a code since the earliest partition keeps it, unless another has had it as long."""

    def since(row):
        own = [r for r in found if r.verdict == "accepted" and r.cells.id == row.cells.id] if keyed else [row]
        return min(record.partition for record in own if record.cells.code == row.cells.code)

    rows = [record for record, state in found.items() if state == "accepted" and record.cells.code]
    return {
        row
        for row in rows
        if any(other is not row and other.cells.code == row.cells.code and since(other) <= since(row) for other in rows)
    }

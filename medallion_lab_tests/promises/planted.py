"""Bugs to plant in a copy of the product. Each changes one line."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import medallion_lab

PACKAGE = Path(medallion_lab.__file__).parent


@dataclass(frozen=True)
class Bug:
    file: str
    right: str
    wrong: str
    seed: int = 60
    """One of the usual seeds, whose walk meets it."""

    def planted(self):
        """The file's text, with the bug."""
        source = (PACKAGE / self.file).read_text()
        assert source.count(self.right) == 1, f"{self.file} has changed: find a new place for this bug"
        return source.replace(self.right, self.wrong)

    def plant(self, folder):
        copy = shutil.copytree(PACKAGE, folder / PACKAGE.name)
        (copy / self.file).write_text(self.planted())


BUGS = {
    "the_latest_partition_beats_a_higher_version": Bug(
        "warehouse/sql/silver.sql", "version desc nulls last, partition desc", "partition desc, version desc nulls last"
    ),
    "a_tie_has_a_winner": Bug(
        "warehouse/sql/silver.sql", "min(content) over rivals <> max(content) over rivals", "false", 5
    ),
    "a_deleted_parent_is_no_parent": Bug(
        "warehouse/sql/silver.sql", "p._state in ('accepted', 'deleted')", "p._state = 'accepted'"
    ),
    "a_child_is_not_held_again": Bug(
        "warehouse/silver.py", 'rule.parent[1]), verbatim("true"))', "rule.parent[1]), self._fresh)"
    ),
    "an_undo_is_ignored": Bug("warehouse/sql/decisions.sql", "u.id <= {as_of}", "u.id > {as_of}", 5),
    "a_withdrawal_leaves_its_rows": Bug(
        "pipeline/load.py", "remove([d.id for d in gone])", "remove([d.id for d in gone if not d.withdrawn])"
    ),
    "a_waiver_covers_a_later_file": Bug("pipeline/task.py", ' if waiver["content"] == content_of(deliveries)', ""),
    "a_block_holds_nothing_back": Bug("pipeline/certify.py", "[] if unchanged else obstacles(db, product)", "[]", 5),
    "an_approval_outlasts_a_change_in_silver": Bug(
        "pipeline/certify.py",
        "not is_current(db, product, candidate):\n            raise",
        "False:\n            raise",
        5,
    ),
    "the_pin_is_ignored": Bug("pipeline/certify.py", "elif pointer.pinned:", "elif False:", 44),
    "a_slice_keeps_a_row_that_has_moved": Bug(
        "warehouse/sql/increments.sql", "slice from logged", "slice from logged where false"
    ),
    "a_slice_may_vanish": Bug("gate/slices.py", "or not item.in_candidate:", "and item.in_candidate:"),
}

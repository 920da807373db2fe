"""Every verb, in an order that can be gone through again and again.

Before it gives a step, the story writes the step's files and says what is expected after it.
"""

import csv
import os
import shlex
from dataclasses import dataclass

from medallion_lab_tests.chaos.processes import Process


@dataclass(frozen=True)
class Step:
    name: str
    line: str
    exit_codes: tuple[int, ...] = (0,)
    """More than one where a repetition says that nothing is left to do."""
    alters_views: bool = False
    settles: bool = True
    """Whether Silver is up to date afterwards. A fix waits for its replay."""

    @property
    def arguments(self):
        return shlex.split(self.line)


def decided(world, name, verb, line, **options):
    world.expected.decisions.append(verb)
    return Step(name, f"{line} --by tester --reason 'number {len(world.expected.decisions)}'", **options)


def new_days(world):
    world.new_day()
    world.new_day(typos=3, strangers=2)
    world.expected.publish()
    yield Step("run", "run")


def corrections(world):
    first, second, third, *_ = world.expected.days[max(world.expected.days)]
    first.amount = "7"
    line = f"fix orders --where \"order_id = '{first.id}'\" --set amount=7"
    yield decided(world, "fix --where", "fix", line, settles=False)
    second.amount = "8"
    sheet = _edited_export(world, second)
    yield decided(world, "fix --from", "fix", f"fix orders --from {sheet}", exit_codes=(0, 2), settles=False)
    world.expected.publish()
    yield Step("replay", "replay")
    third.discarded = True
    yield decided(world, "discard", "discard", f"discard orders --where \"order_id = '{third.id}'\"")
    third.discarded = False
    yield decided(world, "undo", "undo", "discard orders --undo", settles=False)
    yield Step("reprocess", f"reprocess orders --partition {max(world.expected.days)}")


def wrong_redelivery(world):
    day = min(world.expected.days)
    before = world.expected.days[day]
    world.send(day)
    world.expected.publish()
    yield Step("run, redelivery", "run")
    world.expected.served -= 1
    yield decided(world, "rollback", "rollback", "rollback")
    world.expected.served += 1
    yield decided(world, "resume", "resume", "resume")
    world.expected.days[day] = before
    world.expected.publish()
    yield decided(world, "withdraw", "withdraw", f"withdraw orders inbox/{day}.csv.gz")


def blocked_day(world):
    day = world.expected.blocked = world.new_day(typos=60)
    yield Step("run, blocked", "run", exit_codes=(3,))
    world.expected.blocked = None
    world.expected.publish()
    yield decided(world, "waive", "waive", f"waive orders --partition {day} --rule block_above")


def rejected_day(world):
    world.new_day(scale=100)
    yield Step("run, rejected", "run", exit_codes=(3,))
    world.expected.publish()
    yield decided(world, "approve", "approve", "approve")


def new_columns(world):
    """A column of Silver gets another type, and one of Gold comes or goes."""
    world.expected.counts_orders = not world.expected.counts_orders
    world.define()
    world.expected.publish()
    yield Step("run, new columns", "run", alters_views=True)


def upkeep(world):
    yield Step("prune", "prune --days 0 --versions 2")
    yield Step("rebuild", "rebuild")


STORIES = {
    "whole": (new_days, corrections, wrong_redelivery, blocked_day, rejected_day, new_columns, upkeep),
    "short": (new_days, wrong_redelivery, new_columns),
}
CHAPTERS = STORIES[os.environ.get("CHAOS_STORY", "short")]


def _edited_export(world, order):
    name = f"edits-{len(world.expected.decisions)}.csv"
    assert Process(world, ["quarantine", "orders", "--where", f"order_id = '{order.id}'", "--export", name]).wait() == 0
    with (world.folder / name).open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    world.write(name, f"_record,amount\n{row['_record']},{order.amount}\n")
    return name

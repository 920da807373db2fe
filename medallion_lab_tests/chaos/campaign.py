"""Go through the story while something disturbs its commands, and check everything after each."""

import time
from collections import Counter

from medallion_lab_tests.chaos import checks
from medallion_lab_tests.chaos.processes import Process
from medallion_lab_tests.chaos.readers import CONSUMER, Readers
from medallion_lab_tests.chaos.story import CHAPTERS

# A command's last statement, which comes after its last words. Whoever has read those does not repeat it.
ANSWERED = "delete from medallion.requests"
LONGEST_DELAY = 0.02
MOST_PER_STEP = 5
# Each change to data is made in one of these, which come in this order. They get most of the blows.
WORK = ("decision", "pruning", "rebuilding", "Bronze", "Silver", "Gold", "certification", "subscriber")


def finish(world, step, process=None):
    """Leave the step's command alone, and check what it did."""
    process = process or Process(world, step.arguments)
    try:
        assert process.wait() in step.exit_codes
        checks.check_all(world, settled=step.settles)
    except AssertionError as error:
        error.add_note(f"`medallion {step.line}` said:\n{process.said}")
        raise
    return process


def rehearse(world):
    """Go through the story calmly. Give the number of moments in each stage of each step."""
    # The first run of all is longer than any later one, so its step comes twice.
    steps = (step for chapter in (CHAPTERS[0], *CHAPTERS) for step in chapter(world))
    lengths = {step.name: Counter(stage for stage, _ in finish(world, step).moments) for step in steps}
    world.sql(CONSUMER)
    return lengths


class Campaign:
    def __init__(self, server, world, lengths):
        self.world, self.lengths, self.random = world, lengths, world.random
        self.readers = Readers(world, server)
        self.hits = []
        """The step and the stage of each disturbance that met a command at work."""

    def play(self, disturb, hits, *, per_story):
        """`disturb` takes a process, and says whether it ended it."""
        with self.readers.reading():
            for count, step in enumerate(self._steps(hits), 1):
                behind = min(round(count * per_story / len(self.lengths)), hits) - len(self.hits)
                with self.readers.during(step):
                    if not any(self._strike(step, disturb, at) for at in self._aims(step, behind)):
                        finish(self.world, step)
                checks.check_consumer(self.world)
        assert self.readers.reads
        checks.check_by_verify(self.world)

    def report(self):
        by_step, by_stage = (Counter(column).most_common() for column in zip(*self.hits, strict=True))
        lines = ("; ".join(f"{name} {count}" for name, count in counts) for counts in (by_step, by_stage))
        return "{}, with {} reads.\nBy verb: {}.\nBy stage: {}.".format(len(self.hits), self.readers.reads, *lines)

    def _steps(self, hits):
        while True:
            for chapter in CHAPTERS:
                if len(self.hits) >= hits:
                    return
                yield from chapter(self.world)

    def _aims(self, step, count):
        """In the order in which they come, since what one attempt finishes the next does not do again."""
        lengths = self.lengths[step.name]
        weights = [8 if stage in WORK and length > 1 else 1 for stage, length in lengths.items()]
        stages = self.random.choices(list(lengths), weights, k=min(count, MOST_PER_STEP))
        stages.sort(key=lambda stage: WORK.index(stage) if stage in WORK else len(WORK))
        return [(stage, self.random.randint(1, lengths[stage])) for stage in stages]

    def _strike(self, step, disturb, at):
        """Whether the command got to its end all the same."""
        delay = self.random.choice([0, self.random.uniform(0, LONGEST_DELAY)])
        process = Process(self.world, step.arguments, at=at)
        if not process.arrives():
            finish(self.world, step, process)
            return True
        if delay:
            process.go_on()
            time.sleep(delay)
        stage = process.stage()
        if disturb(process) and not any(ANSWERED in text for _, text in process.moments):
            self.hits.append((step.name, stage))
            print(f"{len(self.hits)}: {step.name}, in {stage}, aimed at {at}")
            return False
        checks.check_data(self.world, settled=step.settles)
        return True

"""What each command should do to a product of customers, their orders and the orders' lines.

The model is written from the manual and imports nothing of Medallion Lab. Each command gives its exit code.
"""

from collections import Counter
from dataclasses import replace

from medallion_lab_tests.promises.model.datasets import Dataset, Decision, Snapshots
from medallion_lab_tests.promises.model.records import Terms, UnspecifiedError, is_tied
from medallion_lab_tests.promises.model.releases import Releases, gold

DONE, WRONG_USAGE, HELD_BACK = 0, 2, 3


class Model:
    def __init__(self, *, dated):
        self.datasets = {
            "customers": Snapshots(Terms(limit=50), dated=dated),
            "orders": Dataset(Terms(strict=True, limit=50, deletes=True, versioned=True, references=True)),
            "lines": Dataset(Terms(limit=50, allow_empty=False, references=True, unique=True), keyed=False),
        }
        self.releases = Releases()
        self.decided = 0
        self.refined_since_build = False
        self.events = Counter()
        """What has happened so far, by kind."""

    def expected(self):
        """All that users can see."""
        seen = {"version": self.releases.version, "versions": list(self.releases.versions)}
        for name, dataset in self.datasets.items():
            seen[f"{name} in Silver"] = dataset.rows()
            seen[f"{name}' accounts"] = {partition: dict(counts) for partition, counts in dataset.accounts.items()}
            seen[f"{name}' blocks"] = dataset.blocks
        return seen | (self.releases.visible() if self.releases.served else {})

    def run(self, files):
        self._deliver(files)
        return self._publish()

    def take(self, files):
        """A run as far as Silver, as when only those assets are chosen in Dagster."""
        self._deliver(files)
        self._refine()
        return DONE

    def edit(self, name, change):
        holder = self.datasets.get(name, self.releases)
        holder.terms = replace(holder.terms, **change)
        return self._publish()

    def replay(self, name):
        return self._publish()

    def reprocess(self, name):
        return self._publish()

    def fix(self, name, partition, text, cells):
        self.decided += 1
        self.datasets[name].decisions[self.decided] = Decision(partition, text, cells)
        return DONE

    def discard(self, name, partition, text):
        self._refine()
        if (partition, text) not in self.datasets[name].fixable():
            raise UnspecifiedError("a discard of a record whose snapshot has just been replaced")
        self.fix(name, partition, text, None)
        self._refine()
        return DONE

    def undo(self, name, nth):
        decisions = self.datasets[name].decisions
        del decisions[nth or max(decisions)]
        return DONE

    def withdraw(self, name, file):
        self.datasets[name].withdraw(file)
        return self._publish()

    def waive(self, name, partition, rule):
        dataset = self.datasets[name]
        if "columns_present" in dataset.blocks.get(partition, ()):
            return self._refuse("a waiver of a missing column", HELD_BACK)
        dataset.waive(partition, rule)
        return self._publish()

    def approve(self):
        releases = self.releases
        if self._lacks_a_column() or not releases.rejected:
            return self._refuse("an approval of nothing", HELD_BACK if self.obstacles() else WRONG_USAGE)
        if releases.pinned:
            if not self.obstacles() and releases.rejected.tables == releases.versions[len(releases.versions)].tables:
                raise UnspecifiedError("whether the newest release's data is a candidate again under a pin")
            return self._refuse("an approval under a pin", HELD_BACK)
        if any(dataset.keeps_withdrawn_rows() for dataset in self.datasets.values()):
            return HELD_BACK
        if self.refined_since_build:
            if releases.rejected.tables == self._gold():
                raise UnspecifiedError("whether a change that Gold does not show outdates a candidate")
            return self._refuse("an approval of outdated data", HELD_BACK)
        self._note("approved over a block" if self.obstacles() else "approved over a rule")
        releases.publish(releases.rejected)
        releases.served.approved_shares |= self._shares()
        return self._exit_code()

    def rollback(self, to):
        releases = self.releases
        version = to or (releases.version or 0) - 1
        if version not in releases.versions:
            return self._refuse("a rollback to nothing", WRONG_USAGE)
        if version in releases.pruned:
            return self._refuse("a rollback to a pruned version", WRONG_USAGE)
        self._note("rolled back to a number" if to else "rolled back by one")
        releases.version, releases.pinned = version, True
        return DONE

    def resume(self):
        self.releases.pinned = False
        return self._publish()

    def prune(self, days, versions):
        """Nothing that users see changes. All of a walk is younger than a day."""
        self.releases.prune(versions)
        for dataset in () if days else self.datasets.values():
            dataset.prune()
        return DONE

    def obstacles(self):
        """Each as (dataset, partition, rule)."""
        blocks = {(name, p, rule) for name, d in self.datasets.items() for p in d.blocks for rule in d.blocks[p]}
        return sorted(blocks | {(name, partition, "block_above") for name, partition, _ in self._shares()})

    def _shares(self):
        return {(name, *share) for name, dataset in self.datasets.items() for share in dataset.over_the_limit()}

    def _lacks_a_column(self):
        return any(rule == "columns_present" for *_, rule in self.obstacles())

    def _deliver(self, files):
        for name, *file in files:
            self._note(self.datasets[name].deliver(*file))

    def _refine(self):
        self.refined_since_build, parents = True, set()
        for name, dataset in self.datasets.items():
            dataset.settle(parents)
            parents = dataset.keys()
            self._note(*{state for counts in dataset.accounts.values() for state in counts})
            self._note(*{f"blocked by {rule}" for rules in dataset.blocks.values() for rule in rules})
            self._note(*{f"{name} keep their last rows" for p in dataset.loaded if dataset.blocks})
            records = dataset.states()
            for record in (record for record, state in records.items() if record.is_sound and state == "quarantined"):
                self._note("a tie" if dataset.keyed and is_tied(record, records, dataset.terms) else "a repeated value")
        self._note(*{"over the limit" for _ in self._shares()})

    def _gold(self):
        return gold(*(dataset.rows() for dataset in self.datasets.values()), self.releases.terms)

    def _publish(self):
        self._refine()
        if not self._lacks_a_column():
            self.refined_since_build = False
            self._note(self.releases.certify(self._gold(), obstructed=bool(self.obstacles())))
        return self._exit_code()

    def _exit_code(self):
        served = self.releases.served
        blocked = any(dataset.blocks for dataset in self.datasets.values())
        is_served = served and served.tables == self._gold()
        return DONE if is_served and not blocked and self._shares() <= served.approved_shares else HELD_BACK

    def _refuse(self, what, exit_code):
        self._note(f"refused {what}")
        return exit_code

    def _note(self, *events):
        self.events.update(events)

"""From Silver to Gold, and from there to what consumers see."""

from collections import Counter
from dataclasses import dataclass, field

from medallion_lab_tests.promises.model.records import UnspecifiedError


@dataclass(frozen=True)
class GoldTerms:
    """What the contract says of the table `daily`."""

    max_drop: int = 50
    max_rise: int = 300
    counts: bool = False
    """It has a third column, with the number of orders."""


def gold(customers, orders, lines, terms):
    """The rows of each table, and the number of columns of `daily`, which counts even if it is empty."""
    by_day = {day: [int(o.n) for o in orders if o.day == day] for day in sorted({order.day for order in orders})}
    daily = [(int(day), sum(ns), len(ns))[: 2 + terms.counts] for day, ns in by_day.items()]
    baskets = Counter()
    for line in lines:
        for order in (order for order in orders if order.id == line.parent):
            baskets[order.id] += int(line.n) * int(order.n)
    tiers = [(customer.id, int(customer.n), sum(row[1] for row in daily)) for customer in customers]
    return {"daily": daily, "baskets": sorted(baskets.items()), "tiers": tiers, "width": 2 + terms.counts}


@dataclass
class Release:
    tables: dict
    approved_days: set
    """Those that `change` let through only by a decision, now or in a release before."""
    approved_shares: set = field(default_factory=set)


@dataclass
class Releases:
    terms: GoldTerms = field(default_factory=GoldTerms)
    versions: dict = field(default_factory=dict)
    version: int | None = None
    pinned: bool = False
    rejected: Release | None = None
    built: dict | None = None
    """The last candidate's tables."""
    pruned: set = field(default_factory=set)
    width: int = 0
    """How many columns the view of `daily` has. A rollback does not change it."""

    @property
    def served(self):
        return self.versions.get(self.version)

    def visible(self):
        tables = self.served.tables
        daily = [(*row, None)[: self.width] for row in tables["daily"]]
        return {"daily": daily, "baskets": tables["baskets"], "tiers": tables["tiers"]}

    def certify(self, tables, *, obstructed):
        """Say what becomes of a candidate with these tables."""
        self.rejected, self.built, twin = None, tables, self._twin(tables)
        if twin and twin == self.version:
            self.width = self.width if self.pinned else tables["width"]
            return "unchanged"
        base = self.versions.get(twin, self.served)
        failed = _failing_days(tables, base, self.terms)
        days = {row[0] for row in tables["daily"]}
        candidate = Release(tables, days & (failed | (base.approved_days if base else set())))
        newly_empty = not days and (not base or base.tables["daily"] or base.tables["width"] != tables["width"])
        if failed or newly_empty or obstructed:
            self.rejected = candidate
            return "rejected by a rule" if failed or newly_empty else "rejected by Silver"
        return "waiting" if self.pinned else self.publish(candidate)

    def publish(self, candidate):
        twin = self._twin(candidate.tables)
        self.version = twin or len(self.versions) + 1
        self.versions.setdefault(self.version, candidate)
        self.rejected, self.width = None, candidate.tables["width"]
        return "served again" if twin else "published"

    def prune(self, keep):
        whole = [version for version in self.versions if version not in self.pruned]
        kept = {*whole[-keep:], *[version for version in whole if version <= self.version][-2:]}
        if any(self.versions[version].tables == self.built for version in set(whole) - kept):
            raise UnspecifiedError("whether the last candidate keeps the release that it repeats")
        self.pruned |= set(whole) - kept

    def _twin(self, tables):
        """No change in the data, no new version: neither from the one served nor, after a rollback, the newest."""
        return next((n for n in (self.version, len(self.versions)) if n and self.versions[n].tables == tables), None)


def _failing_days(tables, base, terms):
    def within(value, baseline):
        return not baseline or -terms.max_drop * baseline <= 100 * (value - baseline) <= terms.max_rise * baseline

    now = {row[0]: row[1] for row in tables["daily"]}
    published = {row[0]: row[1] for row in base.tables["daily"]} if base else {}
    failed = {day for day, value in published.items() if not within(now.get(day, 0), value)}
    for day in sorted(now.keys() - published.keys()):
        baselines = []
        for earlier in sorted((d for d in {*now, *published} if d < day), reverse=True):
            if (value := (published if earlier in failed else now).get(earlier)) is not None:
                baselines.append(value)
                if not base or earlier not in base.approved_days:
                    break
        if baselines and not any(within(now[day], baseline) for baseline in baselines):
            failed.add(day)
    return failed

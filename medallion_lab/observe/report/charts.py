"""Bar charts, as the geometry that the template draws."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from medallion_lab.observe.report.case import Case
from medallion_lab.wording import number

LEFT, RIGHT, TOP, BOTTOM = 52, 432, 10, 150
WIDEST_BAR = 44
MOST_LABELS = 5
SUFFIXES = ((10**12, "T"), (10**9, "bn"), (10**6, "m"), (10**3, "k"))


class Point(NamedTuple):
    label: str
    value: Decimal | int | None
    tone: str = "plain"


class Bar(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    tone: str
    title: str
    label: str


@dataclass(frozen=True)
class Chart:
    title: str
    points: Sequence[Point]
    key: Mapping[str, str]
    """What each tone means."""

    @property
    def ticks(self) -> list[Decimal]:
        """Round values from the lowest to the highest, with zero among them."""
        values = [Decimal(0), *(Decimal(point.value or 0) for point in self.points)]
        low, high = min(values), max(values)
        rough = (high - low or Decimal(1)) / 4
        unit = Decimal(10) ** rough.adjusted()
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        if all(value == int(value) for value in values):
            step = max(step, Decimal(1))
        first = math.floor(low / step)
        return [step * n for n in range(first, max(math.ceil(high / step), first + 1) + 1)]

    def y(self, value: Decimal | int) -> float:
        low, *_, high = self.ticks
        return round(BOTTOM - float((value - low) / (high - low)) * (BOTTOM - TOP), 1)

    @property
    def grid(self) -> list[tuple[float, str]]:
        return [(self.y(tick), _brief(tick)) for tick in self.ticks]

    @property
    def bars(self) -> Iterator[Bar]:
        count = len(self.points)
        pitch, every = (RIGHT - LEFT) / count, math.ceil(count / MOST_LABELS)
        width = round(min(pitch * 0.72, WIDEST_BAR), 1)
        for index, (label, value, tone) in enumerate(self.points):
            top, bottom = sorted((self.y(value or 0), self.y(0)))
            # A small value, or a failed one, must not pass for none.
            height = max(round(bottom - top, 1), 1.5 if value or tone == "bad" else 0)
            title = f"{label}: {'nothing' if value is None else number(Decimal(value))}"
            shown = "" if (count - 1 - index) % every else label
            x = round(LEFT + pitch * (index + 0.5) - width / 2, 1)
            yield Bar(x, bottom - height, width, height, tone, title, shown)

    @property
    def legend(self) -> dict[str, str]:
        return {tone: words for tone, words in self.key.items() if any(p.tone == tone for p in self.points)}


def _brief(value: Decimal) -> str:
    return next((number(value / size) + suffix for size, suffix in SUFFIXES if abs(value) >= size), number(value))


def charts(case: Case) -> list[Chart]:
    """A single bar is no trend."""
    return [chart for chart in (*_measures(case), *_partitions(case), _releases(case)) if len(chart.points) > 1]


def _measures(case: Case) -> Iterator[Chart]:
    key = {"plain": "as published before", "new": "new or restated", "bad": "outside the rule's limits"}
    for ruling in case.rulings:
        for verdict in ruling.workings("latest"):
            title = f"{ruling.table}: {verdict['workings']['measure']} by {case.tables[ruling.table]['slice']}"
            tones = {None: "plain", True: "new", False: "bad"}
            points = [
                Point(
                    figure["slice"] or "(empty)", figure["value"] and Decimal(figure["value"]), tones[figure["passed"]]
                )
                for figure in verdict["workings"]["latest"]
            ]
            yield Chart(title, points, key)


def _partitions(case: Case) -> Iterator[Chart]:
    for name, accounts in sorted(case.partitions.items()):
        tones = [(account, "plain" if account["status"] == "loaded" else "bad") for account in accounts]
        received = [Point(account["partition"], account["received"], tone) for account, tone in tones]
        yield Chart(f"{name}: records received", received, {"bad": "kept out"})
        if any(map(_aside, accounts)):
            yield Chart(f"{name}: records set aside", [Point(a["partition"], _aside(a), "warn") for a in accounts], {})


def _releases(case: Case) -> Chart:
    points = [Point(f"v{release.version}", sum(map(_aside, release.silver.values()))) for release in case.earlier]
    own = Point(f"v{case.candidate.version}" if case.candidate.version else "this", case.total("quarantined", "held"))
    points.append(own._replace(tone="warn"))
    return Chart("Records set aside, by version", points if any(point.value for point in points) else [], {})


def _aside(account: Mapping[str, Any]) -> int:
    return int(account["quarantined"] + account["held"])

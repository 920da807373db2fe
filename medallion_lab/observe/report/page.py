"""The page itself."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader, StrictUndefined

from medallion_lab.observe.report import charts, diagram, summary
from medallion_lab.observe.report.case import Case
from medallion_lab.observe.report.data_docs import Place
from medallion_lab.version import VERSION
from medallion_lab.warehouse.partitions import STATES
from medallion_lab.wording import clipped, counted, listed, number, percent


def render(case: Case, data_docs: Mapping[Place, str]) -> str:
    """`data_docs` has a link for each place that has them."""
    zone = ZoneInfo(case.outline["timezone"])
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "figure": _figure,
        "movement": _movement,
        "spaced": lambda text: re.sub(r"^(expect_\w+)\(", lambda name: name[1].replace("_", " ") + " (", text),
        "counted": counted,
        "listed": listed,
        "clipped": clipped,
        "decided": summary.decision_words,
        "when": lambda moment: f"{moment.astimezone(zone):%Y-%m-%d %H:%M}",
    }
    return templates.get_template("page.html").render(
        case=case,
        summary=summary.summarise(case),
        today=summary.today(case),
        charts=charts.charts(case),
        lineage=diagram.diagram(case),
        box_size=(diagram.WIDTH, diagram.HEIGHT),
        plot=(charts.LEFT, charts.RIGHT, charts.BOTTOM),
        data_docs=data_docs,
        states=STATES,
        written_at=datetime.now(UTC),
        code_version=VERSION,
    )


def _figure(value: str | int | None) -> str:
    """Money keeps both its decimals."""
    if value is None:
        return "–"
    exact = Decimal(value)
    return f"{exact:,f}" if exact.as_tuple().exponent == -2 else number(exact)


def _movement(figure: Mapping[str, Any]) -> str:
    if figure["kind"] != "restated" or figure["value"] is None or not (before := Decimal(figure["published"] or 0)):
        return {"added": "new"}.get(figure["kind"], figure["kind"])
    move = Decimal(figure["value"]) - before
    return ("−" if move < 0 else "+") + percent(abs(move / before))

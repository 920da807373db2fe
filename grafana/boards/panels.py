"""The kinds of panel. Each has a title, says what it shows, and says what it means when there is nothing to show."""

from collections.abc import Mapping
from typing import TypeVar

from grafana_foundation_sdk.builders import barchart, common, logs, stat, table, timeseries
from grafana_foundation_sdk.models import common as model

from grafana.boards.queries import Query, SqlTarget
from grafana.boards.styles import COLOUR_OF, COLUMNS, Style, coloured_words, fixed, steps, style

P = TypeVar("P", stat.Panel, table.Panel, timeseries.Panel, barchart.Panel, logs.Panel)
# Silence from Prometheus must not look like good news.
NO_METRIC = "No metrics"


def _panel(panel: P, title: str, about: str, query: Query, empty: str) -> P:
    return panel.title(title).description(about).datasource(query.datasource).with_target(query.target).no_value(empty)


def number(title: str, about: str, query: Query, empty: str = NO_METRIC) -> stat.Panel:
    return (
        _panel(stat.Panel(), title, about, query, empty)
        .span(4)
        .height(4)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]).fields("").values(False))
        .graph_mode(model.BigValueGraphMode.NONE)
        .color_mode(model.BigValueColorMode.VALUE)
        .text_mode(model.BigValueTextMode.VALUE)
        .thresholds(steps("text"))
        .unit("locale")
    )


def phrase(title: str, about: str, query: Query) -> stat.Panel:
    text_too = common.ReduceDataOptions().calcs(["lastNotNull"]).fields("/.*/").values(False)
    return number(title, about, query, "No product has run yet").reduce_options(text_too).unit("string")


def status(title: str, about: str, query: Query, *values: str) -> stat.Panel:
    return (
        phrase(title, about, query)
        .color_mode(model.BigValueColorMode.BACKGROUND_SOLID)
        .thresholds(steps(COLOUR_OF["never run"]))
        .mappings(coloured_words(*values))
    )


def listing(title: str, about: str, query: Query, empty: str, **styles: Style) -> table.Panel:
    panel = _panel(table.Panel(), title, about, query, empty).span(24).height(8).show_header(True).filterable(True)
    # Otherwise each empty cell would show the words for an empty table.
    panel.thresholds(steps("text")).override_by_regexp(".*", style({"noValue": "–"}))
    text = query.target.text if isinstance(query.target, SqlTarget) else ""
    usual: Mapping[str, Style] = {name: look for name, look in COLUMNS.items() if f'as "{name}"' in text}
    for name, look in {**usual, **styles}.items():
        panel.override_by_name(name, look)
    return panel


def trend(title: str, about: str, query: Query, unit: str, empty: str = NO_METRIC) -> timeseries.Panel:
    return (
        _panel(timeseries.Panel(), title, about, query, empty)
        .span(12)
        .height(8)
        .unit(unit)
        .line_interpolation(model.LineInterpolation.STEP_AFTER)
        .line_width(2)
        .axis_soft_min(0)
        .legend(_legend())
        .tooltip(_tooltip())
    )


def bars(title: str, about: str, query: Query, empty: str, *words: str) -> barchart.Panel:
    """The first column names the bars; the others are stacked, and those in `words` take their usual colours."""
    panel = (
        _panel(barchart.Panel(), title, about, query, empty)
        .span(12)
        .height(8)
        .unit("locale")
        .stacking(model.StackingMode.NORMAL)
        .orientation(model.VizOrientation.HORIZONTAL)
        .show_value(model.VisibilityMode.NEVER)
        .legend(_legend())
        .tooltip(_tooltip())
    )
    for word in words:
        panel.override_by_name(word, fixed(COLOUR_OF[word]))
    return panel


def log(title: str, about: str, query: Query) -> logs.Panel:
    return (
        _panel(logs.Panel(), title, about, query, "No line in this period")
        .span(24)
        .height(10)
        .show_time(True)
        .wrap_log_message(True)
        .enable_log_details(True)
        .sort_order(model.LogsSortOrder.DESCENDING)
    )


def _legend() -> common.VizLegendOptions:
    legend = common.VizLegendOptions().show_legend(True).display_mode(model.LegendDisplayMode.LIST)
    return legend.placement(model.LegendPlacement.BOTTOM)


def _tooltip() -> common.VizTooltipOptions:
    return common.VizTooltipOptions().mode(model.TooltipDisplayMode.MULTI).sort(model.SortOrder.DESCENDING)

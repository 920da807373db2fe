"""One colour for one word, and one look for one kind of column, on every dashboard."""

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.models import dashboard as model

COLOURS = {
    "green": ("success", "ok", "published", "passed", "accepted", "served"),
    "blue": ("running", "pending", "candidate", "waiting", "info", "superseded"),
    "yellow": ("warning", "pinned", "held", "skipped"),
    "orange": ("error", "quarantined", "refused"),
    "red": ("failure", "crashed", "critical", "blocked", "rejected", "failed"),
    "purple": ("discarded", "deleted"),
    "#808080": ("never run", "nothing published", "stale"),
}
COLOUR_OF = {word: colour for colour, words in COLOURS.items() for word in words}
DAGSTER = "${dagster:raw}"

Style = list[model.DynamicConfigValue]


def style(properties: dict[str, object]) -> Style:
    return [model.DynamicConfigValue(name, value) for name, value in properties.items()]


def coloured_words(*words: str) -> list[model.ValueMapping]:
    return [model.ValueMap({word: model.ValueMappingResult(color=COLOUR_OF[word]) for word in words})]


def steps(base: str, **starts: float) -> dashboard.ThresholdsConfig:
    """`base` is the colour below the first start."""
    rungs = [model.Threshold(None, base), *(model.Threshold(start, colour) for colour, start in starts.items())]
    return dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(rungs)


def fixed(colour: str) -> Style:
    return style({"color": model.FieldColor(model.FieldColorModeId.FIXED, colour)})


def words(*names: str) -> Style:
    return style({"mappings": coloured_words(*names), "custom.cellOptions": {"type": "color-text"}})


def _link(title: str, url: str) -> dict[str, object]:
    return {"title": title, "url": url, "targetBlank": True}


def asset(layer: str, table: str) -> Style:
    return style({"links": [_link("Open the asset in Dagster", f"{DAGSTER}/assets/${{product}}/{layer}/{table}")]})


SEVERITIES = "info", "warning", "error", "critical"
PROSE = style({"custom.wrapText": True, "custom.minWidth": 260})
COUNT = style({"unit": "locale"})
RUN_LINKS = [
    _link("Open the run in Dagster", f"{DAGSTER}/runs/${{__value.raw}}"),
    _link(
        "Show only this run's log",
        "/d/medallion-overview?var-product=${product}&var-run=${__value.raw}&${__url_time_range}",
    ),
]
# A table's column of one of these names needs no style of its own.
COLUMNS = {
    "Run": style({"links": RUN_LINKS, "custom.width": 110}),
    "Severity": words(*SEVERITIES),
    "Took": style({"unit": "s", "decimals": 1}),
    "Share": style({"unit": "percentunit", "decimals": 2}),
    **dict.fromkeys(("Observed", "Expected", "Next step", "Why"), PROSE),
    **dict.fromkeys(("Records", "Received", "Failed", "Rows"), COUNT),
}

"""What every dashboard has: variables, annotations and links."""

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models import dashboard as model

from grafana.boards.queries import LEDGER, sql
from grafana.boards.styles import DAGSTER

TAG = "medallion"
# Grafana shows an annotation's text as HTML, so it holds no words of the data's.
INCIDENTS = """
    select opened_at as time, coalesce(closed_at, now()) as timeend,
           format('Incident %s is %s', id, coalesce('closed: ' || resolution, 'open')) as text,
           concat_ws(',', severity, dataset, rule) as tags
    from medallion.incidents
    where product = $product and opened_at <= $__timeTo() and coalesce(closed_at, now()) >= $__timeFrom()
"""
RELEASES = """
    select decided_at as time, format('Version %s is published', version) as text from medallion.releases
    where product = $product and version is not null and $__timeFilter(decided_at)
"""


def frame(name: str, title: str, about: str, *panels: Builder[model.Panel], since: str = "24h") -> model.Dashboard:
    """Panels fill the grid from left to right, and each line must be 24 wide."""
    run = dashboard.TextBoxVariable("run").label("Run").description("Show only this run in the logs.").default_value("")
    board = (
        dashboard.Dashboard(title)
        .uid(f"medallion-{name}")
        .description(about)
        .tags([TAG])
        .readonly()
        .refresh("30s")
        .time(f"now-{since}", "now")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .with_variable(_choice("product", "select name from medallion.products order by name").label("Product"))
        .with_variable(run)
        .with_variable(
            _choice("dagster", "select current_setting('medallion.ui_url')").hide(model.VariableHide.HIDE_VARIABLE)
        )
        .annotation(_annotation("Incidents", INCIDENTS, "red"))
        .annotation(_annotation("Releases", RELEASES, "green"))
        .link(
            dashboard.DashboardLink("Dashboards")
            .type(model.DashboardLinkType.DASHBOARDS)
            .tags([TAG])
            .include_vars(True)
        )
        .link(
            dashboard.DashboardLink("Dagster")
            .type(model.DashboardLinkType.LINK)
            .url(f"{DAGSTER}/runs")
            .icon("external link")
            .target_blank(True)
        )
    )
    for number, panel in enumerate(panels, 1):
        panel.build().id_val = number
        board.with_panel(panel)
    built = board.build()
    for control in (*(built.links or ()), *(built.annotations.list_val or ())):
        control.placement = None  # The SDK's default would hide it in a menu.
    return built


def _choice(name: str, query: str) -> dashboard.QueryVariable:
    variable = dashboard.QueryVariable(name).datasource(LEDGER).query(query).allow_custom_value(False)
    return variable.refresh(model.VariableRefresh.ON_DASHBOARD_LOAD)


def _annotation(name: str, query: str, colour: str) -> dashboard.AnnotationQuery:
    annotation = dashboard.AnnotationQuery().name(name).datasource(LEDGER).target(sql(query).target)
    return annotation.icon_color(colour).enable(True)

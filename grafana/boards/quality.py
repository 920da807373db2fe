from grafana_foundation_sdk.models.common import GraphDrawStyle
from grafana_foundation_sdk.models.dashboard import Dashboard

from grafana.boards.frame import frame
from grafana.boards.panels import bars, listing, log, number, trend
from grafana.boards.queries import logql, promql, sql
from grafana.boards.styles import SEVERITIES, asset, steps, words

VERDICTS = """
    select coalesce(e.status, 'never run') as "Verdict", r.layer as "Layer", r.dataset as "Table", r.name as "Rule",
           r.severity as "Severity", e.partition as "Partition", e.observed as "Observed", r.expected as "Expected",
           r.owner as "Owner", e.run_id as "Run"
    from medallion.rules r
    left join lateral (
        select status, partition, observed, run_id from medallion.dq_events e
        where (e.pipeline, e.layer, e.dataset, e.rule) = (r.product, r.layer, r.dataset, r.name)
        order by e.id desc limit 1
    ) e on true
    where r.product = $product and r.active
    order by e.status in ('failed', 'error') desc nulls last, r.gravity desc, r.dataset, r.name
"""
FAILURES = """
    select dataset || ': ' || rule as "Rule",
           count(*) filter (where severity = 'info') as info,
           count(*) filter (where severity = 'warning') as warning,
           count(*) filter (where severity = 'error') as error,
           count(*) filter (where severity = 'critical') as critical
    from medallion.dq_events
    where pipeline = $product and status in ('failed', 'error') and $__timeFilter(timestamp)
    group by dataset, rule order by count(*) desc, 1 limit 10
"""
EVENTS = '{job="medallion", product=$product, stream="quality"} |= $run | json | status =~ "failed|error"'


def board() -> Dashboard:
    return frame(
        "quality",
        "Quality",
        "Which rules fail, how badly, and since when?",
        number(
            "Lowest pass rate",
            "The share of records that passed the rule which did worst when it last ran.",
            promql("min(medallion_dq_pass_ratio{product=$product})", instant=True),
        )
        .span(6)
        .unit("percentunit")
        .decimals(1)
        .thresholds(steps("red", yellow=0.9, green=1)),
        number(
            "Failed records",
            "A record counts once for each rule that it fails.",
            promql("sum(medallion_failed_records{product=$product})", instant=True),
        )
        .span(6)
        .thresholds(steps("green", orange=1)),
        number(
            "Largest volume deviation",
            "How far a dataset's latest partition is from its usual size, in either direction.",
            promql("max(abs(medallion_volume_deviation_ratio{product=$product}))", instant=True),
            "No history or no metrics",
        )
        .span(6)
        .unit("percentunit")
        .decimals(1)
        .thresholds(steps("green", yellow=0.2, red=0.5)),
        number(
            "Active rules",
            "The product's own rules and the built-in ones.",
            sql("select count(*) from medallion.rules where product = $product and active"),
        ).span(6),
        listing(
            "Every rule's latest verdict",
            "Failures come first. An earlier partition may still be failing: Overview lists what is open.",
            sql(VERDICTS),
            "No product has run yet",
            Verdict=words("passed", "failed", "error", "skipped", "never run"),
            Table=asset("${__data.fields.Layer}", "${__value.raw}"),
        ).height(10),
        trend(
            "Pass rate",
            "That of each table's worst rule. A rule on a whole table gives 0 or 100%.",
            promql("min by (dataset, layer) (medallion_dq_pass_ratio{product=$product})", "{{dataset}} ({{layer}})"),
            "percentunit",
        ).max(1),
        trend(
            "Volume deviation",
            "Each dataset's latest partition against its usual size. Below zero, fewer records came.",
            promql("max by (dataset) (medallion_volume_deviation_ratio{product=$product})", "{{dataset}}"),
            "percentunit",
            "No history or no metrics",
        ).axis_centered_zero(True),
        bars(
            "Rules that fail most often",
            "Failed evaluations in this period, for the ten worst rules.",
            sql(FAILURES),
            "No rule failed in this period",
            *SEVERITIES,
        ),
        trend(
            "Failures over time",
            "Failed evaluations, counted in Loki.",
            logql(f"sum by (rule) (count_over_time({EVENTS} [$__auto]))", "{{rule}}"),
            "locale",
            "No failure is logged in this period",
        )
        .draw_style(GraphDrawStyle.BARS)
        .fill_opacity(80),
        log(
            "Failed evaluations",
            "One line for each rule and partition, not for each record.",
            logql(EVENTS + ' | line_format "{{.dataset}} {{.partition}} {{.rule}}: {{.observed}} ({{.action}})"'),
        ),
    )

from grafana_foundation_sdk.models.dashboard import Dashboard

from grafana.boards.frame import frame
from grafana.boards.panels import bars, listing, log, number, trend
from grafana.boards.queries import logql, promql, sql
from grafana.boards.styles import COUNT, asset, steps, style, words

PARTITIONS = """
    select a.dataset as "Dataset", partition as "Partition", status as "Status", received as "Received",
           quarantined as "Quarantined", held as "Held", blocked as "Blocked",
           (quarantined + held)::float / nullif(received, 0) as "Share", d.block_above as "Limit"
    from medallion.accounts a join medallion.datasets d on (d.product, d.name) = (a.product, a.dataset)
    where a.product = $product and (quarantined + held > 0 or status <> 'loaded')
    order by partition desc, a.dataset limit 200
"""
REASONS = """
    select dataset || ': ' || rule as "Rule", failed_rows as records from medallion.incidents
    where product = $product and layer = 'silver' and action <> 'observe' and cleared_at is null and failed_rows > 0
    order by failed_rows desc limit 10
"""
RECOVERIES = """
    select closed_at as "Closed", severity as "Severity", dataset as "Table", rule as "Rule", owner as "Owner",
           failed_rows as "Records", extract(epoch from closed_at - opened_at) as "Took", resolution as "Why",
           run_id as "Run"
    from medallion.incidents where product = $product and $__timeFilter(closed_at) order by closed_at desc limit 200
"""
DECISIONS = """
    select decided_at as "When", decided_by as "Who", concat_ws(' ', verb, 'of decision ' || undoes) as "What",
           dataset as "Dataset", partition as "Partition", reason as "Why", run_id as "Run"
    from medallion.decisions where product = $product and $__timeFilter(decided_at) order by id desc limit 200
"""


def board() -> Dashboard:
    return frame(
        "quarantine",
        "Quarantine and recovery",
        "What is set aside, who decided what, and how long did it take?",
        number(
            "Quarantined",
            "Records that failed a rule. To see them: `medallion quarantine`.",
            sql("select coalesce(sum(quarantined), 0) from medallion.accounts where product = $product"),
        )
        .span(6)
        .thresholds(steps("green", orange=1)),
        number(
            "Held",
            "Valid records whose parent is unknown. They enter by themselves when it arrives.",
            promql("sum(medallion_held_records{product=$product})", instant=True),
        )
        .span(6)
        .thresholds(steps("green", yellow=1)),
        number(
            "Blocked partitions",
            "Nothing new of these has reached Silver.",
            sql("select count(*) from medallion.accounts where product = $product and status = 'blocked'"),
        )
        .span(6)
        .thresholds(steps("green", red=1)),
        number(
            "Median time to recovery",
            "From an incident's opening to its closing, for those that closed in this period.",
            sql("""
                select percentile_cont(0.5) within group (order by extract(epoch from closed_at - opened_at))
                from medallion.incidents where product = $product and $__timeFilter(closed_at)
            """),
            "None closed",
        )
        .span(6)
        .unit("s"),
        listing(
            "Partitions with records set aside",
            "Share is the quarantined and held part. Above the limit, nothing is published.",
            sql(PARTITIONS),
            "Nothing is set aside",
            Dataset=asset("silver", "${__value.raw}"),
            Status=words("blocked", "waiting"),
            Limit=style({"unit": "percentunit"}),
            **dict.fromkeys(("Quarantined", "Held", "Blocked"), COUNT),
        ),
        bars("Why they are set aside", "Records for each open incident.", sql(REASONS), "Nothing is set aside"),
        trend(
            "Quarantine rate",
            "The quarantined share of each dataset's newest partition.",
            promql("max by (dataset) (medallion_quarantine_ratio{product=$product})", "{{dataset}}"),
            "percentunit",
        ),
        trend(
            "Records outside Silver",
            "Quarantined, held and blocked records should return to zero. Discarded ones stay on record.",
            promql(
                'sum by (state) (medallion_records{product=$product, state=~"quarantined|held|blocked|discarded"})',
                "{{state}}",
            ),
            "locale",
        ),
        trend(
            "Source retries",
            "The running total of attempts that were repeated after a transient error.",
            promql("sum by (dataset, source) (medallion_retries_total{product=$product})", "{{dataset}} {{source}}"),
            "locale",
        ),
        listing("Recoveries", "Incidents that closed in this period.", sql(RECOVERIES), "None closed in this period"),
        listing("Decisions", "Who decided what, and why.", sql(DECISIONS), "No decision in this period"),
        log(
            "Incidents and decisions",
            "From the pipeline's log.",
            logql(
                '{job="medallion", product=$product, stream="journal"} |= $run | json'
                ' | kind =~ "incident|decision|blocked|retry" | line_format "{{.message}}"'
            ),
        ),
        since="7d",
    )

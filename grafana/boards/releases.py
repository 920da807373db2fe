from grafana_foundation_sdk.models.dashboard import Dashboard

from grafana.boards.frame import frame
from grafana.boards.panels import listing, log, number, trend
from grafana.boards.queries import logql, promql, sql
from grafana.boards.styles import asset, steps, words

HISTORY = """
    select coalesce(decided_at, built_at) as "When", candidate_id as "Candidate", version as "Version",
           case when is_current then 'served' else status end as "Status", decided_by as "By", reason as "Why",
           (select sum(restated) from medallion.release_tables t where t.candidate_id = r.candidate_id) as "Restated",
           run_id as "Run"
    from medallion.releases r
    where product = $product and (is_current or $__timeFilter(built_at)) order by candidate_id desc limit 200
"""
OBJECTIONS = """
    select candidate_id as "Candidate", r.status as "Status", o.dataset as "Table", o.rule as "Rule",
           o.observed as "Observed", o.expected as "Expected", o.owner as "Owner", r.run_id as "Run"
    from medallion.release_objections o join medallion.releases r using (product, candidate_id)
    where product = $product and $__timeFilter(r.built_at) order by candidate_id desc limit 200
"""
SERVED = """
    select name as "Table", rows as "Rows", added as "Added", restated as "Restated", removed as "Removed"
    from medallion.release_tables join medallion.releases using (product, candidate_id)
    where product = $product and is_current order by name
"""


def board() -> Dashboard:
    return frame(
        "releases",
        "Releases",
        "What do consumers see, what changed, and what was turned away?",
        number(
            "Served version",
            "The release that every published table shows. After a rollback it is not the newest.",
            sql("select version from medallion.status where product = $product"),
            "None yet",
        ).span(6),
        number(
            "Certified",
            "When the served version was first published.",
            sql("select extract(epoch from published_at) * 1000 from medallion.status where product = $product"),
            "Never",
        )
        .span(6)
        .unit("dateTimeFromNow"),
        number(
            "Published",
            "New versions in this period.",
            sql("select count(version) from medallion.releases where product = $product and $__timeFilter(decided_at)"),
        ).span(6),
        number(
            "Rejected",
            "Candidates that were turned away in this period. Consumers saw none of them.",
            sql("""
                select count(*) from medallion.releases
                where product = $product and status = 'rejected' and $__timeFilter(decided_at)
            """),
        )
        .span(6)
        .thresholds(steps("green", orange=1)),
        listing(
            "Releases and candidates",
            "Restated counts published slices that changed. For the whole evidence: `medallion report`.",
            sql(HISTORY),
            "Nothing was built in this period",
            Status=words("served", "published", "rejected", "candidate", "waiting", "stale"),
        ).height(10),
        listing(
            "Objections",
            "Why certification said no. A published candidate here was approved by a person.",
            sql(OBJECTIONS),
            "No objection in this period",
            Status=words("published", "rejected"),
        ),
        listing(
            "Tables of the served version",
            "With the slices that it added, restated and removed.",
            sql(SERVED),
            "Nothing is published",
            Table=asset("gold", "${__value.raw}"),
        ).span(12),
        trend(
            "Served version over time",
            "A step down is a rollback.",
            promql("max(medallion_served_version{product=$product})", "version"),
            "none",
        ).decimals(0),
        log(
            "Certification log",
            "Each candidate's building, and what became of it.",
            logql(
                '{job="medallion", product=$product, stream="journal"} |= $run | json'
                ' | kind =~ "gold|certification|published" | line_format "{{.message}}"'
            ),
        ),
        since="7d",
    )

from grafana_foundation_sdk.builders.common import VizTextDisplayOptions
from grafana_foundation_sdk.models.common import BigValueTextMode
from grafana_foundation_sdk.models.dashboard import Dashboard

from grafana.boards.frame import frame
from grafana.boards.panels import listing, log, number, phrase, status, trend
from grafana.boards.queries import logql, promql, sql
from grafana.boards.styles import COUNT, SEVERITIES, asset, fixed, steps, words

ANSWER = """
    select concat_ws(' ',
        coalesce('Consumers see certified version ' || version || '.', 'Consumers see no data yet.'),
        case publication when 'blocked' then 'Newer data is held back.'
                         when 'pinned' then 'A rollback has pinned it.'
                         when 'pending' then 'A candidate awaits certification.' end,
        case when technical in ('failure', 'crashed') then 'The last run did not finish its work.' end,
        (select case when sum(quarantined + held) > 0 then
                    'Records set aside: ' || to_char(sum(quarantined + held), 'FM999,999,999,999') || '.' end
         from medallion.accounts a where a.product = s.product))
    from medallion.status s where product = $product
"""
INCIDENTS = """
    select severity as "Severity", dataset as "Table", rule as "Rule", owner as "Owner", opened_at as "Since",
           observed as "Observed",
           case when cleared_at is null then next_step else 'Mended; it closes once published' end as "Next step",
           run_id as "Run"
    from medallion.incidents where product = $product and closed_at is null order by action = 'block' desc, id
"""
DATASETS = """
    select dataset as "Dataset", max(partition) as "Latest", sum(received) as "Received", sum(accepted) as "Accepted",
           sum(quarantined + held) as "Aside", sum(blocked) as "Blocked"
    from medallion.accounts where product = $product group by dataset order by dataset
"""
RUNS = """
    select started_at as "Started", verb as "Command",
           case when status = 'running' and not medallion.is_alive(backend, started_at) then 'crashed'
                else status end as "Status",
           extract(epoch from finished_at - started_at) as "Took", id as "Run"
    from medallion.runs where product = $product order by started_at desc limit 50
"""
DELAY = "medallion_freshness_delay_seconds{product=$product}"
# A dataset without a limit, such as a list that rarely changes, does not set the pace.
FRESHNESS = (
    f'label_replace(max({DELAY} > medallion_freshness_limit_seconds), "state", "stale", "", "") or on () '
    f'label_replace(max({DELAY} and medallion_freshness_limit_seconds), "state", "fresh", "", "")'
)
RUN_STATUSES = "success", "running", "failure", "crashed"


def board() -> Dashboard:
    return frame(
        "overview",
        "Overview",
        "Can I trust the data now?",
        phrase("Can I trust the data now?", "What consumers see, and what it lacks. Read from the ledger.", sql(ANSWER))
        .span(24)
        .height(3)
        .text(VizTextDisplayOptions().value_size(22)),
        status(
            "Technical",
            "Did the code run? Bad data does not fail a run.",
            sql("select technical from medallion.status where product = $product"),
            *RUN_STATUSES,
        ),
        status(
            "Quality",
            "The worst severity among the open incidents in Silver and Gold.",
            sql("select quality from medallion.status where product = $product"),
            "ok",
            *SEVERITIES,
        ),
        status(
            "Publication",
            "Did the newest data reach consumers? While it is blocked, they keep the last certified version.",
            sql("select publication from medallion.status where product = $product"),
            *("published", "pending", "pinned", "blocked"),
        ),
        number(
            "Served version",
            "The release that every published table shows.",
            sql("select version from medallion.status where product = $product"),
            "None yet",
        ),
        number(
            "Freshness delay",
            "The age of the published data, not of what was built. It is stale beyond the limit that alerts.",
            promql(FRESHNESS, "{{state}}", instant=True),
        )
        .unit("s")
        .text_mode(BigValueTextMode.VALUE_AND_NAME)
        .override_by_name("fresh", fixed("green"))
        .override_by_name("stale", fixed("red")),
        number(
            "Open incidents",
            "One for each rule that fails, however many records fail it.",
            sql("select count(*) from medallion.incidents where product = $product and closed_at is null"),
        ).thresholds(steps("green", orange=1)),
        listing("What needs doing", "Open incidents; those that block come first.", sql(INCIDENTS), "No open incident"),
        listing(
            "Datasets",
            "Records of the live deliveries. Aside means quarantined or held.",
            sql(DATASETS),
            "Nothing has been delivered",
            Dataset=asset("silver", "${__value.raw}"),
            Accepted=COUNT,
            Aside=COUNT,
            Blocked=COUNT,
        ).span(12),
        listing(
            "Runs",
            "The last 50, whatever the period.",
            sql(RUNS),
            "Nothing has run",
            Status=words(*RUN_STATUSES, "refused"),
        ).span(12),
        trend(
            "Freshness delay over time",
            "It climbs between releases, and keeps climbing while publication is blocked.",
            promql(f"max by (dataset) ({DELAY})", "{{dataset}}"),
            "s",
        ),
        trend(
            "Backlog",
            "Work that waits at each stage. It should return to zero after every run.",
            promql("sum by (stage) (medallion_backlog{product=$product})", "{{stage}}"),
            "locale",
        ),
        log(
            "Pipeline log",
            "What each run did. Open a line for its fields and its link to Dagster.",
            logql('{job="medallion", product=$product, stream="journal"} |= $run | json | line_format "{{.message}}"'),
        ),
    )

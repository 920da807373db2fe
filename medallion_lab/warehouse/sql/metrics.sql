-- name: begin
-- One snapshot, so that a scrape never sees a cause without its consequence.
set transaction isolation level repeatable read; set local statement_timeout = '5s'

-- name: products
-- The first statement of a scrape: the list of live connections is then as old as the snapshot, and a run that ends
-- in between does not look crashed.
select s.*, p.outline, (select count(*) from pg_stat_activity) as connections
from medallion.status s join medallion.products p on p.name = s.product order by s.product

-- name: last_ended
-- A crashed run opens no incident, and may be followed by one that is still running.
select id, verb, status, error, coalesce(finished_at, started_at) as ended_at from medallion.runs
where product = {product} and moves_data and status <> 'refused'
  and case when status = 'running' then not medallion.is_alive(backend, started_at) else true end
order by finished_at desc nulls first limit 1

-- name: runs
select status, sum(runs)::bigint as runs from (
    select case when status <> 'running' then status when not medallion.is_alive(backend, started_at) then 'crashed' end, 1
    from medallion.runs where product = {product}
    union all
    select status, runs from medallion.pruned_runs where product = {product}
) ended (status, runs) group by 1

-- name: incidents
select i.*, r.kind as rule_kind from medallion.incidents i
left join medallion.rules r on (r.product, r.layer, r.dataset, r.name) = (i.product, i.layer, i.dataset, i.rule)
where i.product = {product} and i.closed_at is null order by i.id

-- name: recoveries
select distinct on (layer, dataset, rule) layer, dataset, rule, extract(epoch from closed_at - opened_at) as seconds
from medallion.incidents i
where product = {product} and closed_at is not null and (layer = 'pipeline' or exists (
    select from medallion.rules r
    where (r.product, r.layer, r.dataset, r.name) = (i.product, i.layer, i.dataset, i.rule) and r.active))
order by layer, dataset, rule, closed_at desc

-- name: waits_for_parents
-- Whether every record that a rule holds names a parent which is itself set aside. Too many to compare in a scrape
-- count as no: the alert is then sent.
with children as materialized (
    select e.payload ->> {column} as parent from medallion.deliveries d
    join medallion.entries e on e.delivery_id = d.id and e.state = 'held' and {rule} = any (e.rules)
    where (d.product, d.dataset) = ({product}, {dataset}) limit {most} + 1
), parents as (
    select e.payload ->> {parent_column} as parent from medallion.deliveries d
    join medallion.entries e on e.delivery_id = d.id and e.state in ('quarantined', 'held')
    where (d.product, d.dataset) = ({product}, {parent}) limit {most}
)
select (select count(*) from children) <= {most} and not exists (table children except table parents)

-- name: volumes
-- Each dataset's newest partition, and the usual size of the seven loaded ones before it.
with ranked as (
    select *, row_number() over (partition by dataset order by partition desc) as age
    from medallion.accounts where product = {product}
)
select dataset, received, quarantined, (
    select percentile_cont(0.5) within group (order by received) from (
        select received from ranked e where e.dataset = n.dataset and e.age > 1 and e.status = 'loaded'
        order by e.age limit 7
    ) earlier
) as usual
from ranked n where age = 1

-- name: freshness
-- Consumers have what was delivered before the served version was built, or before a later build gave the same data.
-- A product without Gold serves its Silver.
with served as (
    select case when {has_gold} then max(c.built_at) else 'infinity' end as built_at
    from medallion.pointers p join medallion.candidates c on c.product = p.product and (
        c.id = p.candidate_id
        or case when c.status = 'unchanged' then (c.evidence ->> 'same_as')::int = p.candidate_id end)
    where p.product = {product}
), days as (
    select d.dataset, max(least(d.source_time, d.ingested_at)) as newest, bool_or(d.partition ~ '^\d') as dated
    from medallion.deliveries d, served
    where d.product = {product} and d.admitted and d.withdrawn_by is null and d.ingested_at <= served.built_at
    group by d.dataset, least(d.source_time, d.ingested_at)::date
), gaps as (
    select *, newest - lead(newest) over latest as gap, row_number() over latest as age
    from days window latest as (partition by dataset order by newest desc)
)
select dataset, bool_or(dated) as dated, extract(epoch from now() - max(newest)) as delay,
       coalesce(extract(epoch from max(gap)), 0) as longest_gap
from gaps where age <= 14 and dataset = any ({datasets}) group by dataset

-- name: retries
select dataset, name as source, retries from medallion.sources where product = {product}

-- name: waiting
select (select count(*) from medallion.partitions p
        join medallion.datasets d on (d.product, d.name) = (p.product, p.dataset) and d.active
        where p.product = {product} and p.status <> 'loaded') as partitions,
       (select count(*) from (
            select status from medallion.candidates where product = {product} order by id desc limit 1
        ) latest where status in ('candidate', 'rejected', 'waiting')) as candidates

-- name: has_heartbeats
select to_regclass('medallion_dagster.daemon_heartbeats') is not null

-- name: heartbeat_age
-- From the body: the column `timestamp` is in whichever time zone Dagster's connection had.
select extract(epoch from now()) - (body::jsonb ->> 'timestamp')::numeric
from medallion_dagster.daemon_heartbeats where daemon_type = 'SENSOR'

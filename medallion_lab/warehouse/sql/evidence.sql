-- name: keep_dossier
-- A rule is shown by its latest partitions, the failing ones first.
with judged as (
    select p.dataset, v.key as rule, p.partition, p.status = 'loaded' as loaded, s.*
    from medallion.partitions p
    cross join jsonb_each(p.verdicts) v
    cross join jsonb_to_record(v.value) as s (status text, action text, failed_rows bigint, total_rows bigint)
    where p.product = {product}
), summed as (
    select dataset, rule, count(*) filter (where status <> 'skipped') as partitions,
           count(*) filter (where status in ('failed', 'error')) as failures,
           count(*) filter (where status in ('failed', 'error') and action = 'block' and not loaded) as blocks,
           count(*) filter (where status = 'failed' and action = 'block' and loaded) as let_through,
           sum(failed_rows) as failed_rows, sum(total_rows) as total_rows,
           coalesce(
               (array_agg(partition order by loaded, partition desc) filter (where status in ('failed', 'error')))[:{shown}],
               array[coalesce(max(partition) filter (where status = 'passed'), max(partition))]) as shown
    from judged group by dataset, rule
), rules as (
    select r.dataset, r.name as rule, r.kind, r.severity, r.action, r.owner, r.expected,
           s.partitions, s.failures, s.blocks, s.let_through, s.failed_rows, s.total_rows,
           array(
               select p.verdicts -> r.name || jsonb_build_object('partition', p.partition) from medallion.partitions p
               where (p.product, p.dataset) = (r.product, r.dataset) and p.partition = any (s.shown)
               order by p.status = 'loaded', p.partition desc
           ) as verdicts
    from medallion.rules r left join summed s on (s.dataset, s.rule) = (r.dataset, r.name)
    where r.product = {product} and r.layer = 'silver' and r.active
)
insert into medallion.dossiers
select {candidate}, coalesce(jsonb_agg(rules order by dataset, rule), '[]'), {accounts} from rules

-- name: outline_at
select outline from medallion.outlines where product = {product} and since <= {at} order by since desc limit 1

-- name: last_made_sensitive
-- When a column whose values may be on record last became sensitive.
with columns as (
    select o.since, d.key as dataset, c.name, d.value -> 'sensitive' ? c.name as sensitive
    from medallion.outlines o
    cross join jsonb_each(o.outline -> 'datasets') d
    cross join jsonb_array_elements_text(d.value -> 'columns') as c (name)
    where o.product = {product}
)
select max(since) from (
    select since, sensitive, lag(sensitive) over (partition by dataset, name order by since) as was from columns
) changes where sensitive and not was

-- name: settled_at
-- The run that decides on a candidate goes on to open and close incidents.
select greatest(c.built_at, c.decided_at, (
    select max(at) from medallion.journal where run_id = (
        select run_id from medallion.journal
        where product = c.product and kind in ('published', 'certification') and at >= c.decided_at
          and details -> 'candidate' = to_jsonb(c.id)
        order by id limit 1)))
from medallion.candidates c where id = {candidate}

-- name: publishing_verdicts
-- Some rules can be judged only in publishing, after the candidate's evidence was stored.
select e.* from medallion.candidates c
join medallion.dq_events e on (e.pipeline, e.layer) = (c.product, 'gold') and e."timestamp" between c.decided_at and {until}
where c.id = {candidate} and c.status = 'published' and e.rule = {rule} order by e.id

-- name: decisions
select d.*, (select u.id from medallion.decisions u where u.undoes = d.id and u.decided_at <= {until}) as undone_by
from medallion.decisions d where product = {product} and decided_at <= {until} order by id desc

-- name: incidents
-- An open incident's row follows its rule, so what it said at the time comes from the rule's events.
select i.id, i.dataset, i.rule, i.opened_at,
       coalesce(e.severity, i.severity) as severity, coalesce(e.owner, i.owner) as owner,
       case when i.closed_at <= {until} then i.observed else e.observed end as observed,
       case when i.closed_at <= {until} then i.closed_at end as closed_at,
       case when i.closed_at <= {until} then i.resolution end as resolution
from medallion.incidents i
left join lateral (
    select severity, owner, concat_ws(': ', partition, observed) as observed from medallion.dq_events e
    where (e.pipeline, e.layer, e.dataset, e.rule) = (i.product, i.layer, i.dataset, i.rule)
      and e.status in ('failed', 'error') and e."timestamp" <= least({until}, i.closed_at)
    order by e.id desc limit 1
) e on true
where i.product = {product} and i.opened_at <= {until} and coalesce(i.closed_at > {since}, true)
order by i.id

-- name: earlier_releases
select version, evidence -> 'silver' as silver from medallion.candidates
where product = {product} and version is not null and id < {candidate} order by version desc limit {limit}

-- name: step
-- A step of a run began when the line before its own was written.
select r.verb, r.contract = p.contract as is_current_contract,
       least({at}, coalesce(
           (select max(at) from medallion.journal where run_id = {run_id} and id < {id}), r.started_at)) as began_at
from medallion.products p left join medallion.runs r on r.id = {run_id} where p.name = {product}

-- name: step_verdicts
select distinct on (rule) rule, status, action, expected, observed from medallion.dq_events
where run_id = {run_id} and (layer, dataset, partition) = ('silver', {dataset}, {partition}) and "timestamp" <= {at}
order by rule, id desc

-- name: overruled
-- After a rollback, an approval may serve a release again: its objections are then those of a later candidate.
select jsonb_array_elements(c.objections)
from medallion.candidates c join medallion.pointers p using (product)
where c.product = {product} and c.objections <> '[]'
  and (c.id = p.candidate_id or (c.status = 'unchanged' and (c.evidence ->> 'same_as')::int = p.candidate_id))

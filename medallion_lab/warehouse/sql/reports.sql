-- name: status
select * from medallion.status where product = {product}

-- name: datasets
select d.name as dataset, count(a.partition) as partitions, max(a.partition) as latest,
       coalesce(sum(received), 0)::bigint as received, coalesce(sum(accepted), 0)::bigint as accepted,
       coalesce(sum(superseded), 0)::bigint as superseded, coalesce(sum(deleted), 0)::bigint as deleted,
       coalesce(sum(quarantined), 0)::bigint as quarantined, coalesce(sum(held), 0)::bigint as held,
       coalesce(sum(discarded), 0)::bigint as discarded, coalesce(sum(blocked), 0)::bigint as blocked
from medallion.datasets d
left join medallion.accounts a on (a.product, a.dataset) = (d.product, d.name)
where d.product = {product} and d.active group by d.name, d.id order by d.id

-- name: backlog
-- Deliveries that are in Bronze, and that the gate has yet to judge.
select dataset, partition, file from (
    select distinct on (dataset, source, file) * from medallion.deliveries
    where product = {product} and withdrawn_by is null order by dataset, source, file, id desc
) d
where not is_copy and not admitted
  and exists (select from medallion.datasets s where (s.product, s.name) = (d.product, d.dataset) and s.active)
  and not exists (
    select from medallion.partitions p
    where (p.product, p.dataset) = (d.product, d.dataset) and p.partition >= d.partition and d.id <= any (p.deliveries))
order by dataset, partition, file

-- name: incidents
select id, layer, dataset, rule, severity, action, owner, expected, observed, partitions, failed_rows, next_step,
       opened_at, cleared_at
from medallion.incidents where product = {product} and closed_at is null
order by action = 'block' desc, id

-- name: history
select * from (
    select * from (
        select coalesce(decided_at, built_at) as at, 'release' as kind, candidate_id as id,
               case when version is null then format('candidate %s %s', candidate_id, status)
                    else format('version %s published%s', version, case when is_current then ' (served)' end) end as what,
               decided_by as by, reason as why, jsonb_build_object('version', version, 'status', status) as details
        from medallion.releases where product = {product}
        union all
        select decided_at, 'decision', id,
               concat_ws(' ', format('decision %s:', id), verb, 'of decision ' || undoes, dataset, partition,
                         details ->> 'file', details ->> 'rule', 'to version ' || (details ->> 'to'),
                         'candidate ' || (details ->> 'candidate'), 'where ' || (details ->> 'where'),
                         'set ' || (select string_agg(key || '=' || value, ', ') from jsonb_each_text(details -> 'set')),
                         '(records: ' || (details ->> 'records') || ')'),
               decided_by, reason, details || jsonb_build_object('verb', verb)
        from medallion.decisions where product = {product}
        union all
        select e.at, 'incident', id, format('incident %s %s: %s %s', id, e.what, dataset, rule), owner, e.why,
               jsonb_build_object('severity', severity)
        from medallion.incidents
        cross join lateral (values (opened_at, 'opened', observed), (closed_at, 'closed', resolution)) e (at, what, why)
        where product = {product} and e.at is not null
        union all
        select finished_at, 'run', null, format('%s ended in %s', verb, status), null, split_part(error, E'\n', 1),
               jsonb_build_object('run_id', id, 'failure_class', failure_class)
        from medallion.runs where product = {product} and status in ('failure', 'crashed')
    ) everything order by at desc limit {limit}
) latest order by at

-- name: quarantine_groups
select dataset, state, rule, count(*) as records, count(distinct partition) as partitions,
       min(partition) as first, max(partition) as last, min(owner) as owner
from medallion.quarantine, unnest(rules) as rule
where product = {product} and state in ('quarantined', 'held')
  and coalesce(dataset = {dataset}, true) and coalesce(partition = {partition}, true) and coalesce(rule = {rule}, true)
group by 1, 2, 3 order by 1, 4 desc, 3

-- name: quarantine_records
select dataset, partition, state, rules, reason, payload, file, line
from medallion.quarantine
where product = {product} and ({everything} or state in ('quarantined', 'held'))
  and coalesce(dataset = {dataset}, true) and coalesce(partition = {partition}, true)
  and coalesce({rule} = any (rules), true)
order by dataset, partition, delivery_id, line limit {limit}

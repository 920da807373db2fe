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

-- name: unarchived
-- Files that an intake has seen, and did not get to.
select s.dataset, f.value as partition, f.key as file
from medallion.sources s cross join jsonb_each_text(s.pending) f
where s.product = {product} and not exists (
    select from medallion.deliveries d where (d.product, d.dataset, d.source, d.file) = (s.product, s.dataset, s.name, f.key))
order by 1, 2, 3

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

-- name: quarantine_rules
select name from medallion.rules where product = {product} and layer = 'silver' and dataset = any ({datasets})

-- name: quarantine_groups
-- Entries are counted before anything is joined to them: there may be millions.
select d.dataset, c.state::text, failed.rule, sum(c.records)::bigint as records,
       count(distinct d.partition) as partitions, min(d.partition) as first, max(d.partition) as last,
       r.severity, r.owner, r.expected, array_agg(distinct d.id) as deliveries
from (
    select e.delivery_id, e.state, e.rules, count(*) as records from medallion.entries e
    where e.delivery_id = any ({deliveries}) and e.state in ('quarantined', 'held') and {chosen} group by 1, 2, 3
) c
join medallion.deliveries d on d.id = c.delivery_id
cross join unnest(c.rules) as failed (rule)
left join medallion.rules r on (r.product, r.layer, r.dataset, r.name) = (d.product, 'silver', d.dataset, failed.rule)
where coalesce(failed.rule = {rule}, true)
group by 1, 2, 3, r.severity, r.owner, r.expected order by 1, 4 desc, 3

-- name: quarantine_values
select count(*), {cells} from medallion.entries e
where e.delivery_id = any ({deliveries}) and e.state = {state} and {rule} = any (e.rules) and {chosen}
group by {cells} order by 1 desc, {cells} limit {most}

-- name: quarantine_count
select count(*) as records from medallion.entries e
where e.delivery_id = any ({deliveries}) and ({everything} or e.state in ('quarantined', 'held')) and {chosen}

-- name: quarantine_records
select e.*, (
    select jsonb_object_agg(cell.key, cell.value order by p.decision_id)
    from medallion.patches p cross join jsonb_each(p.after) cell
    where (p.delivery_id, p.line) = (e.delivery_id, e.line)
      and not exists (select from medallion.decisions u where u.undoes = p.decision_id)
) as fixed
from (
    select d.dataset, d.partition, e.state::text, e.rules, e.reason, e.payload, d.file, e.line, e.delivery_id
    from medallion.deliveries d
    cross join lateral (
        select * from medallion.entries e
        where e.delivery_id = d.id and ({everything} or e.state in ('quarantined', 'held')) and {chosen}
        order by e.line limit {limit}
    ) e
    where d.id = any ({deliveries}) order by d.dataset, d.partition, d.id, e.line limit {limit}
) e
order by dataset, partition, delivery_id, line

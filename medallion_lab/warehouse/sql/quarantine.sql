-- name: create_stage
create temp table _entries (
    delivery_id int, line int, state text, rules text[], reason text, payload text, guess text
) on commit drop

-- name: keep_staged
-- A record that has left the quarantine keeps the rules that had put it there.
insert into medallion.entries as e
    (delivery_id, line, state, rules, reason, payload, guess, run_id, contract, code_version)
select delivery_id, line, state::medallion.state,
       coalesce(case when state in ('quarantined', 'discarded') then rules end, array[]::text[]),
       case when state in ('quarantined', 'discarded') then reason end,
       payload::jsonb, guess::jsonb, {run_id}, {contract}, {code_version}
from pg_temp._entries
on conflict (delivery_id, line) do update
set state = excluded.state, payload = excluded.payload, guess = excluded.guess,
    rules = coalesce(nullif(excluded.rules, array[]::text[]), e.rules), reason = coalesce(excluded.reason, e.reason),
    run_id = excluded.run_id, contract = excluded.contract, code_version = excluded.code_version, updated_at = now();
drop table pg_temp._entries

-- name: unlisted
select r._line from {table} r
where r._listed and r._delivery = {delivery}
  and not exists (select from medallion.entries e where (e.delivery_id, e.line) = (r._delivery, r._line))

-- name: follow
with explained as (
    select f._delivery, f._line, array_agg(u.name order by u.name) as rules,
           string_agg(format('%s failed (expected: %s)', u.name, u.expected), '; ' order by u.name) as reason
    from ({faulted}) f
    join medallion.rules u
      on (u.product, u.layer, u.dataset) = ({product}, 'silver', {dataset}) and u.name = any (f._rules)
    where f._state in ('quarantined', 'held') group by 1, 2
), wanted as materialized (
    select r._delivery, r._line, r._state, x.rules, x.reason
    from {table} r left join explained x using (_delivery, _line)
    where r._listed and r._delivery = any ({deliveries})
)
update medallion.entries e
set state = w._state, rules = coalesce(w.rules, e.rules), reason = coalesce(w.reason, e.reason), updated_at = now()
from wanted w
where (e.delivery_id, e.line) = (w._delivery, w._line) and (e.state <> w._state or e.rules <> w.rules)

-- name: close
update medallion.entries e
set state = case when d.withdrawn_by is null then 'superseded' else 'discarded' end::medallion.state, updated_at = now()
from medallion.deliveries d
where d.id = e.delivery_id and d.id = any ({deliveries}) and e.state not in ('superseded', 'discarded')

-- name: save
copy (
    select delivery_id, line, state::text, rules, reason, payload::text, guess::text from medallion.entries
    where delivery_id = any ({deliveries}) and state in ('quarantined', 'discarded')
) to stdout (format binary)

-- name: block
update medallion.entries set state = 'blocked', updated_at = now()
where delivery_id = any ({deliveries}) and state <> 'blocked'

-- name: records
select e.line::bigint as _line, e.payload ->> '_raw' as _raw, {cells}
from medallion.entries e where e.delivery_id = {delivery} order by e.line

-- name: selectable
select e.delivery_id as _delivery, d.partition as _partition, d.source as _source, d.file as _file, e.line as _line,
       e.state::text as _state, to_json(e.rules)::text as _rules, e.reason as _reason, e.payload ->> '_raw' as _raw,
       {cells}
from medallion.entries e join medallion.deliveries d on d.id = e.delivery_id
where e.delivery_id = any ({deliveries}) order by d.partition, d.id, e.line

-- name: open_counts
select d.dataset, d.partition, c.rule, sum(c.records)::bigint as records
from medallion.deliveries d
cross join lateral (
    select unnest(rules) as rule, records from (
        select e.rules, count(*) as records from medallion.entries e
        where e.delivery_id = d.id and e.state in ('quarantined', 'held') group by 1
    ) g
) c
where d.product = {product}
group by 1, 2, 3 order by 1, 2, 3

-- name: watch
create trigger note_updates after update on {table}
referencing old table as old_rows for each statement execute function medallion.note_changes();
create trigger note_deletes after delete on {table}
referencing old table as old_rows for each statement execute function medallion.note_changes()

-- name: note_deliveries
insert into medallion.changes select {store}, unnest({deliveries}::int[]), 'came'

-- name: note_rows
insert into medallion.changes
select {store}, _delivery, 'row', to_jsonb(r) from {table} r where {which} and _verdict = 'accepted'

-- name: understand
create temp view _understood as select * from ({query}
) q;
select pg_get_viewdef(ev_class) as definition,
       -- Some built-in functions are called stable only because they depend on the time zone or the date style.
       ev_action::text not like '%SQLVALUEFUNCTION%'
       and pg_get_viewdef(ev_class) !~* '''\s*(now|today|yesterday|tomorrow)\M' and not exists (
           select from regexp_matches(ev_action::text, ':(?:op)?(?:funcid|aggfnoid) (\d+)', 'g') called
           join pg_proc p on p.oid = called[1]::oid
           where p.provolatile <> 'i' and not (
               p.provolatile = 's' and p.pronamespace = 'pg_catalog'::regnamespace and p.proname !~ 'age$'
               and p.proname ~ '^(date|time|extract|to_char|to_date|to_timestamp|make_|concat|format$|textanycat|anytextcat)')
       ) as repeatable
from pg_rewrite where ev_class = 'pg_temp._understood'::regclass

-- name: state
select coalesce(sum(t.records) filter (where c.kinds && array['came', 'went']), 0)::bigint as in_bulk,
       coalesce(sum(t.records), 0)::bigint as rows,
       coalesce(bool_or('went' = any (c.kinds) and s.slices is null), false) as untraceable,
       coalesce(array_agg(d.id) filter (where t.records > 0 and (s.slices is null or 'came' = any (c.kinds))), array[]::int[])
           as unmapped
from medallion.deliveries d
cross join lateral (select sum(records) as records from medallion.tallies where delivery_id = d.id) t
left join (
    select delivery_id, array_agg(distinct kind) as kinds from medallion.changes where store = {store} group by 1
) c on c.delivery_id = d.id
left join medallion.spans s on (s.product, s.name, s.delivery_id) = ({product}, {name}, d.id)
where (d.product, d.dataset) = ({product}, {dataset})

-- name: slices_of
-- Grouping makes PostgreSQL refuse an aggregate that was taken for a plain function.
select _delivery, coalesce(value::text, '') as slice from (
    select _delivery, {expression} as value from ({rows}) {alias} group by 1, 2
) v

-- name: logged_rows
(select logged.* from medallion.changes c, jsonb_populate_record(null::{table}, c.cells) logged
 where c.store = {store} and c.kind = 'row')

-- name: touched
with logged as materialized ({logged}),
mapped as (
    insert into medallion.spans as s
    select {product}, {name}, _delivery, array_agg(distinct slice)
    from (select * from logged union all {unmapped}) found group by _delivery
    on conflict (product, name, delivery_id) do update
    set slices = array(select distinct unnest(s.slices || excluded.slices))
    returning delivery_id, slices
)
select slice from logged
union
select unnest(slices)
from (
    select delivery_id, slices from mapped
    union all select delivery_id, slices from medallion.spans where (product, name) = ({product}, {name})
) spans
where delivery_id in (select delivery_id from medallion.changes where store = {store} and kind <> 'row')

-- name: deliveries_in
select delivery_id from medallion.spans where (product, name) = ({product}, {name}) and slices && {slices}::text[]

-- name: restricted
with {dataset} as not materialized ({rows})
select * from ({query}
) _row where {slice} = any ({slices}::text[])

-- name: carry
insert into medallion.manifests (candidate_id, shape_id, part_id)
select {candidate}, m.shape_id, m.part_id
from medallion.manifests m join medallion.parts p on p.id = m.part_id
where m.candidate_id = {base} and m.shape_id = {shape} and p.slice <> all ({slices}::text[]);

drop table {draft};
create temp table {anchor} () on commit drop;
-- A view has no "on commit drop", but goes with a table that it names.
create temp view {draft} as select {columns} from {parts} and not exists (select from {anchor})

-- name: forget_terms
update medallion.candidates set tables = (select jsonb_object_agg(key, value - 'terms') from jsonb_each(tables))
where id = (select max(id) from medallion.candidates where product = {product}) and tables @? '$.*.terms'

-- name: forget_spans
delete from medallion.spans where (product, name) = ({product}, {name})

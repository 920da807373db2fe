-- What Silver follows from, in an order that their foreign keys allow.

-- name: facts_decisions
select * from medallion.decisions where product = {product}

-- name: facts_deliveries
select * from medallion.deliveries where product = {product}

-- name: facts_patches
select p.* from medallion.patches p join medallion.decisions d on d.id = p.decision_id where d.product = {product}

-- name: facts_tombstones
select t.* from medallion.tombstones t join medallion.deliveries d on d.id = t.delivery_id where d.product = {product}

-- name: facts_sources
select * from medallion.sources where product = {product}

-- name: start_afresh
-- What a block keeps out stays out, since the rule may be one that reads other tables. A copy stands for nothing.
update medallion.deliveries set loaded = null, stamp = null, reading = default, is_copy = is_copy or id = any ({kept_out})

-- name: may_create_database
select rolsuper or rolcreatedb from pg_roles where rolname = current_user

-- name: rows
-- Past snapshots are cut down in the order of their arrival, so of theirs only the rows in Silver are compared.
select case when d.loaded = 'past' then 0 else r._delivery end as delivery,
       case when d.loaded = 'past' then 0 else r._line end as line,
       r._state::text as state,
       case when r._state = 'accepted' then hashtextextended(row({cells}, {tags})::text, 0) else 0 end as content
from {table} r left join medallion.deliveries d on d.id = r._delivery
where d.loaded is distinct from 'past' or r._state = 'accepted'

-- name: tags
case when r._tags is not null or r._faults is not null then
    array(select tag from unnest(r._tags || r._faults) tag order by tag collate "C") end

-- name: cells
select array[{texts}, {tags}::text] from {table} r
where r._delivery = {delivery} and r._line = {line}

-- name: miscounts
-- Each state's count in the accounts, beside its rows and, where it is set aside in a loaded partition, its entries.
with own as (
    select * from medallion.deliveries where (product, dataset) = ({product}, {dataset})
), counts as (
    select delivery_id, state, records as counted, 0 as stored, 0 as listed from medallion.tallies
    union all
    select _delivery, _state, 0, count(*), 0 from {table} group by 1, 2
    union all
    select delivery_id, state, 0, 0, count(*) from medallion.entries
    where delivery_id in (select id from own) and state in ('quarantined', 'held') group by 1, 2
), summed as (
    select d.partition, d.file, c.state::text, sum(counted)::bigint as counted, sum(stored)::bigint as stored,
           case when c.state in ('quarantined', 'held') and exists (
               select from medallion.partitions p
               where (p.product, p.dataset, p.partition, p.status) = ({product}, {dataset}, d.partition, 'loaded')
                 and d.id = any (p.deliveries)
           ) then sum(listed)::bigint end as listed
    from counts c join own d on d.id = c.delivery_id group by d.id, d.partition, d.file, c.state
)
select * from summed where counted <> stored or listed <> stored order by partition, file, state

-- name: drop_strays
delete from {table} r where not exists (
    select from medallion.deliveries d
    where d.id = r._delivery and (d.product, d.dataset) = ({product}, {dataset}) and d.loaded is not null)

-- name: create
create table if not exists {table} (
    _delivery int not null,
    _line int not null,
    _verdict medallion.state not null default 'accepted',  -- what the gate made of the record alone
    _state medallion.state not null default 'accepted',    -- what it is, given the other records
    _listed boolean not null default false,                -- it has an entry in the quarantine
    _tags text[],
    _faults text[]                                         -- the `references` and `unique` rules that it fails
)

-- name: adopt_terms
-- A dataset that is left out of the product misses its parents' changes, so it has no terms to return to.
update medallion.datasets set terms = null where product = {product} and not active;
update medallion.datasets set terms = {terms}
where (product, name) = ({product}, {dataset}) and terms is distinct from {terms}

-- name: forget_readings
update medallion.deliveries set reading = default where (product, dataset) = ({product}, {dataset})

-- name: suspect
update medallion.deliveries set suspect = true where (product, dataset, loaded) = ({product}, {dataset}, 'live')

-- name: note_unfilled
update medallion.deliveries set unfilled = unfilled || {columns}::text[]
where (product, dataset, loaded) = ({product}, {dataset}, 'live')

-- name: first_indexes
create index {brin} on {table} using brin (_delivery int4_minmax_multi_ops) with (pages_per_range = 32);
create index on {table} (_delivery, _line) where _listed or _faults is not null

-- name: view
-- The planner drops a left join whose columns nobody reads.
select {cells} from {table} r left join medallion.deliveries d on d.id = r._delivery where {which}

-- name: has_rows
select exists (
    select from medallion.tallies t join medallion.deliveries d on d.id = t.delivery_id
    where (d.product, d.dataset) = ({product}, {dataset}) and t.records > 0
)

-- name: indexes
select indexname from pg_indexes
where (schemaname, tablename) = ({schema}, {name}) and starts_with(indexname, {prefix})

-- name: estimate
select reltuples from pg_class where oid = {table}::regclass

-- name: add_tombstones
insert into {table}
select r.* from medallion.tombstones t cross join medallion.try_row(null::{table}, t.cells || jsonb_build_object(
    '_delivery', t.delivery_id, '_line', t.line, '_verdict', 'deleted', '_state', 'deleted', '_listed', false)) r
where t.delivery_id = any ({deliveries}) and r._line is not null

-- name: recount
delete from medallion.tallies where delivery_id = any ({deliveries});
insert into medallion.tallies
select _delivery, _state, count(*) from {table} where _delivery = any ({deliveries}) group by 1, 2

-- name: create_index
create index {name} on {table} ({cells})

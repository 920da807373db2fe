-- name: declare
create temp table {draft} on commit drop as select * from ({query}
) q with no data

-- name: replace
drop table {draft};
create temp table {draft} on commit drop as select * from ({query}
) q

-- name: retype
alter table {draft} alter {column} type {type} using {column}::{type}

-- name: find_shape
select id from medallion.shapes where (product, name) = ({product}, {name}) and columns = {columns}::jsonb

-- name: add_shape
insert into medallion.shapes (product, name, columns) values ({product}, {name}, {columns}) returning id

-- name: create_shape
create table {table} (_part bigint not null, like {draft});
create index on {table} (_part)

-- name: keep
-- A slice's digest is the sum of its rows' hashes, so their order does not matter.
with sliced as (
    select {slice} as slice, sum(hashtextextended(_row::text, 0)) as digest, count(*) as rows
    from {draft} _row group by 1
), known as (
    select p.id, slice from sliced s join medallion.parts p using (slice, digest, rows) where p.shape_id = {shape}
), added as (
    insert into medallion.parts (shape_id, slice, digest, rows)
    select {shape}, slice, digest, rows from sliced s where not exists (select from known k where k.slice = s.slice)
    returning id, slice
), stored as (
    insert into {table} select a.id, _row.* from {draft} _row join added a on a.slice = {slice}
)
insert into medallion.manifests (candidate_id, shape_id, part_id)
select {candidate}, {shape}, id from (select id from known union all select id from added) p

-- name: totals
select count(*) as slices, coalesce(sum(p.rows), 0)::bigint as rows, coalesce(sum(p.digest), 0)::text as digest
from medallion.manifests m join medallion.parts p on p.id = m.part_id
where m.candidate_id = {candidate} and m.shape_id = {shape}

-- name: parts_of
{table} _row where _row._part in (
    select m.part_id from medallion.manifests m where m.candidate_id = {candidate} and m.shape_id = {shape})

-- name: differences
with listed as (
    select m.candidate_id, p.id, p.slice
    from medallion.manifests m
    join medallion.parts p on p.id = m.part_id
    join medallion.shapes s on s.id = m.shape_id
    where s.name = {name} and m.candidate_id in ({candidate}, {base})
)
select slice, case when b.id is null then 'added' when c.id is null then 'removed' else 'restated' end as kind
from (select * from listed where candidate_id = {candidate}) c
full join (select * from listed where candidate_id = {base}) b using (slice)
where c.id is distinct from b.id order by slice

-- name: approved
select p.slice from medallion.manifests m
join medallion.parts p on p.id = m.part_id
join medallion.shapes s on s.id = m.shape_id
where m.candidate_id = {candidate} and s.name = {name} and {rule} = any (m.approved)

-- name: mark_approved
update medallion.manifests m set approved = array_append(m.approved, {rule}::text)
from medallion.parts p join medallion.shapes s on s.id = p.shape_id
where p.id = m.part_id and m.candidate_id = {candidate} and s.name = {name} and p.slice = any ({slices})

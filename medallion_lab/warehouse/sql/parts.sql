-- name: zones
-- A digest is taken of text, in which an instant is spelt in the product's time zone of the day.
select distinct outline ->> 'timezone' from medallion.outlines where product = {product}

-- name: recreate
create table {table} (_part bigint not null, {columns});
create index on {table} (_part)

-- name: damaged
select p.id from medallion.parts p
left join (
    select _part as id, sum(hashtextextended(row({cells})::text, 0)) as digest, count(*) as rows from {table} _row group by 1
) stored using (id)
where p.shape_id = {shape} and (p.digest, p.rows) is distinct from (stored.digest, stored.rows)

-- name: listing
select s.name, array_agg(distinct p.slice) as slices, array_remove(array_agg(distinct c.version), null) as versions
from medallion.parts p
join medallion.shapes s on s.id = p.shape_id
join medallion.manifests m on m.part_id = p.id
join medallion.candidates c on c.id = m.candidate_id
where p.id = any ({parts}) and (not c.pruned or c.id in (select candidate_id from medallion.pointers))
group by s.name order by s.name

-- name: reproduced
select p.id from medallion.parts p
join (
    select {slice} as slice, sum(hashtextextended(_row::text, 0)) as digest, count(*) as rows from {draft} _row group by 1
) made using (slice, digest, rows)
where p.shape_id = {shape} and p.id = any ({parts})

-- name: refill
delete from {table} where _part = any ({parts});
insert into {table} select p.id, _row.* from {draft} _row join medallion.parts p on p.slice = {slice} and p.id = any ({parts})

-- name: give_up
-- No build's digest is NaN, so no later candidate takes one of these parts for its own.
update medallion.parts set digest = 'NaN' where id = any ({parts});
-- Without the served version, `change` rules have no baseline: so a person says when to publish again.
with lost as (
    update medallion.candidates c set pruned = true
    where exists (select from medallion.manifests m where m.candidate_id = c.id and m.part_id = any ({parts}))
    returning c.id, c.version
), pinned as (update medallion.pointers set pinned = true where candidate_id in (select id from lost))
select version from lost

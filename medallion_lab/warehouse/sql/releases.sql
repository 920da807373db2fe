-- name: pointer
select p.candidate_id, c.version, p.pinned, p.moved_at
from medallion.pointers p left join medallion.candidates c on c.id = p.candidate_id where p.product = {product}

-- name: add
update medallion.candidates set status = 'stale' where product = {product} and status in ('candidate', 'waiting');

insert into medallion.candidates (product, run_id, silver, contract, base_id)
values ({product}, {run_id}, {silver}, {contract}, {base}) returning id

-- name: decide
update medallion.candidates c
set status = {status}, objections = {objections}, situation = {situation},
    decided_at = clock_timestamp(), decided_by = {by}, reason = {reason},
    version = case when {status} = 'published' then
        (select coalesce(max(version), 0) + 1 from medallion.candidates o where o.product = c.product) end
where id = {id} returning version

-- name: point
insert into medallion.moves (product, candidate_id, previous_id, is_rollback)
select product, {candidate}, candidate_id, {pinned} from medallion.pointers
where product = {product} and candidate_id is distinct from {candidate};

update medallion.pointers set candidate_id = {candidate}, pinned = {pinned}, moved_at = clock_timestamp()
where product = {product}

-- name: published_shapes
select s.id from medallion.shapes s
where (s.product, s.name) = ({product}, {name}) and (s.id = {current} or exists (
    select from medallion.candidates c
    where c.product = s.product and c.version is not null and (c.tables -> s.name ->> 'shape')::int = s.id))
order by s.id

-- name: enrol
-- A new subscriber starts with what is served now.
delete from medallion.subscriptions where product = {product} and name <> all ({names}::text[]);

insert into medallion.subscriptions (product, name, position)
select {product}, unnest({names}::text[]), (select coalesce(max(id), 1) - 1 from medallion.moves where product = {product})
on conflict do nothing

-- name: behind
select s.name, s.failures, s.error, coalesce(s.retry_at <= clock_timestamp(), true) as is_due, m.next_move, m.moves
from medallion.subscriptions s
cross join lateral (
    select min(id) as next_move, count(*) as moves from medallion.moves where product = s.product and id > s.position
) m
where s.product = {product} and m.moves > 0 order by s.name

-- name: move
select m.*, c.version, c.tables, c.pruned, p.version as previous_version, p.tables as previous_tables
from medallion.moves m
join medallion.candidates c on c.id = m.candidate_id
left join medallion.candidates p on p.id = m.previous_id
where m.id = {id}

-- name: served
update medallion.subscriptions set position = {move}, failures = 0, error = null, retry_at = null
where (product, name) = ({product}, {name})

-- name: failed
update medallion.subscriptions
set failures = failures + 1, error = {error},
    retry_at = clock_timestamp() + least(interval '15 s' * 2 ^ least(failures, 10), interval '15 min')
where (product, name) = ({product}, {name})

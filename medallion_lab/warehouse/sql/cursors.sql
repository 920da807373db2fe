-- name: open
insert into medallion.cursors (consumer, relation) values ({consumer}, {relation}) on conflict do nothing

-- name: is_being_written
-- A writer takes this lock before it draws an id, and keeps it until its rows are visible or gone.
select exists (
    select from pg_locks
    where database = (select oid from pg_database where datname = current_database())
      and relation = to_regclass('medallion.' || quote_ident({relation})) and mode = 'RowExclusiveLock'
)

-- name: unread
select t.* from medallion.cursors c
cross join unnest(c.unread) as span
cross join lateral (
    select * from {table} where id >= lower(span) and id < coalesce(upper(span), 9223372036854775807)
    order by id limit {limit}
) t
where (c.consumer, c.relation) = ({consumer}, {relation})
order by t.id limit {limit}

-- name: advance
update medallion.cursors
set unread = unread - (select range_agg(int8range(id, id, '[]')) from unnest({ids}::bigint[]) as id)
where (consumer, relation) = ({consumer}, {relation})

-- name: close_gaps
update medallion.cursors
set unread = (select int8multirange(span) from unnest(unread) as span where upper_inf(span))
where (consumer, relation) = ({consumer}, {relation}) and unread <> int8multirange(range_merge(unread))

-- name: select
select id, source, file, partition, sha256, signature, is_copy, withdrawn_by is not null as withdrawn,
       admitted, loaded, stamp, reading, measures, pruned,
       pruned and exists (select from medallion.tombstones where delivery_id = id) as has_tombstones,
       suspect, unfilled
from medallion.deliveries

-- name: add
insert into medallion.deliveries
    (product, dataset, source, file, partition, sha256, bytes, signature, source_time, run_id, is_copy, turn)
values
    ({product}, {dataset}, {source}, {file}, {partition}, {sha256}, {bytes}, {signature}, {source_time},
     {run_id}, {is_copy}, {turn})

-- name: set_loaded
update medallion.deliveries
set loaded = {loaded}, stamp = {stamp}, admitted = admitted or {loaded} is not null, suspect = false, unfilled = default
where id = any ({ids})

-- name: expire_past
update medallion.deliveries d set stamp = null
from medallion.deliveries later
where later.id = {id} and (d.product, d.dataset) = (later.product, later.dataset) and d.loaded = 'past'
  and (later.loaded = 'live' or (d.partition, d.id) < (later.partition, later.id))

-- name: reached
insert into medallion.sources as s (product, dataset, name, attempted_at, fresh_at, cursor)
values ({product}, {dataset}, {source}, clock_timestamp(), {fresh_at}, {cursor})
on conflict (product, dataset, name) do update
set fresh_at = greatest(s.fresh_at, excluded.fresh_at), cursor = excluded.cursor

-- name: pending
insert into medallion.sources (product, dataset, name, attempted_at, pending)
values ({product}, {dataset}, {source}, 'epoch', {pending})
on conflict (product, dataset, name) do update set pending = excluded.pending

-- name: attempt
insert into medallion.sources as s (product, dataset, name, attempted_at, retries, failure_class, error)
values ({product}, {dataset}, {source}, clock_timestamp(), {retries}, {failure_class}, {error})
on conflict (product, dataset, name) do update
set attempted_at = excluded.attempted_at, retries = s.retries + excluded.retries,
    failure_class = excluded.failure_class, error = excluded.error,
    pending = case when excluded.error is not null then s.pending end

-- name: select
select id, source, file, partition, sha256, signature, is_copy, withdrawn_by is not null as withdrawn,
       admitted, loaded, stamp, reading
from medallion.deliveries

-- name: add
insert into medallion.deliveries
    (product, dataset, source, file, partition, sha256, bytes, signature, source_time, run_id, is_copy)
values
    ({product}, {dataset}, {source}, {file}, {partition}, {sha256}, {bytes}, {signature}, {source_time}, {run_id}, {is_copy})
returning id

-- name: set_loaded
update medallion.deliveries set loaded = {loaded}, stamp = {stamp}, admitted = admitted or {loaded} is not null
where id = any ({ids})

-- name: attempt
insert into medallion.sources as s (product, dataset, name, attempted_at, retries, failure_class, error)
values ({product}, {dataset}, {source}, clock_timestamp(), {retries}, {failure_class}, {error})
on conflict (product, dataset, name) do update
set attempted_at = excluded.attempted_at, retries = s.retries + excluded.retries,
    failure_class = excluded.failure_class, error = excluded.error

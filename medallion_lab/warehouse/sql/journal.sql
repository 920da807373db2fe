-- name: mark_crashed
update medallion.runs set status = 'crashed', failure_class = 'transient', finished_at = clock_timestamp()
where product = {product} and status = 'running' and not medallion.is_alive(backend, started_at)

-- name: start_run
insert into medallion.runs (id, product, verb, parameters, contract, code_version)
values ({run_id}, {product}, {verb}, {parameters}, {contract}, {code_version})
on conflict (id) do update set status = 'running', backend = pg_backend_pid(), started_at = clock_timestamp()

-- name: finish_run
update medallion.runs
set status = {status}, failure_class = {failure_class}, error = {error}, finished_at = clock_timestamp(),
    partitions = array(
        select distinct partition from medallion.journal where run_id = {run_id} and partition is not null order by 1)
where id = {run_id}

-- name: last_run
select id, verb, status, error from medallion.runs
where product = {product} and moves_data and status not in ('refused', 'running')
order by finished_at desc limit 1

-- name: write
insert into medallion.journal (product, run_id, level, kind, dataset, partition, message, details)
values ({product}, {run_id}, {level}, {kind}, {dataset}, {partition}, {message}, {details})

-- name: add_events
insert into medallion.dq_events (run_id, pipeline, dataset, partition, layer, rule, severity, expected, observed,
                                 failed_rows, total_rows, action, owner, status, sample)
select {run_id}, {product}, {dataset}, {partition}, {layer}, rule, severity, expected, observed,
       failed_rows, total_rows, action, owner, status, sample
from jsonb_populate_recordset(null::medallion.dq_events, {verdicts})

-- name: last_events
select e.* from medallion.rules r
cross join lateral (
    select * from medallion.dq_events e
    where (e.pipeline, e.layer, e.dataset, e.rule) = (r.product, r.layer, r.dataset, r.name)
    order by e.id desc limit 1
) e
where r.product = {product} and r.active

-- name: last_attempt
-- A certification counts if it was cut short: it may have published, and not closed the incidents.
select contract, failure_class,
       case when status = 'running' and not medallion.is_alive(backend, started_at) then 'crashed' else status end as status
from medallion.runs
where product = {product} and moves_data and status <> 'refused'
  and (verb not in ('certify', 'approve') or status in ('running', 'crashed'))
order by started_at desc limit 1

-- name: run_states
select id, case when status = 'running' and not medallion.is_alive(backend, started_at) then 'crashed' else status end
from medallion.runs where id = any ({ids})

-- name: connection_name
select pg_backend_pid() || '@' || clock_timestamp()

-- name: is_connected
select medallion.is_alive({backend}::int, {since}::timestamptz)

-- name: is_busy
select exists (
    select from medallion.runs
    where product = {product} and status = 'running' and verb <> 'notify' and medallion.is_alive(backend, started_at)
)

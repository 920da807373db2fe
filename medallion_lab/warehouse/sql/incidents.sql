-- name: add
insert into medallion.incidents (product, run_id, layer, dataset, rule, severity, action, owner, expected, observed,
                                 partitions, failed_rows, next_step)
select {product}, {run_id}, layer, dataset, rule, severity, action, owner, expected, observed,
       partitions, failed_rows, next_step
from jsonb_populate_record(null::medallion.incidents, {finding}) returning id

-- name: refresh
update medallion.incidents i
set (severity, action, owner, expected, observed, partitions, failed_rows, next_step, cleared_at) =
    (f.severity, f.action, f.owner, f.expected, f.observed, f.partitions, f.failed_rows, f.next_step, null),
    run_id = case when i.observed = f.observed then i.run_id else {run_id} end
from jsonb_populate_record(null::medallion.incidents, {finding}) f where i.id = {id}

-- name: close
update medallion.incidents
set cleared_at = coalesce(cleared_at, clock_timestamp()), closed_at = clock_timestamp(), resolution = {resolution}
where id = {id}

-- name: open
insert into medallion.requests values ({product}, {request}, {run_id})
on conflict (product, request) do update set run_id = excluded.run_id

-- name: decision
-- Once something else has been decided on the same dataset, or on the pointer, the same words ask for something new.
select d.id from medallion.requests r
join medallion.decisions d using (product, run_id)
where (r.product, r.request) = ({product}, {request})
  and not exists (
    select from medallion.decisions later
    where later.product = d.product and later.dataset is not distinct from d.dataset and later.id > d.id)

-- name: close
delete from medallion.requests where (product, request) = ({product}, {request})

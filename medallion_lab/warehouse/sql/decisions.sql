-- name: record
insert into medallion.decisions (product, verb, dataset, partition, details, undoes, decided_by, reason, run_id)
values ({product}, {verb}, {dataset}, {partition}, {details}, {undoes}, {by}, {reason}, {run_id})
returning id

-- name: add_patches
insert into medallion.patches (decision_id, delivery_id, line, before, after)
select {decision}, delivery_id, line, e.payload, p.after::jsonb
from pg_temp._patches p join medallion.entries e using (delivery_id, line);
update medallion.decisions set on_sound = exists (
    select from pg_temp._patches join medallion.entries e using (delivery_id, line)
    where e.state <> 'quarantined' or e.rules && {across}::text[]
) where id = {decision};
drop table pg_temp._patches

-- name: patches
select c.id as decision, d.source, p.delivery_id as delivery, p.line, p.before::text, p.after::text,
       format('discarded by %s: %s', c.decided_by, c.reason) as note
from medallion.patches p
join medallion.decisions c on c.id = p.decision_id
join medallion.deliveries d on d.id = p.delivery_id
where p.delivery_id = any ({deliveries}) and c.id <= {as_of}
  and not exists (select from medallion.decisions u where u.undoes = c.id and u.id <= {as_of})

-- name: last_by_delivery
select delivery::int, max(coalesce(u.id, c.id))
from medallion.decisions c
cross join jsonb_array_elements_text(c.details -> 'deliveries') as delivery
left join medallion.decisions u on u.undoes = c.id
where (c.product, c.dataset) = ({product}, {dataset}) and c.verb in ('fix', 'discard')
group by 1

-- name: of_dataset
select id, verb, partition, details, on_sound from medallion.decisions
where (product, dataset) = ({product}, {dataset}) order by id

-- name: standing
select c.id from medallion.decisions c
where (c.product, c.dataset) = ({product}, {dataset}) and c.verb in ('fix', 'discard')
  and not exists (select from medallion.decisions u where u.undoes = c.id)
  and ({all} or exists (
      select from medallion.patches p
      join medallion.entries e on e.payload = p.before
      join pg_temp._chosen s on (s.delivery_id, s.line) = (e.delivery_id, e.line)
      where p.decision_id = c.id))
order by c.id desc

-- name: remember
create temp table _before on commit drop as
select e.delivery_id, e.line, e.state
from medallion.entries e join medallion.deliveries d on d.id = e.delivery_id
where d.product = {product} and e.state in ('quarantined', 'held');
analyze pg_temp._before

-- name: moves
-- The records that this run's decision names, and the others that have entered or left the quarantine with them.
with named as materialized (
    select p.delivery_id, p.line from medallion.decisions c
    join medallion.patches p on p.decision_id = coalesce(c.undoes, c.id)
    where (c.product, c.run_id) = ({product}, {run_id})
)
select d.dataset, n.line is not null as named, b.state::text as before, e.state::text as after, e.rules,
       count(*) as records
from medallion.entries e
join medallion.deliveries d on d.id = e.delivery_id
left join named n on (n.delivery_id, n.line) = (e.delivery_id, e.line)
left join pg_temp._before b on (b.delivery_id, b.line) = (e.delivery_id, e.line)
where d.product = {product}
  and (n.line is not null or (b.line is not null) <> (e.state in ('quarantined', 'held')))
group by 1, 2, 3, 4, 5 order by 1, 6 desc, 5

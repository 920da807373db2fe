-- What a trial asks of PostgreSQL.

-- name: entries
select e.delivery_id, e.line, e.state::text, to_json(e.rules)::text as rules
from medallion.entries e join medallion.deliveries d on d.id = e.delivery_id
where d.product = {product} and e.state in ('quarantined', 'held')

-- name: stored
select r._delivery, r._line, r._verdict::text, r._state::text, r._listed, to_json(r._tags)::text as _tags,
       to_json(r._faults)::text as _faults, to_json(e.rules)::text as _failed {cells}
from {table} r
left join medallion.entries e on r._verdict = 'quarantined' and (e.delivery_id, e.line) = (r._delivery, r._line)

-- name: intakes
select id, turn, run_id from medallion.deliveries where (product, dataset) = ({product}, {dataset})

-- name: scratch_table
create schema if not exists {schema};
create unlogged table {table} ({columns}, _partition text, _source text, _tags text[])

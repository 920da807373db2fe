-- name: release_candidates
-- Kept: the newest versions, the served one and the one that a rollback would serve, the last candidate (the next
-- build reuses its parts) with the release that it repeats, and whatever a subscriber has yet to get.
with served as (
    select c.id, c.version from medallion.pointers p join medallion.candidates c on c.id = p.candidate_id
    where p.product = {product}
), own as (
    select * from medallion.candidates where product = {product} and not pruned
), latest as (
    select id, (evidence ->> 'same_as')::int as twin from own order by id desc limit 1
), kept as (
    (select id from own where version is not null order by version desc limit {versions})
    union (select id from own where version < (select version from served) order by version desc limit 1)
    union select id from served
    union select unnest(array[id, twin]) from latest
    union select unnest(array[m.candidate_id, m.previous_id])
          from medallion.moves m join medallion.subscriptions s on s.product = m.product and m.id > s.position
          where m.product = {product}
)
update medallion.candidates c set pruned = true
where c.product = {product} and not c.pruned and not exists (select from kept where kept.id = c.id)
returning c.version

-- name: forget_manifests
delete from medallion.manifests m using medallion.candidates c
where c.id = m.candidate_id and c.product = {product} and c.pruned
  and not exists (select from medallion.pointers p where p.candidate_id = c.id)

-- name: drop_parts
with unlisted as (
    delete from medallion.parts p
    where p.shape_id = {shape} and not exists (select from medallion.manifests m where m.part_id = p.id) returning p.id
)
delete from {table} where _part = any (array(select id from unlisted))

-- name: ages
select d.id, d.ingested_at < {before} as is_old, coalesce(w.decided_at < {before}, false) as was_withdrawn,
       exists (select from medallion.entries e
               where e.delivery_id = d.id and e.state in ('quarantined', 'held', 'blocked')) as has_open_records
from medallion.deliveries d left join medallion.decisions w on w.id = d.withdrawn_by
where (d.product, d.dataset) = ({product}, {dataset})

-- name: in_use
-- The past snapshots with a row that still stands for its key, or is set aside.
select distinct delivery_id from medallion.tallies
where delivery_id = any ({past}) and records > 0 and state not in ('superseded', 'deleted')

-- name: vouching
-- The past snapshots that tell since when a key has had a value which another key wants.
select distinct r._delivery from {table} r
where r._delivery = any ({past}) and {cell} in (select {cell} from {table} r where {rule} = any (r._faults))

-- name: keep_tombstones
insert into medallion.tombstones
select r._delivery, r._line, jsonb_build_object({cells}) from {table} r
where r._delivery = any ({deliveries}) and r._state = 'deleted'

-- name: drop_tombstones
delete from medallion.tombstones where delivery_id = any ({deliveries})

-- name: forget_deliveries
update medallion.deliveries d
set pruned = true, reading = default,
    loaded = case when exists (select from medallion.tombstones where delivery_id = d.id) then loaded end
where id = any ({deliveries});
delete from medallion.entries where delivery_id = any ({deliveries});
delete from medallion.spans where delivery_id = any ({deliveries});
delete from {table} where _delivery = any ({deliveries})

-- name: spare_files
select sha256, max(bytes) from medallion.deliveries where product = {product} group by sha256 having bool_and(pruned)

-- name: forget_runs
-- Kept: the last run of each kind and ending, those that a kept candidate's report tells of, those with a line that
-- Loki or OpenLineage has yet to get (for 30 days at most), and those with a rule's last verdict.
with kept as (
    (select distinct on (verb, status) id from medallion.runs where product = {product}
     order by verb, status, started_at desc)
    union select run_id from medallion.candidates where product = {product} and not pruned
    union select j.run_id from medallion.journal j
          join medallion.candidates c on j.details -> 'candidate' = to_jsonb(c.id) and not c.pruned
          where j.product = {product} and c.product = {product}
    union select j.run_id from medallion.journal j
          join medallion.cursors c on c.relation = 'journal' and c.unread @> j.id
          where j.product = {product} and j.at > now() - interval '30 days'
    union select e.run_id from medallion.dq_events e
          join medallion.cursors c on c.relation = 'dq_events' and c.unread @> e.id
          where e.pipeline = {product} and e."timestamp" > now() - interval '30 days'
    union select run_id from medallion.incidents where product = {product} and closed_at is null
    union (select distinct on (layer, dataset, rule) run_id from medallion.dq_events where pipeline = {product}
           order by layer, dataset, rule, id desc)
), gone as (
    delete from medallion.runs r
    where r.product = {product} and r.finished_at < {before} and r.status <> 'running'
      and not exists (select from kept where kept.id = r.id)
    returning id, status
), lines as (
    delete from medallion.journal where run_id in (select id from gone)
), events as (
    delete from medallion.dq_events where run_id in (select id from gone)
), counted as (
    insert into medallion.pruned_runs as p select {product}, status, count(*) from gone group by status
    on conflict (product, status) do update set runs = p.runs + excluded.runs
)
select count(*) from gone

-- name: forget_evidence
-- A version keeps its line in the history, and its accounts for later reports' trends. Of other candidates, the last
-- that found nothing new stays: it tells how fresh the served version is.
delete from medallion.moves m
where m.product = {product} and m.moved_at < {before}
  and m.id < (select max(id) from medallion.moves where product = {product})
  and m.id <= all (select position from medallion.subscriptions where product = {product});

delete from medallion.candidates c
where c.product = {product} and c.pruned and c.version is null and c.built_at < {before}
  and c.id is distinct from (select max(id) from medallion.candidates where product = {product} and status = 'unchanged')
  and not exists (select from medallion.decisions d
                  where d.product = {product} and d.verb = 'approve' and (d.details ->> 'candidate')::int = c.id);

with old as (
    update medallion.candidates c set evidence = evidence - 'verdicts', objections = default
    where c.product = {product} and c.pruned and c.decided_at < {before} and evidence ? 'verdicts'
      and not exists (select from medallion.pointers p where p.candidate_id = c.id)
    returning id
)
delete from medallion.dossiers where candidate_id in (select id from old)

-- name: tables
select schemaname::text, tablename::text from pg_tables where schemaname in ('medallion', {store})

-- These statements are DuckDB's. They give it as much of the ledger as the queries in silver.sql read.

-- name: ledger
create schema medallion;
create type medallion.state as text;
create type tid as bigint;
create sequence places;
create table medallion.datasets (product text, name text, id int);
create table medallion.deliveries (id int, source text, file text, partition text, turn int, loaded text);
create table medallion.tallies (delivery_id int, state text, records bigint);
-- What the ledger has set aside now, and what blocked partitions would have.
create table entries (delivery_id int, line int, state text, rules text[]);
create table offenders (delivery_id int, line int, state text, rules text[])

-- name: store
create schema if not exists {schema};
create table {table} (
    ctid bigint default nextval('places'), _delivery int, _line int, _verdict text, _state text, _listed boolean,
    _tags text[], _faults text[], _failed text[], {columns})

-- name: tally
delete from medallion.tallies where delivery_id = any ({ids});
insert into medallion.tallies select _delivery, _state, count(*) from {table} group by all

-- name: mark
update {table} r set _faults = list_append(coalesce(_faults, []), {rule}) where ctid in (
    select r.ctid from {table} r
    where r._verdict = 'accepted' and not coalesce({rule} = any (r._faults), false) and {which})

-- name: contested
-- The keys whose rows may be in another state than the gate gave them.
(select {key} from {table} r join medallion.deliveries d on d.id = r._delivery group by all
 having count(*) > 1 or bool_or(r._faults is not null or r._state <> r._verdict or d.loaded = 'past'))

-- name: decide
create or replace temp table moves as select * from ({decide}) where was <> now;
update {table} r set _state = m.now, _listed = r._listed or m.now in ('quarantined', 'held')
from moves m where r.ctid = m.place;
select count(*) from moves where was = 'accepted' and now = 'deleted'

-- name: aside
select _delivery as delivery_id, _line as line, _state as state, _failed as rules from {table}
where _verdict = 'quarantined' and _delivery = any ({ids})
union all
select _delivery, _line, _state, _rules from ({faulted}) where _state in ('quarantined', 'held')

-- name: outcome
create or replace temp table outcome as
select * replace (list_filter(rules, lambda rule: not list_contains({observing}::text[], rule)) as rules) from (
    select * from ({aside}) union all select * from offenders where delivery_id = any ({blocked}))

-- name: by_rule
select d.partition, o.state, o.rule, count(*) as records, min({{'file': d.file, 'line': o.line}}) as first
from (select *, unnest(rules) as rule from outcome) o join medallion.deliveries d on d.id = o.delivery_id
group by all order by all

-- name: moves
-- A record that leaves is counted under the rules that it failed, and one that enters under those that it would fail.
with moved as (
    select case when o.state is not null then 'newly ' || o.state
                when delivery_id = any ({blocked}) then 'sound, but blocked' else 'released' end as fate,
           coalesce(o.rules, e.rules) as rules
    from outcome o full join entries e using (delivery_id, line)
    where delivery_id = any ({known}) and o.state is distinct from e.state
)
select fate, null as rule, count(*) as records from moved group by all
union all
select fate, rule, count(*) from (select fate, unnest(rules) as rule from moved) group by all
order by fate, records desc, rule

-- name: accepted
select {cells}, d.partition as _partition, d.source as _source,
       coalesce(r._tags, []) || coalesce(r._faults, []) as _tags
from {table} r join medallion.deliveries d on d.id = r._delivery where r._state = 'accepted'

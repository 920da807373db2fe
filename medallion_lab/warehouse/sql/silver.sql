-- In these statements {{table}} is the dataset's store, and two temporary tables carry the columns
-- that keys and rules look at: {{touched}} for rows whose state must be decided again, and {{vacated}}
-- for rows that left or changed state.

-- name: begin
drop table if exists {touched}, {vacated};
create temp table {touched} on commit drop as select {traced} from {table} r limit 0;
create temp table {vacated} on commit drop as select {traced} from {table} r limit 0

-- name: tally
insert into medallion.tallies
select delivery, state, sum(records)
from jsonb_to_recordset({moves}) as m (delivery int, state medallion.state, records bigint) group by 1, 2
on conflict (delivery_id, state) do update set records = tallies.records + excluded.records

-- name: remove
with gone as (delete from {table} r where {which} returning r._delivery, r._state, {traced}),
noted as (insert into {vacated} select {traced} from gone r where {traces})
select _delivery, _state, count(*) from gone group by 1, 2

-- name: compact
-- A past snapshot's row says nothing that a later one does not, if that has the same row and neither has a rival.
with repeated as materialized (
    select r.ctid as place
    from {table} r join medallion.deliveries d on d.id = r._delivery
    join {table} n on {later_key} and n._verdict = r._verdict and row({later_cells}) is not distinct from row({cells})
    join medallion.deliveries nd on nd.id = n._delivery and nd.source = d.source
    where r._delivery = any ({past}) and r._verdict in ('accepted', 'deleted') and {dispensable}
      and (nd.loaded = 'live' or (nd.partition, nd.id) > (d.partition, d.id))
      and not exists (
          select from {table} o join medallion.deliveries od on od.id = o._delivery
          where {same_key} and {same_version} and o._verdict in ('accepted', 'deleted')
            and row({other_cells}) is distinct from row({cells})
            and (od.id in (d.id, nd.id) or (od.loaded = 'live' and nd.loaded = 'live' and od.partition = nd.partition
                                            and ({any_source} or od.source = d.source))))
), gone as (
    delete from {table} r where r.ctid = any (array(
        select place from repeated union all
        select r.ctid from {table} r where r._delivery = any ({past}) and r._verdict not in ('accepted', 'deleted')))
    returning r._delivery, r._state
)
select _delivery, _state, count(*) from gone group by 1, 2

-- name: said_before
-- `unique` asks since when a key has had a value, so a row's first appearance is kept.
exists (
    select from {table} o join medallion.deliveries od on od.id = o._delivery
    where {same_key} and o._verdict = r._verdict and row({other_cells}) is not distinct from row({cells})
      and od.source = d.source and od.loaded = 'past' and (od.partition, od.id) < (d.partition, d.id))

-- name: touch
insert into {touched} select {traced} from {table} r where {which}

-- name: touch_survivors
insert into {touched} select {traced} from {vacated} r where exists (select from {table} o where {same_key})

-- name: has_keys_between
select exists (select from {table} r where {key} {above} {low} and {key} {below} {high} and r._delivery <> all ({new}))

-- name: mark
with marked as (
    update {table} r set _faults = array_append(r._faults, {rule}::text)
    where r._verdict = 'accepted' and not coalesce({rule} = any (r._faults), false) and {which}
    returning r._delivery, {traced}
), noted as (insert into {touched} select {traced} from marked r)
select distinct _delivery from marked

-- name: unmark
with marked as (
    update {table} r set _faults = nullif(array_remove(r._faults, {rule}::text), array[]::text[])
    where r._faults is not null and {rule} = any (r._faults) and {which}
    returning r._delivery, {traced}
), noted as (insert into {touched} select {traced} from marked r)
select distinct _delivery from marked

-- name: has_parent
-- A deleted parent still counts, so that past facts stay.
exists (select from {parent} p where {parent_cell} = {cell} and p._state in ('accepted', 'deleted'))

-- name: orphans
drop table if exists pg_temp._orphans;
create temp table _orphans on commit drop as
select distinct {cell} as value from {suspects} s where {cell} is not null and not {has_parent};
analyze pg_temp._orphans;
select exists (select from pg_temp._orphans)

-- name: repeats_a_value
-- The row that has had a value since the earliest partition or snapshot keeps it, unless another has had it as long.
-- A loser's past snapshots lose the value with it.
r.ctid = any (array(
    with ranked as (
        select r.ctid as place, count(*) over (
            partition by {cell} order by coalesce(since.partition, d.partition), since.past) as claims
        from {table} r join medallion.deliveries d on d.id = r._delivery
        left join lateral (
            select od.partition, case when od.loaded = 'past' then od.id end as past
            from {table} o join medallion.deliveries od on od.id = o._delivery
            where {same_key} and o.{column} = r.{column} and o._verdict = 'accepted' order by 1, 2 limit 1
        ) since on true
        where r._state = 'accepted' and {cell} in (
            select {cell} from {table} r
            where r._state = 'accepted' and {cell} in (
                select {cell} from {table} r where {fresh}
                union all select {cell} from {touched} r
                union all select {cell} from {table} r where exists (select from {touched} t where {touched_key}))
            group by 1 having count(*) > 1)
    ), losers as (select array(select place from ranked where claims > 1) as places)
    select unnest(places) from losers
    union all
    select o.ctid from {table} r
    join {table} o on {same_key} and o.{column} = r.{column}
    join medallion.deliveries od on od.id = o._delivery and od.loaded = 'past'
    where r.ctid = any ((select places from losers)::tid[])
))

-- name: decide_by_key
with peers as (
    select r.ctid as place, r._delivery, r._line, r._verdict, r._state as was, r._faults, {keys},
           {space} as space, d.source, d.partition, d.turn, d.loaded = 'past' as past, {version} as version,
           case when r._verdict in ('accepted', 'deleted') then row({cells})::text collate "C" end as content
    from {table} r join medallion.deliveries d on d.id = r._delivery
    where exists (select from {touched} t where {touched_key})
), screened as (
    select *, bool_or(not past) over (partition by {key_names}, source) as mentioned,
           case when content is null then _verdict
                when min(content) over rivals <> max(content) over rivals or _faults && {isolating} then 'quarantined'
                when _faults && {holding} then 'held'
           end as aside
    from peers
    window rivals as (partition by {key_names}, space, partition, turn, version, case when past then _delivery end)
), ranked as (
    -- Whatever is live outranks a past snapshot. Then the highest version wins, then the latest partition.
    select *, count(*) filter (where aside is null) over (
        partition by {key_names}, space
        order by past, case when past then partition end desc, case when past then _delivery end desc,
                 version desc nulls last, partition desc, turn desc, _delivery, _line
        rows between unbounded preceding and 1 preceding) > 0 as outranked
    from screened
)
select place, was, case when outranked and coalesce(aside = 'held', true) then 'superseded'
                        when aside is not null then aside
                        when past and not mentioned then 'deleted'
                        else _verdict
                   end::medallion.state as now
from ranked

-- name: decide_by_row
select r.ctid as place, r._state as was,
       case when r._faults && {isolating} then 'quarantined' when r._faults && {holding} then 'held' else r._verdict
       end::medallion.state as now
from {table} r where r._listed or r._faults is not null

-- name: apply
with decided as materialized (select * from ({decide}) d where was <> now),
moved as (
    update {table} r set _state = d.now, _listed = r._listed or d.now in ('quarantined', 'held')
    from decided d where r.ctid = d.place
    returning r._delivery, d.was as _was, d.now as _now, {traced}
), noted as (insert into {vacated} select {traced} from moved r where {traces} and _was in ('accepted', 'deleted'))
select _delivery, _was, _now, count(*) from moved group by 1, 2, 3

-- name: faulted
-- A sound record that is quarantined with no fault of its own has a rival for its key.
select r._delivery, r._line, r._state, {cells},
       case when r._state = 'quarantined' and not coalesce(r._faults && {isolating}, false)
            then array[{conflict}::text] else r._faults end as _rules
from {table} r
where (r._listed or r._faults is not null) and r._delivery = any ({deliveries})
  and r._verdict in ('accepted', 'deleted') and r._state <> 'superseded'

-- name: fault_sample
select to_json(s.*) from (
    select d.file as _file, f._line {cells} from ({faulted}) f join medallion.deliveries d on d.id = f._delivery
    where {rule} = any (f._rules) order by f._delivery, f._line limit {size}
) s

-- name: stale
-- Rows that stay only because their key's newest record is set aside.
select count(distinct r.ctid)
from {table} o
join medallion.deliveries od on od.id = o._delivery and od.loaded = 'live'
join {table} r on {same_key} and r._state = 'accepted'
join medallion.deliveries d on d.id = r._delivery and ({any_source} or d.source = od.source)
where o._listed and o._state in ('quarantined', 'held')
  and (d.loaded = 'past' or coalesce(({newer_version}, od.partition) > ({version}, d.partition), od.partition > d.partition))

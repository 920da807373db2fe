-- Its bytes have left Bronze. The row stays, so that a file still in the inbox is not taken for a new one.
alter table medallion.deliveries add pruned boolean not null default false;

-- All that is left of a pruned snapshot: the keys that it was the last to have, which children may still name.
create table medallion.tombstones (
    delivery_id int references medallion.deliveries,
    line int,
    cells jsonb not null,
    primary key (delivery_id, line)
);

-- Null where a cell does not fit the type that its column has now.
create function medallion.try_row(shape anyelement, cells jsonb) returns anyelement language plpgsql stable as $$
begin
    return jsonb_populate_record(shape, cells);
exception when data_exception then
    return null;
end $$;

-- So that the count of runs never falls.
create table medallion.pruned_runs (
    product text,
    status text,
    runs bigint not null,
    primary key (product, status)
);

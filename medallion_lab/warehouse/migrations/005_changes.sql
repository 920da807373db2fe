-- What has changed in Silver since the last candidate was built, so that the next can reuse the rest of it.
create table medallion.changes (
    store text not null,
    delivery_id int not null,
    kind text not null check (kind in ('row', 'came', 'went')),  -- the last two stand for any of a delivery's rows
    cells jsonb
);
create index on medallion.changes (store);

-- The slices of a Gold table in which a delivery has rows, or has had.
create table medallion.spans (
    product text,
    name text,
    delivery_id int references medallion.deliveries on delete cascade,
    slices text[] not null,
    primary key (product, name, delivery_id)
);

-- An update changes a row's state or tags, never its cells: so the old row tells all.
create function medallion.note_changes() returns trigger language plpgsql as $$
begin
    if exists (select from old_rows offset 20000) then
        insert into medallion.changes select distinct tg_table_name, _delivery, 'went' from old_rows;
    else
        insert into medallion.changes
        select tg_table_name, _delivery, 'row', to_jsonb(r) from old_rows r where _verdict = 'accepted';
    end if;
    return null;
end
$$;

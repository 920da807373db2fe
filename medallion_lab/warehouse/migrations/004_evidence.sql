-- Every outline that a product has had, so that a report or a late event tells of the product as it was.
create table medallion.outlines (
    product text,
    since timestamptz default clock_timestamp(),
    outline jsonb not null,
    primary key (product, since)
);
insert into medallion.outlines select name, '-infinity', outline from medallion.products;

create function medallion.keep_outline() returns trigger language plpgsql as $$
begin
    insert into medallion.outlines (product, outline) values (new.name, new.outline);
    return null;
end $$;
create trigger keep_outline after insert or update of outline on medallion.products
for each row execute function medallion.keep_outline();

-- Silver as a candidate found it. `medallion.partitions` knows only the present.
create table medallion.dossiers (
    candidate_id int primary key references medallion.candidates on delete cascade,
    rules jsonb not null,    -- each rule's verdicts, summed over the partitions
    accounts jsonb not null  -- of each dataset's latest partitions
);

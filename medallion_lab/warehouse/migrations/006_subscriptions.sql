-- Every move of a pointer. A product's moves are made under its lock, so their ids are in the order of their commits.
create table medallion.moves (
    id int generated always as identity primary key,
    product text not null,
    candidate_id int not null references medallion.candidates,
    previous_id int references medallion.candidates,
    is_rollback boolean not null,
    moved_at timestamptz not null default clock_timestamp()
);
create index on medallion.moves (product, id);

create table medallion.subscriptions (
    product text,
    name text,
    position int not null,  -- the last move that it was given
    failures int not null default 0,  -- since then
    error text,
    retry_at timestamptz,
    primary key (product, name)
);

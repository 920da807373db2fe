-- What each consumer of an append-only table has yet to take: every id above some point, and the gaps below it.
create table medallion.cursors (
    consumer text,
    relation text,
    unread int8multirange not null default '{[1,)}',
    primary key (consumer, relation)
);

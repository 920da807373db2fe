-- Requests for a decision whose makers have not been told how they ended.
create table medallion.requests (
    product text,
    request text,  -- a hash of the verb and all its options
    run_id text not null,
    primary key (product, request)
);

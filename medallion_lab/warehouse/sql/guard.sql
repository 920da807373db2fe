-- name: vet
-- The body of a DO block. The server parses the query and runs none of it.
declare
    query text := {query};
    probe refcursor;
    culprit text;
begin
    begin
        set local transaction_read_only = on;  -- Planning may call a function.
        open probe for execute query;
        raise sqlstate 'MLEND';  -- Each block ends so, which undoes it.
    exception
        when sqlstate 'MLEND' then null;
        when invalid_cursor_definition then
            raise insufficient_privilege using message = 'it is read-only, and must be one SELECT';
    end;
    begin
        -- The server keeps such a body as a tree, in which each name is resolved. So it does for a view.
        execute format(E'create function pg_temp._vetted() returns void begin atomic %s\n; end', query);
        with recursive trees (tree) as (
            select prosqlbody::text collate "C" from pg_proc where oid = 'pg_temp._vetted()'::regprocedure
            union
            select r.ev_action::text
            from trees, regexp_matches(tree, ':relid (\d+)', 'g') as relation
            join pg_rewrite r on r.ev_class = relation[1]::oid
            join pg_class c on c.oid = r.ev_class
            where c.relkind = 'v' and c.relnamespace <> 'pg_catalog'::regnamespace
        )
        select min(p.proname) into culprit
        from trees, regexp_matches(tree, ':(?:op)?(?:funcid|aggfnoid|winfnoid) (\d+)', 'g') as called
        left join pg_aggregate a on a.aggfnoid = called[1]::oid
        join pg_proc p on p.oid in (called[1]::oid, a.aggtransfn, a.aggfinalfn)
        where p.provolatile = 'v' and not (p.pronamespace = 'pg_catalog'::regnamespace and p.proname ~ {harmless});
        raise sqlstate 'MLEND';
    exception
        when sqlstate 'MLEND' then null;
    end;
    if culprit is not null then
        raise insufficient_privilege using
            message = format('it is read-only, and the function %s is volatile: it may write', culprit),
            hint = 'If it is your own and only reads, declare it STABLE.';
    end if;
end

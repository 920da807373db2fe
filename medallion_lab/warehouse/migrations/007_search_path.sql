-- A role's own name comes first in the default search path, so its users' tables and views would land in the ledger.
do $$
begin
    if current_user = 'medallion' and current_setting('search_path') = '"$user", public' then
        execute format('alter role medallion in database %I set search_path = public, medallion', current_database());
    end if;
end
$$;

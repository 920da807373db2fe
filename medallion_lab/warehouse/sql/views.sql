-- name: columns
select attname::text, format_type(atttypid, atttypmod) from pg_attribute
where attrelid = to_regclass({relation}) and attnum > 0 and not attisdropped order by attnum

-- name: definition
select definition from medallion.views where (schema, name) = ({schema}, {name})

-- name: remember
insert into medallion.views values ({schema}, {name}, {definition})
on conflict (schema, name) do update set definition = excluded.definition

-- name: consumers
-- A materialized view comes without a definition: it cannot be replaced in place.
select format('%I.%I', n.nspname, c.relname) as name,
       case when c.relkind = 'v' then pg_get_viewdef(c.oid) end as definition,
       coalesce('with (' || array_to_string(c.reloptions, ', ') || ')', '') as options,
       array_remove(array_agg(a.attname::text), null) as reads
from pg_depend d
join pg_rewrite r on d.classid = 'pg_rewrite'::regclass and r.oid = d.objid
join pg_class c on c.oid = r.ev_class
join pg_namespace n on n.oid = c.relnamespace
left join pg_attribute a on (a.attrelid, a.attnum) = (d.refobjid, d.refobjsubid)
where d.refobjid = to_regclass({view}) and c.oid <> d.refobjid
group by c.oid, n.nspname
order by name

-- name: consumers_fingerprint
select md5(string_agg(d.objid || ':' || d.refobjsubid, ',' order by d.objid, d.refobjsubid))
from pg_depend d join pg_class c on c.oid = d.refobjid and d.refclassid = 'pg_class'::regclass
where c.relnamespace = to_regnamespace({schema})

-- name: grants
select g.column_name, a.privilege_type as privilege, r.rolname as grantee, a.is_grantable as grantable
from (
    select null::text as column_name, relacl as acl from pg_class where oid = to_regclass({view})
    union all
    select attname, attacl from pg_attribute where attrelid = to_regclass({view})
) g
cross join aclexplode(g.acl) a
left join pg_roles r on r.oid = a.grantee

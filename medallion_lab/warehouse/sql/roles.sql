-- name: monitor
alter role {role} login password {secret};
alter role {role} set default_transaction_read_only = on;
alter role {role} set statement_timeout = '30s';
-- A provisioned dashboard cannot read the environment, but it can read this.
alter role {role} in database {database} set medallion.ui_url = {ui_url};

grant connect on database {database} to {role};
grant usage on schema medallion to {role};
revoke all on all tables in schema medallion from {role};

grant select on medallion.status, medallion.accounts, medallion.release_tables, medallion.release_objections to {role};
-- Columns are named, so that a new one is hidden until it is added here.
grant select (name, outline) on medallion.products to {role};
grant select (product, name, active, block_above) on medallion.datasets to {role};
grant select (product, layer, dataset, name, active, kind, severity, gravity, action, owner, expected)
    on medallion.rules to {role};
grant select (id, run_id, pipeline, dataset, partition, layer, rule, severity, expected, observed, failed_rows,
              total_rows, "timestamp", action, owner, status)
    on medallion.dq_events to {role};
grant select (id, product, layer, dataset, rule, severity, action, owner, expected, observed, partitions, failed_rows,
              next_step, run_id, opened_at, cleared_at, closed_at, resolution)
    on medallion.incidents to {role};
grant select (product, version, status, is_current, candidate_id, run_id, built_at, decided_at, decided_by, reason,
              contract_version)
    on medallion.releases to {role};
-- A fix's values are in a run's parameters, in a refused run's error, and in a decision's details.
grant select (id, product, verb, moves_data, contract, code_version, backend, started_at, finished_at, status,
              failure_class, partitions)
    on medallion.runs to {role};
grant select (id, product, verb, dataset, partition, undoes, decided_by, reason, decided_at, run_id)
    on medallion.decisions to {role}

-- name: reader
-- Whether the role is there, whether we may make it, and the published views that it cannot read yet.
select r.oid is not null as present,
       (select rolsuper or rolcreaterole from pg_roles where rolname = current_user) as may_create,
       coalesce(has_schema_privilege(r.oid, n.oid, 'usage'), false) as enters,
       array(select c.relname::text from medallion.views v
             join pg_class c on c.relnamespace = n.oid and c.relname = v.name
             where v.schema = {schema} and has_table_privilege(r.oid, c.oid, 'select') is not true) as unread
from pg_namespace n left join pg_roles r on r.rolname = {name}
where n.nspname = {schema}

-- name: login
create role {login} login password {secret} in role {role}

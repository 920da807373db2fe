-- name: product
insert into medallion.products values ({name}, {registration}, {contract}, {outline})
on conflict (name) do update
set registration = excluded.registration, contract = excluded.contract, outline = excluded.outline;

insert into medallion.pointers (product) values ({name}) on conflict do nothing;

update medallion.datasets set active = false where product = {name};
insert into medallion.datasets (product, name, block_above)
select {name}, * from jsonb_to_recordset({datasets}) as d (name text, block_above numeric)
on conflict (product, name) do update set active = true, block_above = excluded.block_above;

-- A rule that is gone stays, inactive, for the quarantine entries that name it.
update medallion.rules set active = false where product = {name};
insert into medallion.rules (product, layer, dataset, name, kind, severity, gravity, action, owner, expected)
select {name}, layer, dataset, name, kind, severity, gravity, action, owner, expected
from jsonb_populate_recordset(null::medallion.rules, {rules})
on conflict (product, layer, dataset, name) do update
set (active, kind, severity, gravity, action, owner, expected) =
    (true, excluded.kind, excluded.severity, excluded.gravity, excluded.action, excluded.owner, excluded.expected)

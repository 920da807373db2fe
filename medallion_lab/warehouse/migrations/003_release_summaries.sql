-- A release's evidence without its samples of records, for those who may see no record.

create view medallion.release_tables as
select c.product, c.id as candidate_id, c.version, t.key as name, (t.value ->> 'rows')::bigint as rows,
       jsonb_array_length(t.value -> 'added') as added,
       jsonb_array_length(t.value -> 'restated') as restated,
       jsonb_array_length(t.value -> 'removed') as removed
from medallion.candidates c cross join jsonb_each(c.tables) t
where c.status <> 'unchanged';

create view medallion.release_objections as
select c.product, c.id as candidate_id, o.*
from medallion.candidates c
cross join jsonb_to_recordset(c.objections)
    as o (layer text, dataset text, partition text, rule text, severity text, owner text, expected text, observed text);

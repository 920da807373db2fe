create schema if not exists medallion;

create table medallion.migrations (
    version int primary key,
    applied_at timestamptz not null default now()
);

create type medallion.state as enum
    ('accepted', 'superseded', 'deleted', 'quarantined', 'held', 'discarded', 'blocked');

-- The product as last registered, so that whatever reads the ledger needs no product file.

create table medallion.products (
    name text primary key,
    registration text not null,  -- a hash of the whole product file
    contract text not null,      -- a hash of all that decides the data
    outline jsonb not null       -- owners, lineage and exposures
);

create table medallion.datasets (
    product text not null references medallion.products,
    name text not null,
    id int generated always as identity,
    active boolean not null default true,
    block_above numeric not null,
    terms text,  -- a hash of the contract that its store was last shaped for
    revision bigint not null default 0,  -- grows with each change to its Silver
    primary key (product, name)
);

create table medallion.rules (
    product text not null references medallion.products,
    layer text not null,
    dataset text not null,
    name text not null,
    active boolean not null default true,
    kind text not null,
    severity text not null,
    gravity int not null,  -- orders the severities
    action text not null,
    owner text not null,
    expected text not null,
    primary key (product, layer, dataset, name)
);

-- The views that we own, so that none is replaced without need.
create table medallion.views (
    schema text,
    name text,
    definition text not null,
    primary key (schema, name)
);

-- What happened.

create table medallion.runs (
    id text primary key,
    product text not null,
    verb text not null,
    moves_data boolean not null
        generated always as (verb not in ('fix', 'discard', 'undo', 'rollback', 'notify', 'prune')) stored,
    parameters jsonb not null,
    contract text not null,
    code_version text not null,
    backend int not null default pg_backend_pid(),
    started_at timestamptz not null default clock_timestamp(),
    finished_at timestamptz,
    status text not null default 'running' check (status in ('running', 'success', 'failure', 'crashed', 'refused')),
    failure_class text,
    error text,
    partitions text[] not null default '{}'  -- the run's window
);
create index on medallion.runs (product, started_at);
create index on medallion.runs (product) where status = 'running';

-- Whether the connection that began a run is still there. A later one may have been given its number.
create function medallion.is_alive(backend int, started_at timestamptz) returns boolean language sql stable
return exists (
    select from pg_stat_activity a where a.pid = backend and coalesce(a.backend_start <= started_at, true)
);

create table medallion.journal (
    id bigint generated always as identity primary key,
    product text not null,
    run_id text not null,
    at timestamptz not null default clock_timestamp(),
    level text not null,
    kind text not null,
    dataset text,
    partition text,
    message text not null,
    details jsonb not null
);
create index on medallion.journal (run_id);

create table medallion.dq_events (
    id bigint generated always as identity primary key,
    run_id text not null,
    pipeline text not null,
    dataset text not null,
    partition text,
    layer text not null,
    rule text not null,
    severity text not null,
    expected text not null,
    observed text not null,
    failed_rows bigint not null,
    total_rows bigint not null,
    "timestamp" timestamptz not null default clock_timestamp(),
    action text not null,
    owner text not null,
    status text not null check (status in ('passed', 'failed', 'error', 'skipped')),
    sample jsonb not null
);
create index on medallion.dq_events (pipeline, layer, dataset, rule, id);
create index on medallion.dq_events (run_id);

create table medallion.decisions (
    id int generated always as identity primary key,
    product text not null,
    verb text not null,
    dataset text,
    partition text,
    details jsonb not null,
    undoes int unique references medallion.decisions,
    on_sound boolean not null default false,  -- it patches a record that the gate had not quarantined
    decided_by text not null,
    reason text not null,
    decided_at timestamptz not null default clock_timestamp(),
    run_id text not null
);
create index on medallion.decisions (product, dataset);

create table medallion.incidents (
    id int generated always as identity primary key,
    product text not null,
    layer text not null,
    dataset text not null,
    rule text not null,
    severity text not null,
    action text not null,
    owner text not null,
    expected text not null,
    observed text not null,
    partitions text[] not null,
    failed_rows bigint not null,
    next_step text not null,
    run_id text not null,
    opened_at timestamptz not null default clock_timestamp(),
    cleared_at timestamptz,  -- the rule no longer fails, but consumers do not have the data yet
    closed_at timestamptz,
    resolution text
);
create unique index on medallion.incidents (product, layer, dataset, rule) where closed_at is null;

-- Bronze.

create table medallion.sources (
    product text,
    dataset text,
    name text,
    attempted_at timestamptz not null,
    fresh_at timestamptz,  -- the time of its newest file, or of its last extract
    cursor jsonb,          -- where its next extract starts
    pending jsonb,         -- the partition of each new file that an unfinished intake has seen
    retries bigint not null default 0,
    failure_class text,  -- of the last attempt, with its error, if it failed for good
    error text,
    primary key (product, dataset, name)
);

create table medallion.deliveries (
    id int generated always as identity primary key,
    product text not null,
    dataset text not null,
    source text not null,
    file text not null,
    partition text collate "C" not null,
    sha256 text not null,
    bytes bigint not null,
    signature text,  -- while the file still has it, the file need not be read again
    source_time timestamptz not null,
    ingested_at timestamptz not null default clock_timestamp(),
    run_id text not null,
    is_copy boolean not null,
    turn int not null default 0,  -- among a partition's extracts by cursor, a later one wins a tie
    withdrawn_by int references medallion.decisions,
    admitted boolean not null default false,  -- it has passed the gate at some time
    loaded text check (loaded in ('live', 'past')),  -- how its rows are in Silver now
    stamp text,  -- the terms on which a past snapshot was loaded
    reading jsonb not null default '{}',  -- its spellings, and the contract that they were settled under
    measures jsonb not null default '{}'  -- of the snapshot that it completed, by the SQL of each `change` rule
);
create index on medallion.deliveries (product, dataset);

-- Silver and the quarantine. Each dataset's rows are in <product>_store.silver_<id>.

create table medallion.partitions (
    product text,
    dataset text,
    partition text collate "C",
    status text not null check (status in ('loaded', 'blocked', 'waiting')),
    deliveries int[] not null,
    stamp text not null,        -- the deliveries and the contract that were judged
    context text not null,      -- the history that they were compared with
    decision int not null,      -- the last decision that was applied
    verdicts jsonb not null,    -- by rule
    blocks jsonb not null,      -- the verdicts that keep it out of Silver
    measures jsonb not null,    -- by `change` rule
    counts jsonb not null,      -- by state, while it is kept out
    run_id text not null,
    judged_at timestamptz not null default clock_timestamp(),
    primary key (product, dataset, partition)
);

create table medallion.tallies (
    delivery_id int references medallion.deliveries on delete cascade,
    state medallion.state,
    records bigint not null,
    primary key (delivery_id, state)
);

-- No foreign key: a million entries may arrive at once.
create table medallion.entries (
    delivery_id int,
    line int,
    state medallion.state not null,
    rules text[] not null,
    reason text,
    payload jsonb not null,
    guess jsonb,  -- a malformed record's cells, by position
    run_id text not null,
    contract text not null,
    code_version text not null,
    set_aside_at timestamptz not null default now(),
    updated_at timestamptz not null default now(),
    primary key (delivery_id, line)
);
create index on medallion.entries (delivery_id) where state in ('quarantined', 'held');

create table medallion.patches (
    decision_id int not null references medallion.decisions,
    delivery_id int not null references medallion.deliveries,
    line int not null,
    before jsonb not null,
    after jsonb,  -- none for a discard
    primary key (decision_id, delivery_id, line)
);
create index on medallion.patches (delivery_id, decision_id);

-- Gold and releases. Each shape's parts are in <product>_store.gold_<id>.

create table medallion.shapes (
    id int generated always as identity primary key,
    product text not null,
    name text not null,
    columns jsonb not null  -- [[name, type], …]
);

create table medallion.parts (
    id bigint generated always as identity primary key,
    shape_id int not null references medallion.shapes,
    slice text not null,
    digest numeric not null,
    rows bigint not null
);
create index on medallion.parts (shape_id, digest);

create table medallion.candidates (
    id int generated always as identity primary key,
    product text not null,
    run_id text not null,
    silver text not null,  -- the revisions that it was built from
    contract text not null,
    base_id int,           -- what was served meanwhile
    tables jsonb not null default '{}',
    evidence jsonb not null default '{}',
    built_at timestamptz not null default clock_timestamp(),
    status text not null default 'candidate'
        check (status in ('candidate', 'published', 'rejected', 'waiting', 'unchanged', 'stale')),
    objections jsonb not null default '[]',
    situation text,        -- all else that certification saw
    version int,
    decided_at timestamptz,
    decided_by text,
    reason text,
    pruned boolean not null default false,
    unique (product, version)
);
create index on medallion.candidates (product, id);

create table medallion.manifests (
    candidate_id int references medallion.candidates,
    shape_id int not null,
    part_id bigint references medallion.parts,
    approved text[] not null default '{}',  -- the `change` rules that this slice passed only by a decision
    primary key (candidate_id, shape_id, part_id)
);
create index on medallion.manifests (part_id);

create table medallion.pointers (
    product text primary key references medallion.products,
    candidate_id int references medallion.candidates,
    pinned boolean not null default false,
    moved_at timestamptz
);

-- What users read.

create view medallion.accounts as
select p.product, p.dataset, p.partition,
       coalesce(sum(c.records), 0)::bigint as received,
       coalesce(sum(c.records) filter (where c.state = 'accepted'), 0)::bigint as accepted,
       coalesce(sum(c.records) filter (where c.state = 'superseded'), 0)::bigint as superseded,
       coalesce(sum(c.records) filter (where c.state = 'deleted'), 0)::bigint as deleted,
       coalesce(sum(c.records) filter (where c.state = 'quarantined'), 0)::bigint as quarantined,
       coalesce(sum(c.records) filter (where c.state = 'held'), 0)::bigint as held,
       coalesce(sum(c.records) filter (where c.state = 'discarded'), 0)::bigint as discarded,
       coalesce(sum(c.records) filter (where c.state = 'blocked'), 0)::bigint as blocked,
       p.status
from medallion.partitions p
join medallion.datasets d on (d.product, d.name) = (p.product, p.dataset) and d.active
left join lateral (
    select t.state::text, t.records from medallion.tallies t
    where p.status = 'loaded' and t.delivery_id = any (p.deliveries)
    union all
    select key, value::bigint from jsonb_each_text(p.counts)
) c on true
group by p.product, p.dataset, p.partition;

create view medallion.quarantine as
select d.product, d.dataset, d.partition, e.state::text as state, e.rules, e.reason, e.payload,
       d.source, d.file, e.line, e.delivery_id, e.run_id,
       coalesce(worst.severity, 'info') as severity, coalesce(worst.owner, p.outline ->> 'owner') as owner,
       d.source_time, d.ingested_at, e.set_aside_at, e.updated_at, e.contract as contract_version, e.code_version
from medallion.entries e
join medallion.deliveries d on d.id = e.delivery_id
join medallion.products p on p.name = d.product
left join lateral (
    select r.severity, r.owner from medallion.rules r
    where (r.product, r.layer, r.dataset) = (d.product, 'silver', d.dataset) and r.name = any (e.rules)
    order by r.gravity desc, r.name limit 1
) worst on true;

create view medallion.releases as
select c.product, c.version, c.status, p.candidate_id is not distinct from c.id as is_current,
       c.id as candidate_id, c.run_id, c.built_at, c.decided_at, c.decided_by, c.reason,
       c.evidence || jsonb_build_object('tables', c.tables, 'objections', c.objections) as evidence,
       c.contract as contract_version
from medallion.candidates c
join medallion.pointers p using (product)
where c.status <> 'unchanged';

-- The three statuses, never merged.
create view medallion.status as
select p.name as product,
       case when r.status = 'running' and not medallion.is_alive(r.backend, r.started_at) then 'crashed'
            when r.status = 'success' and i.source_stopped then 'failure'
            else coalesce(r.status, 'never run') end as technical,
       coalesce(i.worst, 'ok') as quality,
       case when s.pinned then 'pinned'
            when i.blocking or c.status = 'rejected' then 'blocked'
            when exists (select from medallion.partitions where product = p.name and status = 'waiting') then 'pending'
            when c.status in ('candidate', 'stale') then 'pending'
            when s.candidate_id is null then 'nothing published'
            else 'published' end as publication,
       served.version, served.decided_at as published_at, r.id as run_id, r.started_at as run_started_at, r.error
from medallion.products p
join medallion.pointers s on s.product = p.name
left join medallion.candidates served on served.id = s.candidate_id
left join lateral (select status from medallion.candidates where product = p.name order by id desc limit 1) c on true
left join lateral (
    select * from medallion.runs where product = p.name and moves_data and status <> 'refused'
    order by started_at desc limit 1
) r on true
cross join lateral (
    select (array['info', 'warning', 'error', 'critical'])[
               max(array_position(array['info', 'warning', 'error', 'critical'], severity))
               filter (where layer in ('silver', 'gold'))] as worst,
           bool_or(action = 'block' and cleared_at is null) as blocking,
           bool_or(rule = 'source_available' and cleared_at is null) as source_stopped
    from medallion.incidents where product = p.name and closed_at is null
) i;

"""What must be true once a command has been left to finish."""

import hashlib
from collections import Counter

import pyarrow.parquet

from medallion_lab_tests.chaos import readers
from medallion_lab_tests.chaos.processes import Process

LITTER = {
    "a run is still marked as running": "select id from medallion.runs where status = 'running'",
    "a Dagster run is unfinished": "select 1 from medallion_dagster.runs where status not in ('SUCCESS', 'FAILURE')",
    "a candidate is undecided": "select id from medallion.candidates where status = 'candidate'",
    "a staging table is left": """select schemaname, tablename from pg_tables
        where schemaname like 'shop%' and tablename !~ '^(silver|gold)_[0-9]+'""",
}


def check_all(world, *, settled=True):
    check_data(world, settled=settled)
    check_files(world)
    check_litter(world)
    check_incidents(world)


def check_data(world, *, settled=True):
    expected = world.expected
    decisions = world.sql("select verb from medallion.decisions order by id")
    assert [verb for (verb,) in decisions] == expected.decisions, "a decision is lost or doubled"
    assert world.value("select count(*) from medallion.deliveries") == expected.deliveries, (
        "a delivery is lost or doubled"
    )
    versions = world.sql("select version from medallion.releases where version is not null order by 1")
    assert versions == [(n + 1,) for n in range(len(expected.versions))], "a version is lost or doubled"
    assert world.version == expected.served, "another version is served"
    assert dict(world.sql(*readers.IN_ONE_STATEMENT)) == expected.versions[expected.served - 1], "Gold differs"
    if settled:
        silver = world.sql("select order_id, day, customer_id, amount from shop_silver.orders")
        assert sorted(silver) == expected.silver, "Silver differs"
        assert Counter(world.accounts()) == expected.accounts, "the accounts differ"


def check_files(world):
    bronze = {path.name: path.read_bytes() for path in (world.settings.home / "bronze" / "shop").iterdir()}
    assert all(hashlib.sha256(content).hexdigest() == name for name, content in bronze.items()), "Bronze is damaged"
    kept = world.sql("select sha256 from medallion.deliveries where not pruned")
    assert {name for (name,) in kept} == set(bronze), "Bronze lacks a file, or has one too many"
    lake = world.folder / "lake"
    exported = {path.name: _exported(path) for path in lake.iterdir()}
    versions = {f"v{number}": version for number, version in enumerate(world.expected.versions, 1)}
    assert exported == {**versions, "current": versions[f"v{world.expected.served}"]}, "the export differs"


def check_litter(world):
    # Python tries the folder with a file of up to four bytes.
    left = [path for path in world.scratch.iterdir() if "medallion" in path.name or path.stat().st_size > 4]
    assert not left, "a scratch file is left"
    for complaint, query in LITTER.items():
        assert not world.sql(query), complaint


def check_incidents(world):
    rules = {rule for (rule,) in world.sql("select rule from medallion.incidents where closed_at is null")}
    assert "run_succeeds" not in rules, "the incident of a failed run is still open"
    assert ("block_above" in rules) == bool(world.expected.blocked), "a block and its incident disagree"


def check_consumer(world):
    assert world.value("select has_table_privilege('pg_monitor', 'shop_published.daily', 'select')"), "a grant is lost"
    assert world.sql(readers.OWN_VIEW)


def check_by_verify(world):
    process = Process(world, ["verify"])
    assert process.wait() == 0, process.said
    assert "not compared" not in process.said


def _exported(folder):
    tables = (pyarrow.parquet.read_table(folder / f"{name}.parquet").to_pydict() for name in ("daily", "by_customer"))
    return {
        str(key): value
        for t in tables
        for key, value in zip(t.get("day") or t["customer_id"], t["revenue"], strict=True)
    }

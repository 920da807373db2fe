"""Time the exporter's scrape against three years of synthetic history:  python benchmarks/scrape.py"""

import time
from statistics import median

from harness import MEDALLION, open_bench
from prometheus_client import generate_latest

from medallion_lab.observe.exporter import Exporter
from medallion_lab.observe.metrics import Options
from medallion_lab.settings import Settings
from medallion_lab.warehouse.db import connect

SCRAPES = 20
# Before the lab's own days: each day has two deliveries, 24 runs, a release, an incident and 500 mended records.
HISTORY = """
create temp table days as
select n, now() - make_interval(days => n) as at, (date '2026-01-01' - n)::text as partition
from generate_series(1095, 1, -1) n;

insert into medallion.runs (id, product, verb, parameters, contract, code_version, started_at, finished_at, status)
select n || '.' || h, 'sales', 'run', '{{}}', '', '', at + make_interval(hours => h), at + make_interval(hours => h),
       'success'
from days, generate_series(0, 23) h;

insert into medallion.dq_events (run_id, pipeline, dataset, partition, layer, rule, severity, expected, observed,
                                 failed_rows, total_rows, "timestamp", action, owner, status, sample)
select n || '.' || h, product, dataset, partition, layer, name, severity, expected, '', 0, 100000, at, action, owner,
       'passed', '[]'
from days, generate_series(0, 23) h, medallion.rules;

insert into medallion.deliveries (product, dataset, source, file, partition, sha256, bytes, source_time, ingested_at,
                                  run_id, is_copy, admitted, loaded)
select 'sales', 'orders', source, source || partition, partition, '', 1, at, at, 'old', false, true, 'live'
from days, unnest(array['erp', 'web']) source;

insert into medallion.tallies select id, 'accepted', 50000 from medallion.deliveries where run_id = 'old';

insert into medallion.partitions
select product, dataset, partition, 'loaded', array_agg(id), '', '', 0, '{{}}', '[]', '{{}}', '{{}}', 'old'
from medallion.deliveries where run_id = 'old' group by 1, 2, 3;

insert into medallion.entries (delivery_id, line, state, rules, payload, run_id, contract, code_version)
select id, line, 'accepted', '{{postal_code_format}}', '{{}}', 'old', '', ''
from medallion.deliveries, generate_series(1, 250) line where run_id = 'old';

insert into medallion.candidates (id, product, run_id, silver, contract, evidence, built_at, status, version)
overriding system value
select -n, 'sales', 'old', '', '', c.evidence, at, 'published', -n from days, medallion.candidates c where c.id = 1;

insert into medallion.incidents (product, layer, dataset, rule, severity, action, owner, expected, observed, partitions,
                                 failed_rows, next_step, run_id, opened_at, closed_at)
select 'sales', 'silver', 'orders', 'postal_code_format', 'error', 'isolate', '', '', '', array[partition], 500, '',
       'old', at, at + interval '1 hour'
from days;

analyze
"""


def main() -> None:
    with open_bench() as bench:
        bench.start_afresh(bench.scratch)
        bench.time([*MEDALLION, "scenario", "1", "8"], bench.scratch)
        with connect(bench.url) as db:
            db.execute(HISTORY)
            for table in ("runs", "dq_events", "deliveries", "entries", "candidates", "incidents"):
                print(f"{db.value(f'select count(*) from medallion.{table}'):>10,} {table}")
        seconds = []
        with Exporter(("127.0.0.1", 0), Settings(bench.scratch, bench.url), Options("")) as exporter:
            for _ in range(SCRAPES):
                started = time.perf_counter()
                scrape = exporter.scrape()
                generate_latest(scrape)
                seconds.append(time.perf_counter() - started)
        print(f"{len(scrape.samples)} series: median {median(seconds):.3f} s, slowest {max(seconds):.3f} s")


if __name__ == "__main__":
    main()

"""What Medallion Lab's costs do as the input, the history and the width grow."""

import os
import sys
import time
from statistics import median

import duckdb
import yaml
from harness import MEDALLION, Bench, Cost, typical
from orders import new_product, write_day

from medallion_lab.stack.ports import free_port
from medallion_lab.warehouse.db import connect

RUN = [*MEDALLION, "run"]
LONGEST_WAIT = 300


def second_day(bench: Bench, rows: int, runs: int) -> dict[str, Cost]:
    costs = []
    for _ in range(runs):
        folder = bench.loaded([rows])
        write_day(folder, 1, rows)
        bench.settle()
        costs.append(bench.time(RUN, folder))
    return {"second day": typical(costs)}


def memory(bench: Bench, rows: int, wide_rows: int) -> dict[str, Cost]:
    folder = new_product(bench.folder())
    write_day(folder, 0, rows)
    bench.start_afresh(folder)
    long = bench.time(RUN, folder)

    folder = new_product(bench.folder())
    file, product = write_day(folder, 0, wide_rows), yaml.safe_load((folder / "product.yaml").read_text())
    columns = product["datasets"]["orders"]["columns"]
    kinds = [("text", "sku"), ("integer", "quantity"), ("decimal(12,2)", "amount"), ("timestamp", "ordered_at")]
    added = {f"extra_{number}": kinds[number % 4] for number in range(200 - len(columns))}
    columns |= {name: {"type": type_} for name, (type_, _) in added.items()}
    (folder / "product.yaml").write_text(yaml.safe_dump(product, sort_keys=False))
    copies = ", ".join(f"{source} as {name}" for name, (_, source) in added.items())
    narrow = file.rename(folder / "narrow.csv")
    duckdb.sql(f"select *, {copies} from read_csv($file, all_varchar = true)", params={"file": str(narrow)}).write_csv(
        str(file)
    )
    bench.start_afresh(folder)
    return {"long": long, "wide": bench.time(RUN, folder)}


def history(bench: Bench, rows: int, days: int, runs: int) -> dict[str, Cost]:
    """The day that first turns incremental has one-off work, so the median is of days that follow each other."""
    costs = {}
    for before in (3, days):
        folder, found = bench.loaded([rows] * before, bad=5), []
        for day in range(before, before + runs):
            write_day(folder, day, rows, bad=5)
            bench.settle()
            found.append(bench.time(RUN, folder))
        costs[f"after {before}"] = typical(found)
    return costs


def replay(bench: Bench, sizes: tuple[int, int], runs: int) -> dict[str, Cost]:
    costs = {}
    for rows in sizes:
        folder, found = bench.loaded([rows]), []
        for number in range(runs):
            choice = ["--where", "postal_code = '7500'", "--set", f"postal_code={75001 + number}", "--reason", "typo"]
            bench.time([*MEDALLION, "fix", "orders", *choice], folder)
            bench.settle()
            found.append(bench.time([*MEDALLION, "replay"], folder))
        costs[f"of {rows}"] = typical(found)
    return costs


def backfill(bench: Bench, rows: int, files: int, runs: int) -> dict[str, Cost]:
    many, one = new_product(bench.folder()), new_product(bench.folder(keep=True))
    days = [write_day(many, day, rows // files, bad=8) for day in range(files)]
    with (one / "inbox" / "orders" / days[0].name).open("w") as whole:
        for day in days:
            text = day.read_text()
            whole.write(text if day == days[0] else text.partition("\n")[2])
    costs: dict[str, list[Cost]] = {"many files": [], "one file": []}
    results = []
    for _ in range(runs):
        for name, folder in zip(costs, (many, one), strict=True):
            bench.start_afresh(folder)
            costs[name].append(bench.time(RUN, folder))
            results.append(bench.published())
    if any(result != results[0] for result in results):
        sys.exit("a backfill published other numbers than one file")
    return {name: typical(found) for name, found in costs.items()}


def reading(bench: Bench, rows: int, days: int, runs: int) -> dict[str, Cost]:
    """A consumer's queries on a Gold table with a row for each order."""
    sql = "select ordered_at::date as day, order_id, country, amount from orders"
    bench.loaded([rows // days] * days, gold={"lines": {"sql": sql, "slice": "day"}})
    queries = {
        "totals": "select country, sum(amount) from {} group by 1 order by 1",
        "one day": "select count(*), sum(amount) from {} where day = '2026-01-02'",
    }
    costs = {}
    with connect(bench.url) as db:
        db.execute("create table public.plain as table bench_published.lines")
        db.execute("vacuum analyze")
        for name, query in queries.items():
            results = []
            for kind, table in (("view", "bench_published.lines"), ("table", "public.plain")):
                times = []
                for _ in range(runs):
                    started = time.perf_counter()
                    results.append(db.rows(query.format(table)))
                    times.append(time.perf_counter() - started)
                costs[f"{name}, {kind}"] = Cost(median(times), 0)
            if results[0] != results[-1]:
                sys.exit("the view gave other numbers than the table")
    return costs


def commands(bench: Bench, rows: int, runs: int) -> dict[str, Cost]:
    folder, signed = bench.loaded([rows]), ["--reason", "timing"]
    looks = {"yardstick": [sys.executable, "-c", "import duckdb, psycopg2"]}
    for words in (
        ["--help"],
        ["status"],
        ["history"],
        ["quarantine"],
        ["sql", "select 1"],
        ["impact", "orders"],
        ["report"],
    ):
        looks[words[0]] = [*MEDALLION, *words]
    costs = {name: typical([bench.time(command, folder) for _ in range(runs)]) for name, command in looks.items()}
    for words in (
        ["check"],
        ["run"],
        ["fix", "orders", "--where", "status = 'paid'", "--set", "postal_code=75001", *signed],
        ["replay"],
        ["discard", "orders", "--where", "status <> 'paid'", *signed],
        ["rollback", *signed],
        ["resume", *signed],
        ["reprocess"],
        ["verify"],
        ["rebuild"],
        ["prune", "--days", "0", "--versions", "1"],
    ):
        costs[words[0]] = bench.time([*MEDALLION, *words], folder)
    return costs


def sensor(bench: Bench, sizes: tuple[int, ...]) -> dict[str, Cost]:
    """From a file's last byte to its release, with no command; and the share of the two jobs, as Dagster has it."""
    folder, costs = bench.loaded([20_000]), {}
    jobs = """
        select end_time - start_time as seconds from medallion_dagster.runs
        where pipeline_name = {job} and status = 'SUCCESS' order by id desc limit 1"""
    os.environ["MEDALLION_UI_PORT"] = str(free_port())
    costs["up"] = Cost(bench.time([*MEDALLION, "up"], folder).seconds, 0)
    try:
        with connect(bench.url) as db:
            for day, rows in enumerate(sizes, 1):
                write_day(folder, day, rows)
                started = time.perf_counter()
                while db.value("select version from medallion.status") == day:
                    if time.perf_counter() - started > LONGEST_WAIT:
                        sys.exit("the sensors published nothing")
                    time.sleep(0.1)
                costs[f"{rows} published"] = Cost(time.perf_counter() - started, 0)
                time.sleep(2)
                costs |= {
                    f"{rows} {job}": Cost(db.value(jobs, job=f"bench_{job}"), 0) for job in ("pipeline", "certify")
                }
    finally:
        costs["down"] = Cost(bench.time([*MEDALLION, "down"], folder).seconds, 0)
    return costs

"""Whole processes, timed against one private PostgreSQL."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import yaml
from orders import BAD_POSTAL_CODES, new_product, write_day

from medallion_lab.settings import Settings
from medallion_lab.stack import postgres
from medallion_lab.warehouse.db import connect

MEDALLION = [str(Path(sys.executable).with_name("medallion"))]
# In a small process of its own, since a child's peak memory starts at its parent's.
STOPWATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=sys.stderr)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def typical(costs: Sequence[Cost]) -> Cost:
    return Cost(median(cost.seconds for cost in costs), median(cost.megabytes for cost in costs))


@dataclass(frozen=True)
class Bench:
    scratch: Path
    server: str

    @property
    def url(self) -> str:
        return f"{self.server.rpartition('/')[0]}/bench"

    def folder(self, *, keep: bool = False) -> Path:
        """A new folder. Unless `keep`, earlier ones are removed: each holds gigabytes."""
        for earlier in () if keep else self.scratch.glob("product-*"):
            shutil.rmtree(earlier)
        return Path(tempfile.mkdtemp(prefix="product-", dir=self.scratch))

    def loaded(self, days: Sequence[int], bad: int = BAD_POSTAL_CODES, **keys: object) -> Path:
        """A product that has published a day of each size. `keys` replace those of its product file."""
        folder = new_product(self.folder())
        product = yaml.safe_load((folder / "product.yaml").read_text()) | keys
        (folder / "product.yaml").write_text(yaml.safe_dump(product, sort_keys=False))
        for day, rows in enumerate(days):
            write_day(folder, day, rows, bad)
        self.start_afresh(folder)
        self.time([*MEDALLION, "run"], folder)
        return folder

    def settle(self) -> None:
        """Do what the server does by itself between two nights, so that it is not timed as the next run's."""
        with connect(self.url) as db:
            db.execute("vacuum analyze")
            db.execute("checkpoint")

    def start_afresh(self, folder: Path) -> None:
        """An empty database, and no trace of an earlier run in the folder."""
        with connect(self.server) as db:
            for statement in ("drop database if exists bench with (force)", "create database bench", "checkpoint"):
                db.execute(statement)
        for name in (".medallion", "bronze"):
            shutil.rmtree(folder / name, ignore_errors=True)
        os.sync()

    def time(self, command: Sequence[str], folder: Path) -> Cost:
        """Wall time, and the peak memory of the process; PostgreSQL's own is not counted for anyone."""
        environment = {**os.environ, "MEDALLION_DATABASE_URL": self.url, "MEDALLION_HOME": str(folder / ".medallion")}
        timed = [sys.executable, "-S", "-c", STOPWATCH, *command]
        done = subprocess.run(timed, cwd=folder, env=environment, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")
        seconds, peak = map(float, done.stdout.split())
        return Cost(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))

    def race(self, contenders: Mapping[str, tuple[Sequence[str], Path]], runs: int) -> dict[str, Cost]:
        """Commands take turns, each in its folder and on an empty database, and must publish the same rows."""
        costs: dict[str, list[Cost]] = {name: [] for name in contenders}
        results = []
        for _ in range(runs):
            for name, (command, folder) in contenders.items():
                self.start_afresh(folder)
                costs[name].append(self.time(command, folder))
                results.append(self.published())
                if not results[0] or results[-1] != results[0]:
                    sys.exit(f"{name} published other numbers than {next(iter(contenders))}")
        return {name: typical(found) for name, found in costs.items()}

    def published(self) -> list[tuple[object, ...]]:
        with connect(self.url) as db:
            return [tuple(row) for row in db.rows("select * from bench_published.daily_revenue order by 1, 2")]


@contextmanager
def open_bench() -> Iterator[Bench]:
    with tempfile.TemporaryDirectory(prefix="medallion-bench-") as scratch:
        settings = Settings(Path(scratch, "server"))
        try:
            yield Bench(Path(scratch), postgres.database_url(settings))
        finally:
            postgres.stop(settings.home)

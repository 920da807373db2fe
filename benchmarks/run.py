"""Run the benchmarks, or those named, and print their figures:  run.py [--runs N] [NAME...]"""

import argparse
from collections.abc import Callable

import scaling
from compare import compare
from formats import formats
from harness import Bench, Cost, open_bench

ALL_PEERS = ("dataframely", "dbt", "pandas")
BENCHMARKS: dict[str, Callable[[Bench, int], dict[str, Cost]]] = {
    "100k": lambda bench, runs: compare(bench, 100_000, runs, ALL_PEERS),
    "1m": lambda bench, runs: compare(bench, 1_000_000, runs, ALL_PEERS),
    "5m": lambda bench, runs: compare(bench, 5_000_000, runs, ALL_PEERS),
    "second-day": lambda bench, runs: scaling.second_day(bench, 5_000_000, runs),
    "memory": lambda bench, _: scaling.memory(bench, 10_000_000, 200_000),
    "history": lambda bench, runs: scaling.history(bench, 20_000, 365, max(runs, 3)),
    "replay": lambda bench, runs: scaling.replay(bench, (100_000, 5_000_000), runs),
    "backfill": lambda bench, runs: scaling.backfill(bench, 5_000_000, 100, runs),
    "reading": lambda bench, _: scaling.reading(bench, 1_000_000, 10, 7),
    "formats": lambda bench, runs: formats(bench, 1_000_000, runs),
    "sensor": lambda bench, _: scaling.sensor(bench, (100_000, 1_000_000)),
    "commands-100k": lambda bench, runs: scaling.commands(bench, 100_000, runs),
    "commands-1m": lambda bench, runs: scaling.commands(bench, 1_000_000, runs),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    arguments = parser.parse_args()
    for name in set(arguments.names) - BENCHMARKS.keys():
        parser.error(f"there is no benchmark {name}")
    with open_bench() as bench:
        for name in arguments.names or BENCHMARKS:
            print(f"\n{name}")
            costs = BENCHMARKS[name](bench, arguments.runs)
            first = next(iter(costs.values()))
            for label, cost in costs.items():
                ratio = cost.seconds / first.seconds
                print(f"  {label:<18}{cost.seconds:9.3f} s{cost.megabytes:7.0f} MB{ratio:8.2f}x the first", flush=True)

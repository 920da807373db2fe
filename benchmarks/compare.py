"""One day of orders from file to published, beside the peers: compare.py [ROWS] [RUNS] [PEER...]"""

import sys
from collections.abc import Sequence
from pathlib import Path

from harness import MEDALLION, Bench, Cost, open_bench, typical
from orders import new_product, write_day

PEERS = Path(__file__).with_name("peers").absolute()


def compare(bench: Bench, rows: int, runs: int, peers: Sequence[str]) -> dict[str, Cost]:
    folder = new_product(bench.scratch / f"day-of-{rows}")
    write_day(folder, 0, rows)
    commands = {"medallion": [*MEDALLION, "run"]}
    commands |= {peer: [sys.executable, str(PEERS / f"with_{peer}.py"), str(folder), bench.url] for peer in peers}
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    results = []
    for _ in range(runs):
        for name, command in commands.items():
            bench.start_afresh(folder)
            costs[name].append(bench.time(command, folder))
            results.append(bench.published())
            if not results[0] or results[-1] != results[0]:
                sys.exit(f"{name} published other numbers than medallion")
    return {name: typical(found) for name, found in costs.items()}


if __name__ == "__main__":
    rows, runs = (int(argument) for argument in [*sys.argv[1:3], *["1000000", "3"][len(sys.argv) - 1 :]])
    with open_bench() as bench:
        measured = compare(bench, rows, runs, sys.argv[3:] or ["pandas"])
    for name, cost in measured.items():
        ratio = cost.seconds / measured["medallion"].seconds
        print(f"{name:<12}{cost.seconds:8.2f} s{cost.megabytes:8.0f} MB{ratio:8.2f}x")

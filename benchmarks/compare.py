"""One day of orders from file to published, beside the peers."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from harness import MEDALLION, Bench, Cost, typical
from orders import new_product, write_day

PEERS = Path(__file__).with_name("peers").absolute()
# dbt and Dagster cannot share an environment.
PEERS_PYTHON = os.environ.get("PEERS_PYTHON", sys.executable)


def compare(bench: Bench, rows: int, runs: int, peers: Sequence[str]) -> dict[str, Cost]:
    """The contenders take turns, each on an empty database, and must publish the same rows."""
    folder = new_product(bench.folder())
    write_day(folder, 0, rows)
    commands = {"medallion": [*MEDALLION, "run"]}
    for peer in peers:
        python = sys.executable if peer == "pandas" else PEERS_PYTHON
        commands[peer] = [python, str(PEERS / f"with_{peer}.py"), str(folder), bench.url]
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

"""One day of orders from file to published, beside the peers."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from harness import MEDALLION, Bench, Cost
from orders import new_product, write_day

PEERS = Path(__file__).with_name("peers").absolute()
# dbt and Dagster cannot share an environment.
PEERS_PYTHON = os.environ.get("PEERS_PYTHON", sys.executable)


def compare(bench: Bench, rows: int, runs: int, peers: Sequence[str]) -> dict[str, Cost]:
    folder = new_product(bench.folder())
    write_day(folder, 0, rows)
    commands = {"medallion": [*MEDALLION, "run"]}
    for peer in peers:
        python = sys.executable if peer == "pandas" else PEERS_PYTHON
        commands[peer] = [python, str(PEERS / f"with_{peer}.py"), str(folder), bench.url]
    return bench.race({name: (command, folder) for name, command in commands.items()}, runs)

"""A real stack on free ports, which is always taken down."""

import os
import time
from contextlib import contextmanager

from medallion_lab.stack import control, health, ports, processes
from medallion_lab.stack.services import PORTS, UI_PORT
from medallion_lab_tests.commands import medallion

PATIENCE_SECONDS = 120


def eventually(look):
    """Give the first true value that `look` returns."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)
    return found


class Stack:
    """Serves the product in `folder`, or the lab if there is none. Without a URL, it has a private PostgreSQL."""

    def __init__(self, folder, database_url=None):
        self.folder, self.home = folder, folder / ".medallion"
        self.ports = {setting: ports.free_port() for setting in PORTS}
        self.url = f"http://{ports.LOOPBACK}:{self.ports[UI_PORT]}"
        self.environment = {
            **os.environ,
            **{setting.variable: str(port) for setting, port in self.ports.items()},
            "MEDALLION_HOME": str(self.home),
            "MEDALLION_DATABASE_URL": database_url or "",
        }
        self.said = ""

    def command(self, *arguments, **variables):
        """Give the exit code; the output is in `said`."""
        code, self.said = medallion(arguments, self.folder, self.environment | variables)
        return code

    def ask(self, query, **variables):
        """Query the UI's GraphQL API."""
        return health.ask_dagster(self.ports[UI_PORT], query, **variables)

    def service(self, name):
        return processes.Family(self.home / control.FOLDER, name)

    def processes(self):
        return [member for family in processes.recorded(self.home / control.FOLDER) for member in family.members()]


@contextmanager
def stack_in(folder, database_url=None):
    """A stack that is not up yet."""
    stack = Stack(folder, database_url)
    try:
        yield stack
    finally:
        control.take_down(stack.home)


@contextmanager
def running(folder, database_url=None):
    with stack_in(folder, database_url) as stack:
        assert stack.command("up") == 0, stack.said
        yield stack

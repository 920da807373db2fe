"""TCP ports on the loopback interface."""

import os
import socket
from typing import NamedTuple

from medallion_lab.errors import UsageError

LOOPBACK = "127.0.0.1"


class Setting(NamedTuple):
    """A port that a variable may choose."""

    variable: str
    default: int
    internal: bool = False
    """Nobody types it, so `up` takes any free one."""
    movable: bool = False
    """If its default is taken, `up` takes any free one."""

    def chosen(self) -> int | None:
        text = os.environ.get(self.variable, "").strip()
        if text and not (text.isdecimal() and 0 < int(text) < 2**16):
            raise UsageError(f"{self.variable} must be a port number from 1 to 65535, not '{text}'.")
        return int(text) if text else None

    def fixed(self) -> int:
        """Services that are started apart can agree only on this one."""
        return self.chosen() or self.default


def free_port(preferred: int = 0) -> int:
    """The preferred port if nothing listens there, else any free one."""
    with socket.socket() as probe:
        # As servers do, so that connections lingering from the last run do not make the port look taken.
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((LOOPBACK, preferred))
        except OSError:
            probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(5)
        return probe.connect_ex((LOOPBACK, port)) == 0

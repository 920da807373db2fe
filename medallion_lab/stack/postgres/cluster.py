"""The private server's files, and what they tell of its state."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from medallion_lab.errors import MedallionError
from medallion_lab.stack import locks, ports

USER = "medallion"
DATABASE = "medallion"
# Crash recovery, or the last checkpoint, may have gigabytes of a bulk load to get through.
PATIENCE_SECONDS = 300


class Postmaster(NamedTuple):
    pid: int
    port: int


@dataclass(frozen=True)
class Cluster:
    folder: Path

    @classmethod
    def under(cls, home: Path) -> Self:
        return cls(home / "postgres")

    @property
    def data(self) -> Path:
        return self.folder / "data"

    @property
    def pid_file(self) -> Path:
        return self.data / "postmaster.pid"

    @property
    def password_file(self) -> Path:
        return self.folder / "password"

    @property
    def port_file(self) -> Path:
        return self.folder / "port"

    @property
    def log(self) -> Path:
        return self.folder / "server.log"

    @property
    def control_lock(self) -> Path:
        """Held by the one command that is starting or stopping the server."""
        return self.folder / "control.lock"

    @property
    def data_lock(self) -> Path:
        """Held by every process that works on the data.

        postmaster.pid cannot tell that: after a reboot it names a stranger, and in a copied home the original's server.
        """
        return self.folder / "data.lock"

    def url(self, port: int) -> str:
        return f"postgresql://{USER}:{self.password_file.read_text().strip()}@{ports.LOOPBACK}:{port}/{DATABASE}"

    def major_version(self) -> int | None:
        """The PostgreSQL version that wrote the data, if there is any."""
        return int((self.data / "PG_VERSION").read_text()) if self.data.exists() else None

    def in_use(self) -> bool:
        return locks.is_held(self.data_lock)

    def postmaster(self) -> Postmaster | None:
        """The server, if it is taking connections."""
        if not self.in_use():
            return None
        try:
            pid, _data, _started, port, _socket, _host, _memory, status = self.pid_file.read_bytes().splitlines()[:8]
        except (FileNotFoundError, ValueError):  # The server writes the file line by line as it starts.
            return None
        if status.strip() == b"ready" and ports.is_listening(int(port)):
            return Postmaster(int(pid), int(port))
        return None

    def settle(self) -> Postmaster | None:
        """Wait out whatever an interrupted command left half done, until the server is either up or gone."""
        self.wait_until(lambda: not self.in_use() or self.postmaster() is not None)
        return self.postmaster()

    def wait_until(self, done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not done():
            if time.monotonic() > deadline:
                raise MedallionError(
                    f"The private PostgreSQL is still starting or stopping after {PATIENCE_SECONDS} seconds.\n"
                    f"Look:  {self.log}"
                )
            time.sleep(0.02)

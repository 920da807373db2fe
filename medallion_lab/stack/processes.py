"""A service's processes: the one that was started, and all that it started in turn."""

import json
import os
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

MARK = "MEDALLION_STACK"
GRACE_SECONDS = 5


@dataclass(frozen=True)
class Family:
    """They share a session, which outlives its leader. Each also has a mark in its environment.

    The session's number alone would not do: after a reboot it names a stranger, and in a copied home the original.
    """

    folder: Path
    name: str

    @property
    def log(self) -> Path:
        return self.folder / f"{self.name}.log"

    @property
    def record_file(self) -> Path:
        return self.folder / f"{self.name}.pid"

    def record(self) -> dict[str, Any]:
        """What was noted when it was last started."""
        try:
            return dict(json.loads(self.record_file.read_text()))
        except (FileNotFoundError, ValueError):
            return {}

    def start(self, command: Sequence[str], environment: Mapping[str, str], **notes: object) -> None:
        deadline = time.monotonic() + GRACE_SECONDS
        with suppress(FileNotFoundError):
            self.log.replace(self.log.with_suffix(".log.1"))
        with open(self.log, "ab", opener=_private) as log, open(self.record_file, "w", opener=_private) as record:
            leader = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env={**environment, MARK: self._mark()},
                start_new_session=True,
            )
            json.dump({"pid": leader.pid, "started": time.time(), **notes}, record)
        # Popen returns a moment before the new program's environment, and so its mark, can be read.
        while leader.poll() is None and not self.is_running() and time.monotonic() < deadline:
            time.sleep(0.01)

    def is_running(self) -> bool:
        leader = self.record().get("pid")
        return leader is not None and self._member(leader, leader) is not None

    def members(self) -> list[psutil.Process]:
        leader = self.record().get("pid")
        return [member for pid in psutil.pids() if (member := self._member(pid, leader))] if leader else []

    def _member(self, pid: int, leader: int) -> psutil.Process | None:
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if os.getsid(pid) == leader and process.environ().get(MARK) == self._mark():
                return process
        return None

    def _mark(self) -> str:
        """Unlike the folder's path, it stays the same when the home is moved."""
        status = self.folder.stat()
        return f"{status.st_dev}:{status.st_ino}"


def recorded(folder: Path) -> list[Family]:
    return [Family(folder, file.stem) for file in sorted(folder.glob("*.pid"))]


def stop(families: Iterable[Family]) -> bool:
    """Ask, then insist. Returns whether anything was running."""
    families = list(families)
    asked: set[psutil.Process] = set()
    deadline = time.monotonic() + GRACE_SECONDS
    while members := [member for family in families for member in family.members()]:
        for member in members:
            with suppress(psutil.NoSuchProcess):
                if time.monotonic() > deadline:
                    member.kill()
                elif member not in asked:
                    member.terminate()
        asked.update(members)
        time.sleep(0.1)
    # A process that is ending has lost its environment before it has closed its sockets.
    while time.monotonic() < deadline + GRACE_SECONDS and any(map(_is_ending, asked)):
        time.sleep(0.02)
    for family in families:
        family.record_file.unlink(missing_ok=True)
    return bool(asked)


def _is_ending(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    return False


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)

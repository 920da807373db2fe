"""Temporary files and folders. Each is locked while in use, so what a killed process left can be removed."""

import fcntl
import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

PREFIX = "medallion-scratch-"


class _File(io.BufferedRandom):
    def close(self) -> None:
        """The name goes first, while the lock still keeps a sweep away."""
        if not self.closed:
            Path(self.name).unlink(missing_ok=True)
        super().close()

    def __del__(self) -> None:
        with suppress(OSError):
            self.close()


def scratch_file() -> IO[bytes]:
    """It has a `name`, and goes when it is closed or nothing refers to it."""
    while True:
        descriptor, path = tempfile.mkstemp(prefix=PREFIX)
        raw = io.FileIO(descriptor, "r+")
        raw.name = path
        if _claim(descriptor, path):
            return _File(raw)
        raw.close()


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """By default it is in the system's temporary folder."""
    if parent:
        parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    sweep(parent)
    with ExitStack() as stack:
        while True:
            folder = tempfile.mkdtemp(prefix=PREFIX, dir=parent)
            with suppress(FileNotFoundError):
                if _claim(stack.enter_context(_opened(Path(folder))), folder):
                    break
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield Path(folder)


def sweep(parent: Path | None = None) -> None:
    """Remove what nobody holds. Other users' files are theirs to remove."""
    for path in (parent or Path(tempfile.gettempdir())).glob(f"{PREFIX}*"):
        with suppress(OSError), _opened(path) as descriptor:
            if os.fstat(descriptor).st_uid == os.geteuid():
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                (shutil.rmtree if path.is_dir() else os.unlink)(path)


def _claim(descriptor: int, path: str) -> bool:
    """False if a sweep came between the making and the locking."""
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    return Path(path).exists()


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        yield descriptor
    finally:
        os.close(descriptor)

"""Local copies of what object storage holds. None outlives its run, or the next one if that was killed."""

import fcntl
import os
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


class Copy:
    """The file is removed once nothing refers to this."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / uuid.uuid4().hex
        weakref.finalize(self, self.path.unlink, missing_ok=True)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    for other in parent.iterdir():
        with suppress(BlockingIOError, FileNotFoundError):
            # An empty one may be so new that its run has not locked it yet.
            if any(other.iterdir()):
                with _locked(other):
                    shutil.rmtree(other)
    folder = Path(tempfile.mkdtemp(dir=parent))
    with _locked(folder):
        try:
            (folder / ".in-use").touch()
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system lets go when the holder dies."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)

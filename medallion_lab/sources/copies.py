"""Local copies of what object storage holds. None outlives its run, or the next one if that was killed."""

import uuid
import weakref
from pathlib import Path


class Copy:
    """The file is removed once nothing refers to this."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / uuid.uuid4().hex
        weakref.finalize(self, self.path.unlink, missing_ok=True)

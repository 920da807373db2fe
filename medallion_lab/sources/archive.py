"""Bronze: every delivery byte for byte, named by its hash and never changed."""

import hashlib
import os
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from medallion_lab.errors import MedallionError
from medallion_lab.sources.failures import SourceError


@dataclass(frozen=True)
class Archived:
    sha256: str
    size: int


class Archive:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def store(self, chunks: Iterable[bytes]) -> Archived:
        """Once this returns, the bytes are on disk. `chunks` reports its own troubles as `SourceError`."""
        digest, draft = hashlib.sha256(), self.folder / f".draft-{uuid.uuid4().hex}"
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with draft.open("wb") as file:
                for chunk in chunks:
                    digest.update(chunk)
                    file.write(chunk)
                file.flush()
                os.fsync(file.fileno())
                size = file.tell()
            draft.chmod(0o400)
            draft.replace(self.folder / digest.hexdigest())
            self._sync_folder()
        except OSError as error:
            raise SourceError("capacity", f"cannot write to Bronze in {self.folder}: {error.strerror}") from error
        finally:
            if draft.exists():
                draft.unlink()
        return Archived(digest.hexdigest(), size)

    def path(self, sha256: str, file: str) -> Path:
        path = self.folder / sha256
        if not path.is_file():
            raise MedallionError(
                f"Bronze has lost {file}: there is no {path}.\n"
                "Restore it from a backup, or set MEDALLION_HOME to the folder that this database was used with."
            )
        return path

    def sweep(self) -> None:
        """Remove what a killed intake left half-written. Only the holder of the intake's lock may."""
        for draft in self.folder.glob(".draft-*"):
            draft.unlink()

    def _sync_folder(self) -> None:
        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

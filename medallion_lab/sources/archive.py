"""Bronze: every delivery byte for byte, named by its hash and never changed."""

import hashlib
import os
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeVar

from medallion_lab.errors import MedallionError
from medallion_lab.sources.failures import SourceError

Reader = TypeVar("Reader")


@dataclass(frozen=True)
class Archived:
    sha256: str
    size: int


def write_hashed(chunks: Iterable[bytes], file: IO[bytes]) -> Archived:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
        file.write(chunk)
    file.flush()
    return Archived(digest.hexdigest(), file.tell())


class Archive:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def store(self, chunks: Iterable[bytes]) -> Archived:
        """Once this returns, the bytes are on disk. `chunks` reports its own troubles as `SourceError`."""
        draft = self.folder / f".draft-{uuid.uuid4().hex}"
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with draft.open("wb") as file:
                archived = write_hashed(chunks, file)
                os.fsync(file.fileno())
            draft.chmod(0o400)
            draft.replace(self.folder / archived.sha256)
            self._sync_folder()
        except OSError as error:
            raise SourceError("capacity", f"cannot write to Bronze in {self.folder}: {error.strerror}") from error
        finally:
            if draft.exists():
                draft.unlink()
        return archived

    def read(self, sha256: str, file: str, reader: Callable[[Path], Reader]) -> Reader:
        """Keep what `reader` makes for as long as it, or an iterator of its own, needs the path."""
        path = self.folder / sha256
        if not path.is_file():
            raise MedallionError(
                f"Bronze has lost {file}: there is no {path}.\n"
                "Restore it from a backup, or set MEDALLION_HOME or MEDALLION_BRONZE_URL "
                "to what this database was used with."
            )
        return reader(path)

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

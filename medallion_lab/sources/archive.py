"""Bronze: every delivery byte for byte, named by its hash and never changed."""

import hashlib
import os
import uuid
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeVar

from medallion_lab.errors import MedallionError
from medallion_lab.sources.failures import SourceError

Reader = TypeVar("Reader")
SOUND: set[tuple[Path, int]] = set()
"""The files that this process has hashed, and when each had last changed."""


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


def check_hash(path: Path, sha256: str, file: str, place: str) -> None:
    with path.open("rb") as content:
        if hashlib.file_digest(content, "sha256").hexdigest() != sha256:
            raise MedallionError(
                f"Bronze's copy of {file} is damaged, and was not read: {place} does not have the hash in its name.\n"
                "Restore it from a backup."
            )


def _identity(path: Path) -> tuple[Path, int]:
    return path, path.stat().st_ctime_ns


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
            SOUND.add(_identity(self.folder / archived.sha256))
        except OSError as error:
            raise SourceError("capacity", f"cannot write to Bronze in {self.folder}: {error.strerror}") from error
        finally:
            if draft.exists():
                draft.unlink()
        return archived

    def read(self, sha256: str, file: str, reader: Callable[[Path], Reader]) -> Reader:
        """Keep what `reader` makes for as long as it, or an iterator of its own, needs the path."""
        self.check(sha256, file)
        return reader(self.folder / sha256)

    def check(self, sha256: str, file: str) -> None:
        """Raises `MedallionError` unless the bytes are those that arrived."""
        path = self.folder / sha256
        if not path.is_file():
            raise MedallionError(
                f"Bronze has lost {file}: there is no {path}.\n"
                "Restore it from a backup, or set MEDALLION_HOME or MEDALLION_BRONZE_URL "
                "to what this database was used with."
            )
        if (identity := _identity(path)) not in SOUND:
            check_hash(path, sha256, file, str(path))
            SOUND.add(identity)

    def remove(self, hashes: Collection[str]) -> set[str]:
        """Give those that were still there."""
        present = {path.name for path in self.folder.glob("*")}.intersection(hashes)
        for sha256 in present:
            (self.folder / sha256).unlink()
        return present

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

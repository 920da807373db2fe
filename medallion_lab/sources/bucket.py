"""Bronze in S3-compatible storage, laid out as it is in a home."""

import os
import re
import weakref
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

from medallion_lab.errors import MedallionError, UsageError
from medallion_lab.scratch import scratch_folder
from medallion_lab.sources import filesystems
from medallion_lab.sources.archive import Archive, Archived, Reader, check_hash, write_hashed
from medallion_lab.sources.copies import Copy
from medallion_lab.sources.failures import SourceError
from medallion_lab.sources.secrets import Secrets

ADDRESS = re.compile(r"s3://[\w.-]+(/[\w.=-]+)*/?", re.ASCII)
LOGIN = {
    "endpoint_url": "AWS_ENDPOINT_URL",
    "key": "AWS_ACCESS_KEY_ID",
    "secret": "AWS_SECRET_ACCESS_KEY",
    "token": "AWS_SESSION_TOKEN",
}


def checked_address(url: str) -> str:
    """The messages do not quote it, since a wrong one may hold a password."""
    if not ADDRESS.fullmatch(url):
        raise UsageError(
            "MEDALLION_BRONZE_URL is not of the form s3://bucket/prefix. "
            "The server goes in AWS_ENDPOINT_URL, and the login in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )
    # Without a login, the client would search the network for one.
    if not (all(os.environ.get(LOGIN[part]) for part in ("key", "secret")) or os.environ.get("AWS_PROFILE")):
        raise UsageError("MEDALLION_BRONZE_URL needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE.")
    return url.rstrip("/")


class BucketArchive(Archive):
    """`folder` has what this home archived before the bucket was named. `resources` end with the run."""

    def __init__(self, url: str, folder: Path, scratch: Path, resources: ExitStack) -> None:
        super().__init__(folder)
        self.url = f"{checked_address(url)}/{folder.name}"
        self._scratch, self._resources, self._secrets = scratch, resources, Secrets()
        self._copies = weakref.WeakValueDictionary[str, Copy]()

    def store(self, chunks: Iterable[bytes]) -> Archived:
        """An object appears whole or not at all, so there is no draft in the bucket."""
        try:
            copy = Copy(self._copies_folder)
            with copy.path.open("wb") as file:
                archived = write_hashed(chunks, file)
        except OSError as error:
            raise SourceError("capacity", f"cannot keep a copy in {self._scratch}: {error.strerror}") from error
        try:
            self._fs.put_file(str(copy.path), f"{self.url}/{archived.sha256}")
        except Exception as error:  # The client has exceptions of its own.
            passing = filesystems.failure_class(error) == "transient" and not filesystems.is_absence(error)
            words = f"cannot write to Bronze in {self.url}: {self._in_words(error)}"
            raise SourceError("transient" if passing else "capacity", words) from None
        return archived

    def read(self, sha256: str, file: str, reader: Callable[[Path], Reader]) -> Reader:
        """The local copy lasts as long as the reader does."""
        copy = self._copies[sha256] = self._copies.get(sha256) or self._fetch(sha256, file)
        opened = reader(copy.path)
        weakref.finalize(opened, lambda _: None, copy)
        return opened

    def check(self, sha256: str, file: str) -> None:
        self._fetch(sha256, file)

    def remove(self, hashes: Collection[str]) -> set[str]:
        try:
            present = {name.rpartition("/")[2] for name in self._fs.find(self.url)}.intersection(hashes)
            for sha256 in present:
                self._fs.rm_file(f"{self.url}/{sha256}")
        except Exception as error:
            raise MedallionError(f"Cannot prune Bronze in {self.url}: {self._in_words(error)}") from None
        return present | super().remove(hashes)

    def _fetch(self, sha256: str, file: str) -> Copy:
        copy, place = Copy(self._copies_folder), f"{self.url}/{sha256}"
        try:
            self._download(sha256, file, copy.path)
        except MedallionError:
            raise
        except Exception as error:
            words = self._in_words(error)
            # The cause makes it a transient failure, which a sensor tries again.
            raise MedallionError(
                f"Cannot read {file} from Bronze in {self.url}: {words}\nOnce the cause is mended:  medallion run"
            ) from ConnectionError(words)
        check_hash(copy.path, sha256, file, place)
        return copy

    def _download(self, sha256: str, file: str, target: Path) -> None:
        place, earlier = f"{self.url}/{sha256}", self.folder / sha256
        try:
            self._fs.get_file(place, str(target))
        except OSError as error:
            if not filesystems.is_absence(error):
                raise
            if not earlier.is_file():
                raise MedallionError(
                    f"Bronze has lost {file}: there is no {place}.\n"
                    f"If it arrived before MEDALLION_BRONZE_URL was set, copy bronze/{self.folder.name}/ "
                    f"from the home that took it to {self.url}/. Otherwise restore it from a backup."
                ) from None
            check_hash(earlier, sha256, file, str(earlier))
            self._fs.put_file(str(earlier), place)
            self._fs.get_file(place, str(target))

    @cached_property
    def _copies_folder(self) -> Path:
        return self._resources.enter_context(scratch_folder(self._scratch))

    @cached_property
    def _fs(self) -> Any:
        login = {part: self._secrets.fill(f"${{{name}}}") for part, name in LOGIN.items() if os.environ.get(name)}
        # s3fs tries again by itself, so the client's own attempts would multiply.
        once = {"retries": {"total_max_attempts": 1}}
        return filesystems.open_filesystem(self.url, {**login, "config_kwargs": once})

    def _in_words(self, error: Exception) -> str:
        return self._secrets.scrub(filesystems.in_words(error))

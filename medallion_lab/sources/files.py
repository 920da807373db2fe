"""The files that match a source's pattern, wherever they are."""

import math
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from medallion_lab.contract.sources import Source, without_login
from medallion_lab.scratch import scratch_file
from medallion_lab.sources import filesystems, patterns
from medallion_lab.sources.arrival import Arrival, chunks_of
from medallion_lab.sources.failures import SourceError
from medallion_lab.sources.secrets import Secrets

# What editors, browsers and upload tools write beside the real file.
SCRATCH = re.compile(r"^(~\$|\.)|(\.(tmp|part|partial|filepart|crdownload|swp)|~)$", re.IGNORECASE)


def is_watched(source: Source) -> bool:
    """Whether the sensor looks at it every few seconds. Asking a database or a web server that often is rude."""
    location = os.path.expandvars(source.spec.files or "")
    return bool(location) and not source.spec.schedule and filesystems.protocol_of(location) not in filesystems.WEB


class Files:
    """A file's name is its path as the pattern spells it, so it holds no secret."""

    def __init__(self, source: Source, folder: Path) -> None:
        self.source, self.pattern = source, source.spec.files or ""
        self.secrets = Secrets()
        self.base, self.rest = patterns.split(self.pattern)
        self.root = self.secrets.fill(self.base)
        self.protocol = filesystems.protocol_of(self.root)
        if "://" not in self.root:
            self.root = os.path.join(folder, os.path.expanduser(self.root))  # noqa: PTH111, PTH118

    @property
    def on_the_web(self) -> bool:
        return self.protocol in filesystems.WEB

    @cached_property
    def fs(self) -> Any:
        return filesystems.open_filesystem(self.root, self._filled(self.source.spec.options))

    def arrivals(self) -> list[Arrival]:
        """In order of partition and name."""
        found, in_names = [], Secrets()
        rest = self.rest if self.on_the_web and self.source.spec.start else in_names.fill(self.rest)
        with self._reading(self.source.where):
            for tail, path, listed in self._candidates(rest):
                name = without_login(self.base) + os.fsencode(in_names.scrub(tail)).decode(errors="backslashreplace")
                if self._is_wanted(partition := patterns.partition_of(rest, tail)):
                    with self._reading(name):
                        found.append(self._arrival(name, str(partition), path, listed))
        return sorted(filter(None, found), key=lambda arrival: (arrival.partition, arrival.file))

    def _is_wanted(self, partition: str | None) -> bool:
        start = self.source.spec.start
        return partition is not None and not (start and partition < self.source.partition_on(start))

    def _candidates(self, rest: str) -> Iterator[tuple[str, str, Mapping[str, Any] | None]]:
        """Each file's name from the base on, its full path, and what a listing said of it."""
        if not rest:
            yield "", self.root, None
        elif self.on_the_web and (start := self.source.spec.start):
            today = datetime.now(ZoneInfo(self.source.timezone)).date()
            days = (start + timedelta(days=offset) for offset in range((today - start).days + 1))
            for tail in dict.fromkeys(patterns.name_on(rest, day) for day in days):
                yield tail, self.root + self.secrets.fill(tail), None
        else:
            yield from self._walk(self.root, "", rest.split("/"))

    def _walk(self, folder: str, tail: str, levels: list[str]) -> Iterator[tuple[str, str, Mapping[str, Any]]]:
        """`glob` would take a folder that it cannot read for an empty one."""
        try:
            entries = self.fs.ls(folder, detail=True)
        except OSError as error:
            if not filesystems.is_absence(error):
                raise
            if self.on_the_web and not tail:
                raise SourceError(
                    "contract", f"{self.source.where} has no index; give the source a `start` date"
                ) from None
            return
        deep = levels[0] == "**"
        for entry in entries:
            path, name = entry["name"], entry["name"].rstrip("/").rpartition("/")[2]
            name = unquote(name) if self.on_the_web else name
            if SCRATCH.search(name):
                continue
            if entry["type"] == "directory" or (entry.get("islink") and self.fs.isdir(path)):
                if deep or (levels[1:] and patterns.matches(levels[0], name)):
                    yield from self._walk(path, f"{tail}{name}/", levels if deep else levels[1:])
            elif deep or not levels[1:]:
                yield tail + name, path, entry

    def _arrival(self, name: str, partition: str, path: str, listed: Mapping[str, Any] | None) -> Arrival | None:
        try:
            info = listed if listed and self.protocol == "s3" else self.fs.info(path)
        except OSError as error:
            # A link whose target is away is a source in trouble, and so is a web address that names one file.
            expected = (self.on_the_web and not self.rest) or (self.protocol == "file" and self.fs.islink(path))
            if expected or not filesystems.is_absence(error):
                raise
            return None
        if info["type"] == "directory":
            raise IsADirectoryError(0, "Is a directory")
        # Copying tools can keep a file's size and its modification time, but not its ctime, which is `created`.
        marks = [str(info[key]) for key in ("mtime", "created", "ETag", "Last-Modified") if info.get(key)]
        modified = _modified(info)
        changed = (
            max(info["mtime"] if info["mtime"] < time.time() else 0, info["created"]) if "created" in info else None
        )
        # An object appears whole or not at all, and its tag changes with its content.
        quiet_for = math.inf if "ETag" in info else time.time() - (changed or modified.timestamp())
        signature = ":".join([str(info["size"]), *marks]) if marks else None
        return Arrival(name, partition, modified, signature, quiet_for, partial(self._chunks, name, path))

    def _chunks(self, name: str, path: str) -> Iterator[bytes]:
        with self._reading(name):
            if self.protocol == "file":
                with self.fs.open(path, "rb") as content:
                    yield from chunks_of(content)
            else:  # In one request, so that no two parts can come from different versions.
                with scratch_file() as spool:
                    self.fs.get_file(path, spool.name)
                    yield from chunks_of(spool)

    def _filled(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: self._filled(item) for key, item in value.items()}
        return self.secrets.fill(value) if isinstance(value, str) else value

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except SourceError:
            raise
        except Exception as error:  # Each file system has exceptions of its own.
            words = self.secrets.scrub(filesystems.in_words(error))
            raise SourceError(filesystems.failure_class(error), f"cannot read {name}: {words}") from None


def _modified(info: Mapping[str, Any]) -> datetime:
    if "Last-Modified" in info:
        return parsedate_to_datetime(info["Last-Modified"])
    moment = info.get("LastModified") or info.get("mtime") or time.time()
    return moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)

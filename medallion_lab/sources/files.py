"""The files that match a source's pattern."""

import glob
import os
import re
import time
from collections.abc import Iterator
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path

from medallion_lab.sources.arrival import SNAPSHOT, Arrival
from medallion_lab.sources.failures import SourceError

CHUNK = 1 << 20
TOKENS = re.compile(r"(\{date\}|\*\*/|\*|\?)")
# What editors, browsers and upload tools write beside the real file.
SCRATCH = re.compile(r"(^|/)(~\$|\.)[^/]*$|(\.(tmp|part|partial|filepart|crdownload|swp)|~)$", re.IGNORECASE)


def partition_of(pattern: str, file: str) -> str | None:
    """The partition that a file's name gives, or None if the pattern does not match it."""
    forms = {"{date}": r"(?<!\d)(\d{4}-\d\d-\d\d|\d{8})", "**/": "(?:.*/)?", "*": "[^/]*?", "?": "[^/]"}
    found = re.fullmatch("".join(forms.get(part) or re.escape(part) for part in TOKENS.split(pattern)), file)
    if not found:
        return None
    try:
        days = {date.fromisoformat(text).isoformat() for text in found.groups()}
    except ValueError:
        raise SourceError("contract", f"the name of {file} holds no real date; rename or remove it") from None
    if len(days) > 1:
        raise SourceError("contract", f"the path of {file} holds two dates; rename or remove it")
    return days.pop() if days else SNAPSHOT


def list_files(pattern: str, folder: Path) -> list[Arrival]:
    """In order of partition and name."""
    parts = TOKENS.split(pattern)
    _check_reachable(parts, folder)
    wild = "".join("[0-9]*" if p == "{date}" else p if TOKENS.fullmatch(p) else glob.escape(p) for p in parts)
    arrivals = []
    for file in glob.glob(re.sub(r"(?<=\]\*)\*+", "", wild), root_dir=folder, recursive=True):  # noqa: PTH207
        path = folder / file
        if SCRATCH.search(file) or (file != pattern and os.path.isdir(path)):  # noqa: PTH112
            continue
        if not (partition := partition_of(pattern, file)):
            continue
        try:
            status = path.stat()
        except OSError as error:
            raise _unreadable(file, error) from error
        # Copying tools can keep a file's size and its modification time, but not its ctime.
        signature = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
        modified = datetime.fromtimestamp(status.st_mtime, UTC)
        quiet_for = time.time() - status.st_ctime
        name = os.fsencode(file).decode(errors="backslashreplace")
        arrivals.append(Arrival(name, partition, modified, signature, quiet_for, partial(_chunks, path, name)))
    return sorted(arrivals, key=lambda arrival: (arrival.partition, arrival.file))


def _check_reachable(parts: list[str], folder: Path) -> None:
    """`glob` takes a folder that it cannot read for an empty one."""
    fixed = parts[0][: parts[0].rfind("/") + 1] if parts[1:] else parts[0]
    try:
        if parts[1:]:
            os.scandir(folder / fixed).close()
        else:
            (folder / fixed).lstat()
    except FileNotFoundError:
        pass
    except OSError as error:
        raise _unreadable(fixed or str(folder), error) from error


def _chunks(path: Path, file: str) -> Iterator[bytes]:
    try:
        with path.open("rb") as content:
            while chunk := content.read(CHUNK):
                yield chunk
    except OSError as error:
        raise _unreadable(file, error) from error


def _unreadable(file: str, error: OSError) -> SourceError:
    lasting = isinstance(error, PermissionError | IsADirectoryError)
    return SourceError("contract" if lasting else "transient", f"cannot read {file}: {error.strerror}")

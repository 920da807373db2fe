"""What a delivery is, by its name and by its first bytes."""

import re
import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from medallion_lab.errors import UnreadableError
from medallion_lab.sources.readers.compression import DAMAGE, damaged, decompress

_SUFFIXES = {
    "csv": ".csv .tsv",
    "excel": ".xlsx .xlsm .xls .ods",
    "parquet": ".parquet .pq",
    "jsonl": ".jsonl .ndjson .json",
    "gzip": ".gz .gzip",
    "bzip2": ".bz2",
    "xz": ".xz",
    "zstd": ".zst .zstd",
    "zip": ".zip",
}
_SIGNATURES = {
    "excel": rb"\xd0\xcf\x11\xe0",
    "parquet": rb"PAR[1E][^\x20-\x7e\t\r\n]",
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ\0",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "zip": rb"PK(\x03\x04|\x05\x06)",
}
_TITLES = {"csv": "CSV", "excel": "an Excel workbook", "parquet": "Parquet", "jsonl": "JSON Lines"}


@dataclass(frozen=True)
class Content:
    path: Path
    format: str
    scratch: IO[bytes] | None = None
    """The decompressed copy at `path`, which lasts as long as anything refers to it."""


def unpack(path: Path, name: str, format_: str | None) -> Content:
    """A declared format overrules the name, and the bytes must agree with whichever speaks."""
    inner = PurePosixPath(name.partition("?")[0] if "://" in name or not _named(name) else name).name
    named, found, scratch = _named(inner), _kind_of(path), None
    if found == "zip" and not zipfile.is_zipfile(path):
        raise damaged(name)
    if named and named not in _TITLES:
        _expect(name, named, found)
        inner = PurePosixPath(inner).stem
    if found and found not in _TITLES:
        if named in _TITLES and not format_:
            _expect(name, named, found)
        scratch, member = decompress(path, name, found)
        path = Path(scratch.name)
        named, found = _named(member) or _named(inner), _kind_of(path)
    expected = format_ or (named if named in _TITLES else None) or (found if found in _TITLES else None) or "csv"
    _expect(name, expected, found)
    return Content(path, expected, scratch)


def _named(name: str) -> str | None:
    suffix = PurePosixPath(name).suffix.lower()
    return next((kind for kind, suffixes in _SUFFIXES.items() if suffix in suffixes.split()), None)


def _kind_of(path: Path) -> str | None:
    """None for text."""
    with path.open("rb") as file:
        start = file.read(16)
    kind = next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, start)), None)
    if kind != "zip":
        return kind
    try:
        with zipfile.ZipFile(path) as package:
            return "excel" if {"[Content_Types].xml", "mimetype"}.intersection(package.namelist()) else kind
    except DAMAGE:
        return kind


def _expect(name: str, expected: str, found: str | None) -> None:
    if found == (None if expected in ("csv", "jsonl") else expected):
        return
    wanted, real = (_TITLES.get(kind or "", f"a {kind} archive") for kind in (expected, found))
    remedy = "Give the file its right ending" + (", or set the source's `format`." if expected in _TITLES else ".")
    if found:
        raise UnreadableError(f"{name} should be {wanted}, but is {real}. {remedy}")
    raise UnreadableError(f"{name} is not {wanted}: it is misnamed, empty or corrupt. {remedy}")

"""What a delivery is, by its name and by its first bytes, and its content if it is compressed."""

import bz2
import gzip
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa

from medallion_lab.errors import MedallionError, UnreadableError

SIZE_LIMIT = 20 * 10**9
"""Bytes, once decompressed."""
_BLOCK = 2**20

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
_STREAMS: dict[str, Callable[[Path], AbstractContextManager[Any]]] = {
    "gzip": gzip.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
    "zstd": lambda path: pa.input_stream(str(path), compression="zstd"),
}
DAMAGE = (OSError, EOFError, ValueError, NotImplementedError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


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
        raise _damaged(name)
    if named and named not in _TITLES:
        _expect(name, named, found)
        inner = PurePosixPath(inner).stem
    if found and found not in _TITLES:
        if named in _TITLES and not format_:
            _expect(name, named, found)
        scratch, member = _decompress(path, name, found)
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


def _decompress(path: Path, name: str, kind: str) -> tuple[IO[bytes], str]:
    """A file is read several times, and damage may show only at its end, so this is done once and first."""
    member = _only_member(path, name) if kind == "zip" else ""
    try:
        scratch = tempfile.NamedTemporaryFile(prefix="medallion-")  # noqa: SIM115
        with closing(_blocks(path, name, kind, member)) as blocks:
            for block in blocks:
                if scratch.tell() + len(block) > SIZE_LIMIT:
                    scratch.close()
                    raise UnreadableError(
                        f"{name} decompresses to more than the limit of {SIZE_LIMIT / 10**9:g} GB. Split it."
                    )
                scratch.write(block)
        scratch.flush()
    except OSError as error:
        raise MedallionError(
            f"Cannot decompress {name} in {tempfile.gettempdir()}: {error.strerror}. Make room, or set TMPDIR."
        ) from None
    return scratch, member


def _blocks(path: Path, name: str, kind: str, member: str) -> Generator[bytes, None, None]:
    try:
        with zipfile.Path(path, member).open("rb") if member else _STREAMS[kind](path) as stream:
            while block := stream.read(_BLOCK):
                yield block
    except DAMAGE:
        raise _damaged(name) from None


def _only_member(path: Path, name: str) -> str:
    try:
        with zipfile.ZipFile(path) as package:
            # The Finder adds hidden files of its own.
            members = [each for each in package.infolist() if not re.search(r"(^|/)(\.[^/]*)?$", each.filename)]
    except DAMAGE:
        raise _damaged(name) from None
    if len(members) != 1:
        raise UnreadableError(f"{name} holds {len(members)} files, and a zip archive must hold one. Unpack it.")
    if members[0].flag_bits & 1:
        raise UnreadableError(f"{name} is encrypted. Deliver it without a password.")
    if members[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        raise UnreadableError(f"{name} uses an unsupported zip method, such as Deflate64. Use Deflate, or gzip.")
    return members[0].filename


def _damaged(name: str) -> UnreadableError:
    return UnreadableError(f"{name} is corrupt or truncated: it cannot be decompressed. Have it sent again.")

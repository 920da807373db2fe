"""A compressed delivery's content."""

import gzip
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from medallion_lab.contract.limits import SWELLING, SWELLING_FROM, UNPACKED_BYTES
from medallion_lab.errors import MedallionError, UnreadableError
from medallion_lab.scratch import scratch_file
from medallion_lab.sources.readers.refusals import too_large

DAMAGE = (OSError, EOFError, ValueError, NotImplementedError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_BLOCK = 2**20
_CODECS = {"bzip2": "bz2", "zstd": "zstd"}


def decompress(path: Path, name: str, kind: str) -> tuple[IO[bytes], str]:
    """A file is read several times, and damage may show only at its end, so this is done once and first."""
    member = _only_member(path, name) if kind == "zip" else ""
    limit = min(UNPACKED_BYTES, max(SWELLING_FROM, SWELLING * path.stat().st_size))
    try:
        scratch = scratch_file()
        with closing(_blocks(path, name, kind, member)) as blocks:
            for block in blocks:
                if scratch.tell() + len(block) > limit:
                    scratch.close()
                    raise too_large(name) if limit == UNPACKED_BYTES else _swollen(name)
                scratch.write(block)
        scratch.flush()
    except OSError as error:
        raise MedallionError(
            f"Cannot decompress {name} in {tempfile.gettempdir()}: {error.strerror}. Make room, or set TMPDIR."
        ) from None
    return scratch, member


def _blocks(path: Path, name: str, kind: str, member: str) -> Generator[bytes, None, None]:
    try:
        if kind == "xz":
            yield from _xz_blocks(path)
            return
        with _stream(path, kind, member) as stream:
            while block := stream.read(_BLOCK):
                yield block
    except DAMAGE:
        raise damaged(name) from None


def _stream(path: Path, kind: str, member: str) -> AbstractContextManager[Any]:
    if kind == "zip":
        return zipfile.Path(path, member).open("rb")
    # Python's bz2 and lzma take a damaged second stream for the end of the file.
    return gzip.open(path) if kind == "gzip" else pa.input_stream(str(path), compression=_CODECS[kind])


def _xz_blocks(path: Path) -> Iterator[bytes]:
    stream = lzma.LZMADecompressor()
    with path.open("rb") as file:
        while data := file.read(_BLOCK):
            while data or not (stream.eof or stream.needs_input):
                if stream.eof:
                    if not (data := data.lstrip(b"\0")):  # Streams may be padded.
                        break
                    stream = lzma.LZMADecompressor()
                yield stream.decompress(data, _BLOCK)
                data = stream.unused_data
    if not stream.eof:
        raise EOFError


def _only_member(path: Path, name: str) -> str:
    try:
        with zipfile.ZipFile(path) as package:
            # The Finder adds hidden files of its own.
            members = [each for each in package.infolist() if not re.search(r"(^|/)(\.[^/]*)?$", each.filename)]
    except DAMAGE:
        raise damaged(name) from None
    if len(members) != 1:
        raise UnreadableError(f"{name} holds {len(members)} files, and a zip archive must hold one. Unpack it.")
    if members[0].file_size > UNPACKED_BYTES:
        raise too_large(name)
    if members[0].flag_bits & 1:
        raise UnreadableError(f"{name} is encrypted. Deliver it without a password.")
    if members[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        raise UnreadableError(f"{name} uses an unsupported zip method, such as Deflate64. Use Deflate, or gzip.")
    return members[0].filename


def _swollen(name: str) -> UnreadableError:
    return UnreadableError(f"{name} decompresses to more than {SWELLING} times its size. If that is right, unpack it.")


def damaged(name: str) -> UnreadableError:
    return UnreadableError(f"{name} is corrupt or truncated: it cannot be decompressed. Have it sent again.")

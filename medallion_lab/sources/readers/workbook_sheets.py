"""A workbook's sheets as rows of values, or the reason why they cannot be had."""

import pickle
import resource
import signal
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

from medallion_lab.contract.limits import WORKBOOK_BYTES, WORKBOOK_CELLS, WORKBOOK_MEMORY, in_bytes
from medallion_lab.errors import MedallionError, UnreadableError
from medallion_lab.sources.readers import workbook_process as process
from medallion_lab.sources.readers.cells import trim
from medallion_lab.sources.readers.compression import DAMAGE
from medallion_lab.sources.readers.workbook_parts import is_binary

Grid = list[list[Any]]
"""An error cell is its text as bytes."""


class Worksheet(NamedTuple):
    name: str
    visible: bool
    grid: Grid


@contextmanager
def open_workbook(path: Path, name: str, only: str | None = None) -> Iterator[list[Worksheet]]:
    """Sheets whose names do not contain `only` come empty. Damage that the block finds is refused too."""
    try:
        _check_package(path, name)
        yield _sheets(path, name, only and trim(only).casefold())
    except (ParseError, LookupError, OverflowError, *DAMAGE):
        raise _corrupt(name) from None


def too_much_memory(name: str, memory: int = WORKBOOK_MEMORY) -> UnreadableError:
    return UnreadableError(
        f"{name} takes more memory than a workbook may: {in_bytes(memory)}. Delete any far-off cell, or use CSV."
    )


def _check_package(path: Path, name: str) -> None:
    if is_binary(path):
        return
    with zipfile.ZipFile(path) as package:
        if sum(member.file_size for member in package.infolist()) > WORKBOOK_BYTES:
            raise UnreadableError(f"{name} unpacks to more than a workbook may: {in_bytes(WORKBOOK_BYTES)}. Use CSV.")
        if any(member.flag_bits & 1 for member in package.infolist()):
            raise _encrypted(name)
        # calamine stops reading a part before its checksum.
        if package.testzip() is not None:
            raise _corrupt(name)


def _sheets(path: Path, name: str, only: str | None) -> list[Worksheet]:
    ours = resource.getrlimit(resource.RLIMIT_DATA)[0]
    memory = WORKBOOK_MEMORY if ours == resource.RLIM_INFINITY else min(ours, WORKBOOK_MEMORY)
    request = pickle.dumps((path, memory, WORKBOOK_CELLS, only))
    # What it prints on failing may quote a cell.
    done = subprocess.run([sys.executable, "-P", process.__file__], input=request, capture_output=True, check=False)
    match done.returncode:
        case 0:
            return [Worksheet(*each) for each in pickle.loads(done.stdout)]
        case process.TOO_MANY_CELLS:
            raise UnreadableError(
                f"{name} spans too many cells: the limit is {WORKBOOK_CELLS:,}. Delete any far-off cell, or use CSV."
            )
        case code if code in (process.OUT_OF_MEMORY, -signal.SIGABRT):
            raise too_much_memory(name, memory)
        # An encrypted .xlsx is a container with a stream of this name.
        case code if code == process.ENCRYPTED or "EncryptedPackage".encode("utf-16-le") in path.read_bytes():
            raise _encrypted(name)
        case code if code in (process.CORRUPT, -signal.SIGSEGV):
            raise _corrupt(name)
    raise MedallionError(
        f"The process that read {name} ended with code {done.returncode}. Is the machine out of memory?"
    )


def _encrypted(name: str) -> UnreadableError:
    return UnreadableError(f"{name} is encrypted. Save it without a password.")


def _corrupt(name: str) -> UnreadableError:
    return UnreadableError(f"{name} is corrupt or truncated, or no workbook. Save it again as .xlsx.")

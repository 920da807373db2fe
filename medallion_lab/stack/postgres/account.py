"""The system account that PostgreSQL's programs run under. They refuse to run as root."""

import os
import pwd
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

from medallion_lab.errors import MedallionError


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int

    @classmethod
    def for_data(cls, data: Path) -> Self:
        """The caller; for root, the data's owner or else an account without privileges."""
        if os.geteuid() != 0:
            return cls(os.geteuid(), os.getegid())
        if data.exists() and (status := data.stat()).st_uid != 0:
            return cls(status.st_uid, status.st_gid)
        for name in ("postgres", "nobody"):
            with suppress(KeyError):
                entry = pwd.getpwnam(name)
                return cls(entry.pw_uid, entry.pw_gid)
        raise MedallionError(
            "PostgreSQL does not run as root, and this machine has neither a postgres nor a nobody account.\n"
            "Run this as an ordinary user, or set MEDALLION_DATABASE_URL to a server."
        )

    def take_over(self, folder: Path) -> None:
        """Give the folder the owner and mode that PostgreSQL insists on, which a copy may have lost."""
        if folder.stat().st_uid != self.uid:
            # The folder itself goes last: its owner is the sign that the work is complete.
            for path in [*folder.rglob("*"), folder]:
                os.chown(path, self.uid, self.gid, follow_symlinks=False)
        folder.chmod(0o700)

    def run(
        self,
        command: Sequence[str | Path],
        *,
        stdin: str = "",
        output: IO[bytes] | int = subprocess.PIPE,
        descriptors: Sequence[int] = (),
    ) -> subprocess.CompletedProcess[bytes]:
        """Run a program out of reach of the caller's terminal, pipes and environment."""
        switch = self.uid != os.geteuid()
        return subprocess.run(
            command,
            input=stdin.encode(),
            stdout=output,
            stderr=subprocess.STDOUT,
            pass_fds=descriptors,
            cwd="/",
            env={"PATH": os.defpath, "LC_ALL": "C"},
            start_new_session=True,
            user=self.uid if switch else None,
            group=self.gid if switch else None,
            extra_groups=[] if switch else None,
            check=False,
        )


@contextmanager
def shortcut(folder: Path) -> Iterator[tuple[Path, int]]:
    """A path to the folder for a child that is given the yielded descriptor.

    On Linux it bypasses the folder's parents. So it works below /root, which the account cannot enter, at any
    length, through the shell that PostgreSQL's programs call each other with, and after the folder has moved.
    """
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        path = Path(f"/proc/self/fd/{descriptor}")
        yield (path if path.is_dir() else folder), descriptor
    finally:
        os.close(descriptor)

"""What the environment decides: where state lives and which PostgreSQL holds it."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from medallion_lab.errors import MedallionError, UsageError


@dataclass(frozen=True)
class Settings:
    home: Path
    database_url: str | None = field(default=None, repr=False)  # It may hold a password.
    bronze: str | None = field(default=None, repr=False)
    """The bucket that holds Bronze in the home's place."""
    backlog: int = 20
    """The most partitions that the intake gets ahead of the gate."""
    writers: int = 4
    """The most loads and builds at one time in the database."""

    @classmethod
    def from_env(cls, folder: Path) -> Self:
        """Read the settings for the product in `folder`. An empty variable counts as unset."""
        home = os.environ.get("MEDALLION_HOME")
        return cls(
            home=(Path(home).expanduser() if home else folder / ".medallion").resolve(),
            database_url=os.environ.get("MEDALLION_DATABASE_URL") or None,
            bronze=os.environ.get("MEDALLION_BRONZE_URL") or None,
            backlog=_count("MEDALLION_BACKLOG", cls.backlog),
            writers=_count("MEDALLION_WRITERS", cls.writers),
        )

    def make_home(self) -> Path:
        """Create the home, hidden from other users and from git. A folder that is in use already is left as it is."""
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            # MEDALLION_HOME=. must not make git ignore the user's own files.
            if not any(self.home.iterdir()):
                (self.home / ".gitignore").write_text("*\n")
        except OSError as error:
            raise MedallionError(
                f"Cannot keep state in {self.home}: {error.strerror}.\n"
                "Set MEDALLION_HOME to a folder that you can write to."
            ) from error
        return self.home


def _count(variable: str, default: int) -> int:
    text = os.environ.get(variable) or str(default)
    if not text.isdecimal() or not int(text):
        raise UsageError(f"{variable} must be a whole number from 1 up, not '{text}'.")
    return int(text)

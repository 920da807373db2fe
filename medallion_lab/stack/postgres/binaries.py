"""Finds PostgreSQL's server programs: the machine's own, else conda-forge's."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from medallion_lab.errors import MedallionError
from medallion_lab.stack import conda_forge
from medallion_lab.stack.postgres.account import Account

OLDEST_MAJOR = 15
INSTALLED_MAJOR = 18
# Debian, Red Hat, Homebrew and Postgres.app keep the server off the PATH.
USUAL_PLACES = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "usr/local/pgsql/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
    "Applications/Postgres.app/Contents/Versions/*/bin",
)


def find(account: Account, major: int | None) -> Path:
    """The folder with the programs of that major version, or of the newest at hand if any will do."""
    found = {version: folder for folder in _candidates() if (version := _version(folder, account)) >= OLDEST_MAJOR}
    major = major or max(found, default=INSTALLED_MAJOR)
    if major in found:
        return found[major]
    advice = f"Install the PostgreSQL {major} server, or set MEDALLION_DATABASE_URL to a running one."
    try:
        folder = conda_forge.provide("postgresql", str(major)) / "bin"
    except MedallionError as error:
        raise MedallionError(f"{error}\n{advice}") from error
    if _version(folder, account) != major:
        raise MedallionError(f"The PostgreSQL in {folder} does not run for user {account.uid}.\n{advice}")
    return folder


def _candidates() -> Iterator[Path]:
    for pattern in USUAL_PLACES:
        yield from Path("/").glob(pattern)
    for entry in reversed(os.get_exec_path()):  # Of two with one version, the later wins.
        yield Path(entry).absolute()


def _version(folder: Path, account: Account) -> int:
    """The major version of the server in the folder; 0 if there is none that the account can run."""
    try:
        if not all((folder / program).is_file() for program in ("postgres", "initdb", "pg_ctl")):
            return 0
        answer = account.run([folder / "postgres", "--version"]).stdout
    except OSError:
        return 0
    match = re.search(rb"\(PostgreSQL\) (\d+)", answer)
    return int(match[1]) if match else 0

"""Creates the private server's data folder: all of it, or none."""

import secrets
import shutil
import sys
from pathlib import Path

from medallion_lab.errors import MedallionError
from medallion_lab.stack.postgres.account import Account, shortcut
from medallion_lab.stack.postgres.cluster import DATABASE, USER, Cluster

# Text sorts by its bytes, which is fast and survives upgrades of the C library; upper() and patterns know Unicode.
LOCALE = ("--encoding=UTF8", "--locale=C", "--lc-ctype=" + ("en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"))

DRAFT = "draft"
TUNING = """
# Medallion Lab: durable, and tuned for bulk loads. ALTER SYSTEM overrides these.
wal_level = minimal
max_wal_senders = 0
max_wal_size = 4GB
checkpoint_timeout = 15min
shared_buffers = 256MB
work_mem = 64MB
maintenance_work_mem = 256MB
random_page_cost = 1.1
jit = off
max_connections = 200
timezone = UTC
log_timezone = UTC
log_checkpoints = off
# Statements and the details of errors may quote sensitive values.
log_min_error_statement = panic
log_error_verbosity = terse
"""


def create(cluster: Cluster, binaries: Path, account: Account, data_lock: int) -> None:
    draft = cluster.folder / DRAFT
    discard_draft(cluster)
    draft.mkdir()
    cluster.password_file.touch(mode=0o600)
    cluster.password_file.write_text(secrets.token_hex(24))
    shutil.copy(cluster.password_file, draft / "password")
    account.take_over(draft)

    with shortcut(draft) as (path, descriptor):

        def run(program: str, *arguments: str, stdin: str = "") -> None:
            result = account.run([binaries / program, *arguments], stdin=stdin, descriptors=[descriptor, data_lock])
            if result.returncode:
                said = "\n".join(result.stdout.decode(errors="replace").strip().splitlines()[-5:])
                raise MedallionError(f"Cannot create the private PostgreSQL in {cluster.folder}:\n{said}")

        data = str(path / "data")
        run("initdb", "-D", data, "-U", USER, f"--pwfile={path / 'password'}", "--auth=scram-sha-256", *LOCALE)
        run("postgres", "--single", "-D", data, "--exit_on_error=on", "postgres", stdin=f"create database {DATABASE}\n")

    with (draft / "data" / "postgresql.conf").open("a") as configuration:
        configuration.write(TUNING)
    (draft / "data").rename(cluster.data)


def discard_draft(cluster: Cluster) -> None:
    """It has a copy of the password."""
    if (draft := cluster.folder / DRAFT).exists():
        shutil.rmtree(draft)

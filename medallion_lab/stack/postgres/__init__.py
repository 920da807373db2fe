"""The private PostgreSQL: one server per home, started on first use and left running."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from medallion_lab.errors import MedallionError
from medallion_lab.scratch import scratch_folder
from medallion_lab.settings import Settings
from medallion_lab.stack import locks
from medallion_lab.stack.postgres.cluster import Cluster

__all__ = ["database_url", "is_running", "stop", "throw_away"]


def database_url(settings: Settings) -> str:
    """The configured URL, else that of the private server, which is started if need be."""
    if settings.database_url:
        return settings.database_url
    cluster = Cluster.under(settings.make_home())
    with _explained("start", cluster):
        postmaster = cluster.postmaster()
        if postmaster is None:
            # Every command comes through here, and nearly all find the server running.
            from medallion_lab.stack.postgres.launch import start

            postmaster = start(cluster)
        return cluster.url(postmaster.port)


def is_running(home: Path) -> bool:
    return Cluster.under(home).in_use()


def stop(home: Path) -> bool:
    """Shut the private server down, rolling back open transactions. Returns whether it was running."""
    cluster = Cluster.under(home)
    with _explained("stop", cluster):
        if not cluster.folder.is_dir():
            return False
        with locks.hold(cluster.control_lock):
            postmaster = cluster.settle()
            if postmaster is None:
                return False
            with suppress(ProcessLookupError):
                os.kill(postmaster.pid, signal.SIGINT)
            cluster.wait_until(lambda: not cluster.in_use())
            return True


@contextmanager
def throw_away() -> Iterator[str]:
    """The URL of a server that lasts as long as the block."""
    with scratch_folder() as home:
        try:
            yield database_url(Settings(home))
        finally:
            stop(home)


@contextmanager
def _explained(verb: str, cluster: Cluster) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MedallionError(f"Cannot {verb} the private PostgreSQL in {cluster.folder}: {error}") from error

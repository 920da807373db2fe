"""Starts the private server."""

import shlex
import shutil
from pathlib import Path

from medallion_lab.errors import MedallionError
from medallion_lab.stack import locks, ports
from medallion_lab.stack.postgres import binaries, initdb
from medallion_lab.stack.postgres.account import Account, shortcut
from medallion_lab.stack.postgres.cluster import PATIENCE_SECONDS, Cluster, Postmaster


def start(cluster: Cluster) -> Postmaster:
    """Bring the server up, creating it first if it is new. Of several callers, one does the work."""
    cluster.folder.mkdir(mode=0o700, exist_ok=True)
    with locks.hold(cluster.control_lock):
        if postmaster := cluster.settle():
            return postmaster
        account = Account.for_data(cluster.data)
        programs = binaries.find(account, cluster.major_version())
        # Nothing works on the data, so the file is stale; PostgreSQL would believe it if its pid were in use again.
        cluster.pid_file.unlink(missing_ok=True)
        with locks.hold(cluster.data_lock) as data_lock:
            if not cluster.data.exists():
                initdb.create(cluster, programs, account, data_lock)
            initdb.discard_draft(cluster)
            account.take_over(cluster.data)
            # A port that looks free may be taken before the server binds it.
            for _attempt in range(3):
                _run_pg_ctl(cluster, programs, account, data_lock)
                if postmaster := cluster.postmaster():
                    return postmaster
                said = cluster.log.read_text(errors="replace").strip().splitlines()[-6:]
                if not any("could not bind" in line for line in said):
                    break
        raise MedallionError("\n".join(["The private PostgreSQL did not start:", *said, f"Look:  {cluster.log}"]))


def _run_pg_ctl(cluster: Cluster, programs: Path, account: Account, data_lock: int) -> None:
    options = [f"--listen_addresses={ports.LOOPBACK}", f"--port={_choose_port(cluster)}", "--unix_socket_directories="]
    options.append("--log_min_messages=log")  # An ERROR may quote a sensitive value; LOG and FATAL are kept.
    # A container's /dev/shm has 64 MB by default, too little for a parallel join.
    if Path("/dev/shm").is_dir() and shutil.disk_usage("/dev/shm").total < 2**30:
        options.append("--dynamic_shared_memory_type=sysv")
    if cluster.log.exists():
        cluster.log.replace(cluster.log.with_suffix(".log.1"))
    with shortcut(cluster.data) as (data, descriptor), cluster.log.open("ab") as log:
        account.run(
            [programs / "pg_ctl", "start", "-s", "-D", data, "-t", str(PATIENCE_SECONDS), "-o", shlex.join(options)],
            output=log,
            descriptors=[descriptor, data_lock],
        )


def _choose_port(cluster: Cluster) -> int:
    """Keep the last port if possible: people save it in their SQL clients."""
    try:
        last = int(cluster.port_file.read_text())
    except (FileNotFoundError, ValueError):
        last = 0
    port = ports.free_port(last)
    cluster.port_file.write_text(f"{port}\n")
    return port

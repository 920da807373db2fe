import os
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from medallion_lab.errors import MedallionError
from medallion_lab.stack.ports import LOOPBACK, free_port, is_listening
from medallion_lab.warehouse.db import connect
from medallion_lab_tests.running import eventually

SETTINGS = """
[databases]
pooled = host={server.hostname} port={server.port} dbname=medallion user={server.username} password={server.password}
[pgbouncer]
listen_addr = {host}
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = {mode}
"""


@contextmanager
def pooler(folder, server_url, mode):
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip("needs PgBouncer")
    port, file = free_port(), folder / "pgbouncer.ini"
    file.write_text(SETTINGS.format(server=urlsplit(server_url), host=LOOPBACK, port=port, mode=mode))
    with subprocess.Popen([program, "-q", *(["-u", "nobody"] if os.geteuid() == 0 else []), file]) as process:
        try:
            eventually(lambda: is_listening(port))
            yield f"postgresql://anyone@{LOOPBACK}:{port}/pooled"
        finally:
            process.kill()


def test_a_pooler_that_would_give_two_runs_one_lock_is_refused(tmp_path, server_url):
    with (
        pooler(tmp_path, server_url, "transaction") as url,
        pytest.raises(MedallionError, match="a pooler that shares sessions"),
        connect(url),
    ):
        pass


def test_behind_a_proxy_that_shares_no_session_a_lock_keeps_others_out(tmp_path, server_url):
    def give_way():
        raise BlockingIOError

    with (
        pooler(tmp_path, server_url, "session") as url,
        connect(url) as one,
        connect(url) as other,
        one.lock("turn"),
        pytest.raises(BlockingIOError),
        other.lock("turn", give_way),
    ):
        pass

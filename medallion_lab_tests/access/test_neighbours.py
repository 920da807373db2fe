"""Other users of the machine, when the home is a folder that was there already and that they may enter."""

import os
import pwd
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import psycopg2
import pytest

from medallion_lab.stack import postgres
from medallion_lab.stack.postgres.cluster import Cluster

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")

STRANGER, CELL = 54321, "zqcell"
# It imports first, since the user may not be able to read the code.
START = f"""
import encodings.idna, os, pathlib, sys
import medallion_lab.stack.postgres.launch
from medallion_lab.settings import Settings
from medallion_lab.sources.archive import Archive
from medallion_lab.stack import postgres
home, uid, gid = pathlib.Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
os.setgid(gid), os.setuid(uid), os.umask(0)
Archive(home / "bronze" / "shop").store([b"{CELL}"])
print(postgres.database_url(Settings(home)))
"""


def found_by(uid, words, *places):
    command = ["grep", "-rlsF", "-D", "skip", *(f"-e{word}" for word in words), *places]
    done = subprocess.run(command, user=uid, group=uid, extra_groups=[], cwd="/", capture_output=True, check=False)
    return done.stdout.decode().split()


@pytest.mark.parametrize("starter", ["root", "nobody"])
def test_another_user_finds_no_password_no_record_and_no_way_into_the_server(starter):
    account = pwd.getpwnam(starter)
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        home.chmod(0o755)
        os.chown(home, account.pw_uid, account.pw_gid)
        (home / "open").write_text(CELL)
        (home / "open").chmod(0o644)
        try:
            command = [sys.executable, "-c", START, home, str(account.pw_uid), str(account.pw_gid)]
            url = urlsplit(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip())
            process = Path("/proc") / str(Cluster.under(home).postmaster().pid)
            places = home, process / "cmdline", process / "environ", process / "cwd"
            words = url.password, CELL, "scram-sha-256"
            assert found_by(STRANGER, words, *places) == [str(home / "open")]
            assert len(found_by(0, words[:2], home / "bronze", Cluster.under(home).password_file)) == 2
            for user in ("medallion", "postgres", starter):
                with pytest.raises(psycopg2.OperationalError, match="password"):
                    psycopg2.connect(host=url.hostname, port=url.port, user=user, dbname="postgres")
        finally:
            postgres.stop(home)

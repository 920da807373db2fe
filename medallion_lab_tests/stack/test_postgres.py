import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlsplit

import psycopg2
import pytest

from medallion_lab.errors import MedallionError
from medallion_lab.settings import Settings
from medallion_lab.stack import postgres
from medallion_lab.stack.postgres.cluster import Cluster

COMMAND = """
import pathlib, sys
from medallion_lab.settings import Settings
from medallion_lab.stack import postgres
print(postgres.database_url(Settings(pathlib.Path(sys.argv[1]), None)))
"""


@pytest.fixture
def home(tmp_path):
    yield tmp_path / "home"
    for folder in tmp_path.rglob("postgres"):
        postgres.stop(folder.parent)


def start(home):
    return postgres.database_url(Settings(home, None))


def command(home):
    return subprocess.Popen(
        [sys.executable, "-c", COMMAND, home], stdout=subprocess.PIPE, text=True, start_new_session=True
    )


def ask(url, query):
    with closing(psycopg2.connect(url)) as connection, connection, connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchone()[0]


def remember(url, word):
    ask(url, f"create table if not exists notes (word text); insert into notes values ('{word}') returning word")


def recall(url):
    return ask(url, "select array_agg(word order by word) from notes")


def test_a_configured_server_is_used_and_nothing_is_created(home):
    assert postgres.database_url(Settings(home, "postgresql:///mine")) == "postgresql:///mine"
    assert not postgres.stop(home)
    assert not home.exists()


def test_the_server_is_private_and_durable(home):
    url = start(home)
    assert ask(url, "show listen_addresses") == "127.0.0.1"
    assert ask(url, "show unix_socket_directories") == ""
    assert ask(url, "select array_agg(distinct auth_method) from pg_hba_file_rules") == ["scram-sha-256"]
    assert stat.S_IMODE(Cluster.under(home).password_file.stat().st_mode) == 0o600
    assert ask(url, "show fsync") == "on"
    with pytest.raises(psycopg2.OperationalError, match="password authentication failed"):
        psycopg2.connect(url, password="wrong")


def test_text_functions_know_unicode(database_url):
    assert ask(database_url, "select upper('émile ж')") == "ÉMILE Ж"


def test_a_restart_keeps_the_data_and_the_url(home):
    url = start(home)
    remember(url, "kept")
    assert postgres.stop(home)
    assert not postgres.stop(home)
    assert start(home) == url
    assert recall(url) == ["kept"]


def test_a_port_that_was_taken_meanwhile_is_given_up(home):
    port = urlsplit(start(home)).port
    postgres.stop(home)
    with socket.create_server(("127.0.0.1", port)):
        assert ask(start(home), "select inet_server_port()") != port


def test_commands_started_together_share_one_server_that_outlives_them(home):
    commands = [command(home) for _ in range(4)]
    # Reading to the end would hang if the server held a command's pipe.
    (url,) = {each.communicate()[0].strip() for each in commands}
    assert os.getsid(Cluster.under(home).postmaster().pid) not in {each.pid for each in commands}
    assert ask(url, "select 1") == 1


def test_finding_a_running_server_imports_nothing_heavy(home):
    start(home)
    modules = subprocess.check_output([sys.executable, "-c", COMMAND + "print(*sys.modules)", home], text=True).split()
    assert not {"asyncio", "dagster", "psycopg2", "rattler"} & set(modules)


def test_a_command_killed_during_initdb_does_no_harm(home):
    cluster = Cluster.under(home)
    with command(home) as first:
        cluster.wait_until(lambda: (cluster.folder / "draft" / "data").exists() or first.poll() is not None)
        first.kill()
    assert ask(start(home), "select 1") == 1


def test_a_killed_server_comes_back_with_what_was_committed(home):
    remember(start(home), "kept")
    cluster = Cluster.under(home)
    os.kill(cluster.postmaster().pid, signal.SIGKILL)
    cluster.wait_until(lambda: cluster.postmaster() is None)
    assert recall(start(home)) == ["kept"]


def test_a_copied_home_gets_its_own_server_though_its_pid_file_names_a_live_one(home):
    original = start(home)
    remember(original, "both")
    ask(original, "checkpoint; select 1")
    copy = shutil.copytree(home, home.with_name("copy"))
    assert not postgres.stop(copy)
    remember(start(copy), "copy")
    assert recall(start(copy)) == ["both", "copy"]
    assert recall(original) == ["both"]


def test_a_moved_home_keeps_its_data(home):
    remember(start(home), "kept")
    moved = home.rename(home.with_name("moved"))
    assert recall(start(moved)) == ["kept"]
    assert postgres.stop(moved)
    assert recall(start(moved.rename(home))) == ["kept"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_any_path_will_do_even_below_a_closed_folder(home):
    home.mkdir(mode=0o700)
    assert ask(start(home.joinpath('it\'s a "$HOME" é', *["long" * 50] * 6)), "select 1") == 1


def test_a_server_that_cannot_start_says_why(home):
    start(home)
    postgres.stop(home)
    (Cluster.under(home).data / "postgresql.auto.conf").write_text("shared_buffers = plenty\n")
    with pytest.raises(MedallionError, match=r"(?s)did not start.*shared_buffers.*server\.log"):
        start(home)


def test_what_a_killed_initdb_left_is_cleared_away(home):
    draft = Cluster.under(home).folder / "draft" / "data"
    draft.mkdir(parents=True)
    (draft / "PG_VERSION").write_text("15\n")
    assert ask(start(home), "select 1") == 1

import getpass
import json
import os
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

from medallion_lab.cli import medallion
from medallion_lab.errors import MedallionError, UsageError
from medallion_lab.warehouse.db import connect
from medallion_lab_tests.running import eventually
from medallion_lab_tests.shop import Shop


def ask(shop, *arguments):
    return CliRunner().invoke(medallion, ["--product", str(shop.folder), *arguments], env=shop.environment)


def test_a_run_publishes_though_nobody_reads_its_output(shop):
    shop.deliver(1, "A1,@,1")
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        command = [sys.executable, "-m", "medallion_lab.cli", "run"]
        code = subprocess.call(command, cwd=shop.folder, env=shop.environment, stdout=pipe, stderr=pipe)
    assert (code, shop.total) == (0, 1)


def test_what_the_terminal_cannot_show_is_escaped(shop, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    assert shop.command("""sql "select '李' as name" """) == 0
    assert shop.said.split()[:3] == ["name", "----", r"\u674e"]


def test_without_a_login_name_a_decision_asks_who_takes_it(shop, monkeypatch):
    monkeypatch.setattr(getpass, "getuser", {}.popitem)
    answer = ask(shop, "rollback", "--reason", "because")
    assert answer.exit_code == 2
    assert "--by NAME" in answer.output


def test_a_query_gives_valid_json_that_loses_nothing(shop):
    answer = ask(shop, "sql", "--json", r"select 'nan'::float as n, '\x00ff'::bytea as b")
    assert json.loads(answer.output) == [{"n": "NaN", "b": r"\x00ff"}]
    assert ask(shop, "sql", "--json", "select 1 as a, 2 as a").exit_code == 2


def test_a_commit_does_not_let_a_query_write(shop):
    assert "read-only" in str(ask(shop, "sql", "commit; create table t ()").exception)


@pytest.mark.parametrize("password", ["hunter@two", "hunter/two"])
def test_a_password_that_breaks_the_url_is_not_quoted_back(password):
    with pytest.raises(MedallionError, match="%40 and %2F"), connect(f"postgresql://me:{password}@127.0.0.1/db"):
        pass


@pytest.mark.parametrize("changes", [{}, {"owner": "others"}])
def test_another_folder_with_the_same_name_overwrites_nothing(shop, changes):
    shop.deliver(1, "A1,@,1")
    shop.run()
    other = Shop(shop.folder / "other", shop.url)
    other.define(**changes)
    other.deliver(1, "B1,@,5")
    with pytest.raises(UsageError, match="already has a product named shop"):
        other.run()
    assert (shop.total, shop.value("select outline ->> 'owner' from medallion.products")) == (1, "sales-data")


def test_a_scripts_background_run_ends_cleanly_when_it_is_told_to(shop):
    shop.define(revenue={"sql": "select day, amount as revenue from orders, pg_sleep(2)"})
    shop.deliver(1, "A1,@,1")
    command = ["sh", "-c", 'trap "" INT; exec "$@"', "-", sys.executable, "-m", "medallion_lab.cli", "run"]
    with subprocess.Popen(command, cwd=shop.folder, env=shop.environment, stderr=subprocess.PIPE, text=True) as run:
        eventually(lambda: shop.value("select count(*) from pg_stat_activity where wait_event = 'PgSleep'"))
        run.send_signal(signal.SIGTERM)
        assert "Interrupted" in run.communicate()[1]
    assert (run.returncode, shop.version) == (130, None)

import os
import stat
import subprocess
import sys

import pytest

ME = f"{os.getuid()}:{os.getgid()}"


@pytest.fixture
def prepare(root):
    def prepare(folder, user=ME):
        for name in ("database", "grafana", "cluster", "state"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        command = [sys.executable, root / "compose/prepare.py", user, folder, folder / "state"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    return prepare


def passwords(folder):
    return [
        file.read_text()
        for file in (
            folder / "database/password",
            *sorted(folder.glob("grafana/*")),
            folder / "cluster/broker",
            folder / "cluster/s3",
        )
    ]


def test_each_stack_gets_passwords_of_its_own_and_prints_none(prepare, tmp_path):
    results = prepare(tmp_path / "a"), prepare(tmp_path / "b")
    assert {(result.returncode, result.stdout, result.stderr) for result in results} == {(0, "", "")}
    assert len({*passwords(tmp_path / "a"), *passwords(tmp_path / "b")}) == 12


def test_a_second_start_keeps_the_passwords(prepare, tmp_path):
    prepare(tmp_path)
    first = passwords(tmp_path)
    assert prepare(tmp_path).returncode == 0
    assert passwords(tmp_path) == first


def test_libpq_gets_the_password_in_a_file_that_it_accepts(prepare, tmp_path):
    prepare(tmp_path)
    pgpass = tmp_path / "database/pgpass"
    assert pgpass.read_text() == f"postgres:*:medallion:medallion:{passwords(tmp_path)[0]}\n"
    assert stat.S_IMODE(pgpass.stat().st_mode) == 0o400


def test_a_user_name_is_refused_in_plain_words(prepare, tmp_path):
    result = prepare(tmp_path, "ada")
    assert (result.returncode, result.stderr) == (
        1,
        "MEDALLION_USER must be two numbers such as 1000:1000, not 'ada'.\n",
    )

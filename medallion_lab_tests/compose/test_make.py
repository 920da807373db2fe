"""Which commands `make up` and its kin give. Scripts that write down their arguments stand for the programs."""

import os
import shutil
import subprocess

import pytest

ENGINE = """case "$*" in
    "compose config --services") printf 'code\\nloki\\ngrafana\\n' ;;
    "compose port grafana 3000") echo 127.0.0.1:3001 ;;
    "compose up --build"*) echo "as $MEDALLION_USER for $MEDALLION_PRODUCT" ;;
esac"""


@pytest.fixture
def make(root, tmp_path):
    shutil.copytree(root / "compose", tmp_path / "compose")
    shutil.copy(root / "Makefile", tmp_path)
    programs, calls = tmp_path / ".venv/bin", tmp_path / "calls"
    programs.mkdir(parents=True)
    for name in ("calls", "pyproject.toml", "requirements.txt", ".venv/bin/uv", ".venv/installed"):
        (tmp_path / name).touch()

    def make(*arguments, docker):
        for name, body in {"docker": docker, "medallion": ""}.items():
            (programs / name).write_text(f'#!/bin/sh\necho "{name} $*" >> "{calls}"\n{body}\n')
            (programs / name).chmod(0o755)
        environment = {"PATH": f"{programs}:{os.defpath}", "MEDALLION_DOCKER_TIMEOUT": "2"}
        command = [shutil.which("make"), *arguments]
        result = subprocess.run(
            command, cwd=tmp_path, env=environment, input="", capture_output=True, text=True, check=False
        )
        return result, calls.read_text().splitlines()

    return make


@pytest.fixture
def product(tmp_path):
    (tmp_path / "my shop").mkdir()
    (tmp_path / "my shop/product.yaml").touch()
    return tmp_path / "my shop"


@pytest.mark.parametrize("docker", ["exit 1", "exec sleep 600"], ids=["absent", "silent"])
def test_without_an_engine_up_says_so_and_runs_medallion_up(make, docker):
    result, calls = make("up", docker=docker)
    assert (result.returncode, result.stderr) == (0, "No Docker engine answers, so this runs without Docker.\n")
    assert calls == ["docker ps --quiet", "medallion up"]


def test_without_an_engine_commands_act_on_the_same_product(make, product):
    _, calls = make("medallion", "ARGS=status --json", "MEDALLION_PRODUCT=my shop", docker="exit 1")
    assert calls[-1] == f"medallion --product {product} status --json"


def test_with_an_engine_up_uses_compose_and_tells_how_to_log_in(make):
    result, calls = make("up", docker=ENGINE)
    assert "docker compose up --build --wait code grafana" in calls
    assert "http://127.0.0.1:3001\n                Log in as admin. The password:  make password\n" in result.stdout
    assert "medallion up" not in calls


def test_the_containers_run_as_the_owner_of_the_mounted_product(make, product):
    result, _ = make("up", "MEDALLION_PRODUCT=my shop", docker=ENGINE)
    assert f"as {product.stat().st_uid}:{product.stat().st_gid} for {product}\n" in result.stdout


def test_up_succeeds_without_loki(make):
    result, _ = make("up", docker=f'[ "$*" != "compose up --wait loki" ] || exit 1\n{ENGINE}')
    assert (result.returncode, result.stderr[:13]) == (0, "Loki is down.")


def test_up_fails_when_another_service_does(make):
    result, _ = make("up", docker=f'[ "$3" != --build ] || exit 1\n{ENGINE}')
    assert result.returncode != 0
    assert "The stack is not healthy" in result.stderr


def test_a_folder_without_a_product_starts_nothing(make):
    result, calls = make("up", "MEDALLION_PRODUCT=typo", docker=ENGINE)
    assert "typo has none" in result.stderr
    assert calls == []


def test_commands_run_in_the_code_server(make):
    assert make("medallion", "ARGS=status", docker=ENGINE)[1][-1] == "docker compose exec -T code medallion status"


def test_down_keeps_the_volumes(make):
    assert "docker compose down" in make("down", docker=ENGINE)[1]


def test_the_demo_never_asks_for_docker(make):
    assert make("demo", docker=ENGINE)[1] == ["medallion demo"]

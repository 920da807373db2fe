import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def program():
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not on PATH")


@pytest.fixture(scope="session")
def configure(root, program, tmp_path_factory):
    """What Compose makes of the file, given these variables and no others."""
    home = tmp_path_factory.mktemp("docker")

    def configure(**variables):
        command = [program("docker-compose"), "--env-file", os.devnull, "config", "--format=json"]
        environment = {"HOME": str(home), "DOCKER_HOST": f"unix://{home}/no-engine", **variables}
        result = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True, check=False)
        assert (result.returncode, result.stderr) == (0, "")
        return json.loads(result.stdout)

    return configure


@pytest.fixture(scope="session")
def services(configure):
    return configure()["services"]

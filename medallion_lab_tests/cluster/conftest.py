import shutil
import subprocess
import uuid
from dataclasses import replace

import pytest
import s3fs

from medallion_lab.stack.ports import LOOPBACK, free_port, is_listening
from medallion_lab_tests.cluster.machines import PASSWORD
from medallion_lab_tests.running import eventually


@pytest.fixture(scope="session")
def store(s3_options):
    return s3fs.S3FileSystem(**s3_options, skip_instance_cache=True, use_listings_cache=False)


@pytest.fixture
def bucket(shop, store, s3_options, monkeypatch):
    """The shop keeps its Bronze under this address. Each bucket costs the server volumes, so tests share one."""
    url = f"s3://ready/{uuid.uuid4().hex}"
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_options["endpoint_url"])
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", s3_options["key"])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", s3_options["secret"])
    monkeypatch.setenv("MEDALLION_BRONZE_URL", url)
    shop.settings = replace(shop.settings, bronze=url)
    return url


@pytest.fixture
def broker(tmp_path_factory, monkeypatch):
    program, port = shutil.which("redis-server") or pytest.skip("redis-server is not installed"), free_port()
    command = [program, "--bind", LOOPBACK, "--port", str(port), "--requirepass", PASSWORD, "--save", ""]
    with subprocess.Popen(command, cwd=tmp_path_factory.mktemp("redis"), stdout=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: is_listening(port))
            url = f"redis://:{PASSWORD}@{LOOPBACK}:{port}/0"
            monkeypatch.setenv("MEDALLION_BROKER_URL", url)
            yield url
        finally:
            server.kill()

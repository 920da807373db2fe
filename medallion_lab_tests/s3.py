"""A real S3 server on loopback."""

import json
import shutil
import subprocess
from contextlib import contextmanager, suppress

import pytest
import s3fs

from medallion_lab.stack.ports import LOOPBACK, free_port
from medallion_lab_tests.running import eventually

KEY, SECRET = "test-key", "test-secret"


@contextmanager
def s3_server(folder):
    """Give fsspec's options for it."""
    if not shutil.which("weed"):
        pytest.skip("SeaweedFS (weed) is not installed")
    login = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [login]}))
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    flags = {**ports, "ip": LOOPBACK, "ip.bind": LOOPBACK, "dir": folder, "s3.config": folder / "s3.json"}
    flags |= {"s3": "true", "s3.port.iceberg": 0, "master.telemetry": "false", "master.volumeSizeLimitMB": 64}
    flags |= {"master.peers": "none", "volume.max": 64}
    options = {"endpoint_url": f"http://{LOOPBACK}:{ports['s3.port']}", "key": KEY, "secret": SECRET}
    store = s3fs.S3FileSystem(**options, skip_instance_cache=True, config_kwargs={"retries": {"max_attempts": 1}})

    def ready():
        with suppress(Exception):
            store.makedirs("ready", exist_ok=True)
            return store.pipe_file("ready/yes", b"1") or True

    command = ["weed", "server", *(f"-{name}={value}" for name, value in flags.items())]
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server:
        try:
            eventually(ready)
            yield options
        finally:
            server.kill()

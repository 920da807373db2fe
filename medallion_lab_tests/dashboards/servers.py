"""Real servers on loopback, which are always stopped."""

import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from threading import Thread

import pytest
import requests
import yaml

from medallion_lab.observe.exporter import Exporter
from medallion_lab.observe.metrics import Options
from medallion_lab.stack.ports import LOOPBACK, free_port
from medallion_lab_tests.dashboards.boards import ROOT
from medallion_lab_tests.running import eventually


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not on PATH")


def answers(url):
    with suppress(requests.RequestException):
        return requests.get(url, timeout=5).ok
    return False


@contextmanager
def serving(command, folder, ready_url):
    log = folder / "server.log"
    with log.open("a") as out, subprocess.Popen(command, cwd=folder, stdout=out, stderr=out) as process:
        try:
            eventually(lambda: process.poll() is not None or answers(ready_url))
            assert process.poll() is None, log.read_text()
            yield
        finally:
            process.kill()


@contextmanager
def exporting(settings, port):
    with Exporter((LOOPBACK, port), settings, Options("http://127.0.0.1:3000")) as exporter:
        Thread(target=exporter.serve_forever).start()
        try:
            yield
        finally:
            exporter.shutdown()


class Loki:
    """Runs on the committed configuration, with only its places and the ruler's pace changed."""

    def __init__(self, folder, alertmanager_url):
        self.program, self.folder, port = program("loki"), folder, free_port()
        self.url = f"http://{LOOPBACK}:{port}"
        text = (ROOT / "loki/loki.yaml").read_text()
        config = yaml.safe_load(text.replace(" /loki", f" {folder}").replace(" /etc/loki", f" {ROOT}/loki"))
        config["server"] |= {"http_listen_address": LOOPBACK, "grpc_listen_address": LOOPBACK}
        config["server"] |= {"http_listen_port": port, "grpc_listen_port": free_port()}
        config["ruler"] |= {"alertmanager_url": alertmanager_url, "evaluation_interval": "1s"}
        (folder / "loki.yaml").write_text(yaml.safe_dump(config))

    def running(self):
        return serving([self.program, "-config.file=loki.yaml"], self.folder, f"{self.url}/ready")

    def ask(self, query, days=1):
        now = int(time.time())
        period = {"start": now - days * 86400, "end": now + 300, "step": 300, "limit": 5000}
        answer = requests.get(f"{self.url}/loki/api/v1/query_range", {"query": query, **period}, timeout=30)
        assert answer.ok, answer.text
        return answer.json()["data"]["result"]

    def lines(self, query, days=1):
        return sorted(value[1] for stream in self.ask(query, days) for value in stream["values"])

"""The real exporter, Prometheus and Alertmanager, on the shipped files with shorter intervals."""

import json
import os
import sys
import urllib.request
from contextlib import contextmanager
from threading import Thread

import yaml

from medallion_lab.observe.exporter import Exporter
from medallion_lab.observe.metrics import Options
from medallion_lab.stack import monitoring, ports, processes
from medallion_lab.stack.monitoring import ALERTMANAGER_PORT, METRICS_PORT, PROMETHEUS_PORT
from medallion_lab_tests.running import eventually

OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def get(url):
    with OPENER.open(url, timeout=30) as response:
        return response.read().decode()


@contextmanager
def in_thread(settings):
    with Exporter((ports.LOOPBACK, 0), settings, Options("")) as exporter:
        Thread(target=exporter.serve_forever, args=(0.05,)).start()
        try:
            yield exporter
        finally:
            exporter.shutdown()


class Alerting:
    def __init__(self, folder, url, receiver):
        self.folder, self.url, self.receiver = folder, url, receiver
        self.ports = {setting: ports.free_port() for setting in (METRICS_PORT, PROMETHEUS_PORT, ALERTMANAGER_PORT)}

    def start(self):
        routes = yaml.safe_load(monitoring.alertmanager_config({METRICS_PORT: self.receiver.server_port}))
        routes["route"] |= {"group_wait": "1s", "group_interval": "500ms"}
        rules = yaml.safe_load((monitoring.shipped() / "rules.yml").read_text())
        for rule in rules["groups"][0]["rules"]:
            rule.update({"for": "3s"} if "for" in rule else {})
        (self.folder / "rules.yml").write_text(yaml.safe_dump(rules))
        config = yaml.safe_load(monitoring.prometheus_config(self.ports))
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "250ms"}
        config["rule_files"] = [str(self.folder / "rules.yml")]
        self.start_exporter()
        for name, command, content, setting in (
            ("alertmanager", monitoring.alertmanager_command, routes, ALERTMANAGER_PORT),
            ("prometheus", monitoring.prometheus_command, config, PROMETHEUS_PORT),
        ):
            line = command(self.folder / name, yaml.safe_dump(content), self.ports[setting])
            # Until it has found Alertmanager, Prometheus drops alerts, and by default sends them again a minute later.
            resend = ["--rules.alert.resend-delay=5s"] if name == "prometheus" else []
            processes.Family(self.folder, name).start([*line, *resend], {})

    def start_exporter(self):
        variables = {"MEDALLION_DATABASE_URL": self.url, METRICS_PORT.variable: str(self.ports[METRICS_PORT])}
        command = [sys.executable, "-m", "medallion_lab.cli", "service", "exporter"]
        processes.Family(self.folder, "exporter").start(command, os.environ | variables)
        eventually(lambda: ports.is_listening(self.ports[METRICS_PORT]))

    def stop_exporter(self):
        processes.stop([processes.Family(self.folder, "exporter")])

    def heard(self):
        return json.loads(get(f"http://{ports.LOOPBACK}:{self.receiver.server_port}/alerts"))

    def wait(self, alert, status="firing"):
        """Until that is the last that was heard of the alert."""

        def last():
            same = [each for each in self.heard() if each["labels"]["alertname"] == alert]
            return same and same[-1]["status"] == status and same[-1]

        return eventually(last)


@contextmanager
def alerting(folder, settings):
    """The receiver is a second exporter, so that it hears while the first is down."""
    folder.mkdir()
    with in_thread(settings) as receiver:
        try:
            stack = Alerting(folder, settings.database_url, receiver)
            stack.start()
            yield stack
        finally:
            processes.stop(processes.recorded(folder))

import pytest
import requests

from medallion_lab.errors import MedallionError, UsageError
from medallion_lab.observe.exporter import serve
from medallion_lab.settings import Settings
from medallion_lab.stack import control, ports
from medallion_lab.stack.monitoring import METRICS_PORT
from medallion_lab_tests.metrics.alerting import in_thread


@pytest.fixture
def exporter(tmp_path, server_url):
    """Of a database that does not exist."""
    with in_thread(Settings(tmp_path, f"{server_url}_missing")) as running:
        yield running


def ask(exporter, method, path, **options):
    with requests.Session() as session:
        session.trust_env = False
        return session.request(method, f"http://{ports.LOOPBACK}:{exporter.server_port}{path}", **options)


def test_without_the_ledger_a_scrape_says_so_and_nothing_else(exporter):
    lines = ask(exporter, "GET", "/metrics").text.splitlines()
    assert [line for line in lines if not line.startswith("#")] == ["medallion_ledger_up 0.0"]
    assert ask(exporter, "GET", "/health").status_code == 503


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/alerts/crm", {"json": {"alerts": [{"status": "odd"}]}}, 400),
        ("/alerts/crm", {"data": '{"alerts": []}'}, 415),
        ("/alerts/", {"json": {"alerts": []}}, 404),
    ],
)
def test_the_receiver_refuses_what_is_no_notification(exporter, path, body, status):
    assert ask(exporter, "POST", path, **body).status_code == status
    assert ask(exporter, "GET", "/alerts").json() == []


@pytest.mark.parametrize("hours", ["soon", "0", "nan"])
def test_a_limit_that_is_no_number_of_hours_is_refused(exporter, monkeypatch, hours):
    monkeypatch.setenv("MEDALLION_STALE_AFTER_HOURS", hours)
    with pytest.raises(UsageError, match="must be a number of hours"):
        serve(exporter.settings, ports.LOOPBACK, exporter.server_port, "")


def test_a_usual_port_that_is_taken_is_left_but_a_chosen_one_is_refused(exporter, tmp_path, monkeypatch):
    taken = METRICS_PORT._replace(default=exporter.server_port)
    monkeypatch.setattr(control, "PORTS", (taken,))
    stack = control.Stack(exporter.settings, tmp_path)
    assert stack.lay_out(tmp_path).ports[taken] != exporter.server_port
    monkeypatch.setenv(taken.variable, str(exporter.server_port))
    with pytest.raises(MedallionError, match="is taken"):
        stack.lay_out(tmp_path)

import time
from collections import defaultdict

import pytest
from dagster._daemon.types import DaemonHeartbeat

from medallion_lab.contract.load import load_product
from medallion_lab.defs.instance import open_instance
from medallion_lab.defs.operator import open_operator
from medallion_lab.pipeline.run import Listener
from medallion_lab.settings import Settings
from medallion_lab.stack import monitoring
from medallion_lab_tests.conftest import administer
from medallion_lab_tests.metrics.alerting import alerting, get
from medallion_scenarios.catalog import find
from medallion_scenarios.workspace import copy_product

pytestmark = pytest.mark.skipif(
    not all(map(monitoring.program, monitoring.PROGRAMS)), reason="Prometheus and Alertmanager are not installed"
)
ORDERS = 17_500  # So that 847 are under 5% of a day.


def test_each_incident_reaches_its_owner_once_and_resolves_whatever_restarts(tmp_path, server_url, database_url):
    settings, database = Settings(tmp_path, database_url), database_url.rpartition("/")[2]
    copy_product(tmp_path / "lab")
    with (
        alerting(tmp_path / "stack", settings) as stack,
        open_operator(load_product(tmp_path / "lab"), settings, Listener()) as operator,
    ):

        def play(number):
            return find(number).play(operator, Listener(), orders=ORDERS)["version"]

        play("02")
        stack.wait("RuleFailing")
        stack.wait("DaemonDown")
        with open_instance(operator.db, settings) as instance:
            instance.add_daemon_heartbeat(DaemonHeartbeat(time.time() + 3600, "SENSOR", "daemon", []))
        play("03a")
        stack.wait("RecordsQuarantined")
        stack.wait("DaemonDown", "resolved")
        play("04")
        stack.wait("PartitionBlocked")

        stack.stop_exporter()
        assert stack.wait("ExporterDown")["receiver"] == "platform-urgent"
        administer(server_url, f"alter database {database} allow_connections false")
        stack.start_exporter()
        stack.wait("LedgerUnreachable")
        administer(server_url, f"alter database {database} allow_connections true")
        stack.wait("LedgerUnreachable", "resolved")

        served = play("05")
        rejection = stack.wait("CandidateRejected")["annotations"]
        assert get(rejection["runbook_url"]).startswith("# CandidateRejected")
        operator.db.execute("update medallion.incidents set opened_at = now() - interval '2 h' where layer = 'gold'")
        stack.wait("IncidentUnresolved")
        play("06")
        for alert in ("RecordsQuarantined", "PartitionBlocked", "CandidateRejected", "IncidentUnresolved"):
            stack.wait(alert, "resolved")

        play("08")  # Its quarantine, by customer_id_required, follows from the block and must not be heard of.
        stack.wait("PartitionBlocked")
        play("06")
        stack.wait("PartitionBlocked", "resolved")

        heard = defaultdict(list)
        for each in (each for each in stack.heard() if "product" in each["labels"]):
            heard[each["receiver"], each["labels"]["alertname"], each["labels"].get("rule")].append(each["status"])
        run = operator.db.value("select run_id from medallion.incidents where layer = 'gold'")
    expected = [
        ("crm", "RuleFailing", "email_format"),
        ("logistics", "RecordsQuarantined", "postal_code_format"),
        ("sales-data-urgent", "PartitionBlocked", "columns_present"),
        ("finance-urgent", "CandidateRejected", "revenue_stable"),
        ("escalation", "IncidentUnresolved", "revenue_stable"),
        ("sales-data-urgent", "PartitionBlocked", "block_above"),
    ]
    assert heard == {alert: ["firing", "resolved"] for alert in expected}
    assert rejection["expected"] == "sum(revenue) is down by at most 30%"
    assert "sum(revenue) fell 7" in rejection["observed"]
    assert (rejection["served_version"], rejection["affected_gold"]) == (str(served), "daily_revenue")
    assert rejection["affected_exposures"] == "executive_dashboard"
    assert "medallion approve" in rejection["next_step"]
    assert rejection["run_url"] == f"http://127.0.0.1:3000/runs/{run}"

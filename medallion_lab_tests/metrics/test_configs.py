import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from medallion_lab.stack.monitoring import shipped

pytestmark = pytest.mark.skipif(
    not (shutil.which("promtool") and shutil.which("amtool")), reason="promtool and amtool are not installed"
)
HERE = Path(__file__).parent
MANUAL = (HERE.parents[1] / "docs" / "alerts.md").read_text()
ALERTS = [r for r in yaml.safe_load((shipped() / "rules.yml").read_text())["groups"][0]["rules"] if "alert" in r]


def tool(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_shipped_files_are_valid():
    tool("promtool", "check", "config", shipped() / "prometheus.yml")
    tool("amtool", "check-config", shipped() / "alertmanager.yml")


def test_the_rules_fire_and_resolve_when_they_should():
    tool("promtool", "test", "rules", HERE / "rules_test.yml")


@pytest.mark.parametrize(
    ("labels", "receiver"),
    [
        ("owner=finance severity=critical", "finance-urgent"),
        ("owner=finance severity=error", "finance"),
        ("owner=crm severity=warning", "crm"),
        ("owner=platform severity=critical", "platform-urgent"),
        ("owner=stranger severity=critical", "unassigned-urgent"),
        ("owner=stranger severity=error", "unassigned"),
        ("alertname=IncidentUnresolved owner=finance severity=critical", "escalation"),
        ("alertname=OutageUnresolved owner=platform severity=critical", "escalation"),
        ("alertname=IncidentExplained", "nobody"),
    ],
)
def test_an_alert_has_one_receiver_by_owner_and_severity(labels, receiver):
    config = f"--config.file={shipped() / 'alertmanager.yml'}"
    assert tool("amtool", "config", "routes", "test", config, *labels.split()).strip() == receiver


@pytest.mark.parametrize("kind", ["slack_configs", "email_configs", "webhook_configs"])
def test_the_manuals_receivers_can_replace_the_shipped_ones(kind, tmp_path):
    (example,) = [block for block in re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL) if kind in block]
    config = yaml.safe_load((shipped() / "alertmanager.yml").read_text())
    config["receivers"] = list({r["name"]: r for r in config["receivers"] + yaml.safe_load(example)}.values())
    (tmp_path / "alertmanager.yml").write_text(yaml.safe_dump(config))
    tool("amtool", "check-config", tmp_path / "alertmanager.yml")


@pytest.mark.parametrize("rule", ALERTS, ids=lambda rule: rule["alert"])
def test_every_alert_has_a_runbook(rule):
    file = f"{rule['alert']}.md"
    assert rule["annotations"]["runbook_url"].endswith(f"/user/{file}")
    headings = re.findall(r"^## (.*)", (shipped() / "runbooks" / file).read_text(), re.MULTILINE)
    assert headings == ["Meaning", "Impact", "Diagnosis", "Mitigation"]
    assert f"runbooks/{file}" in MANUAL

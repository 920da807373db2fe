import re
import subprocess
from pathlib import Path

ONE_SHOT = {"prepare", "grants"}
SERVERS = {"postgres", "code", "webserver", "daemon", "exporter", "prometheus", "alertmanager", "loki", "grafana"}


def mounts(services):
    return [(name, mount) for name, service in services.items() for mount in service["volumes"]]


def test_every_image_is_pinned_to_a_release(services, root):
    images = [service["image"] for service in services.values() if "build" not in service]
    images += re.findall(r"^FROM (\S+:\S+)", (root / "Dockerfile").read_text(), re.MULTILINE)
    assert len(images) == 6
    assert [
        image for image in images if not re.fullmatch(r"[\w/]+:v?\d+\.\d+\.\d+\S*|postgres:\d+\.\d+\S*", image)
    ] == []


def test_every_server_has_a_health_check(services):
    assert services.keys() == SERVERS | ONE_SHOT
    assert {name for name, service in services.items() if service.get("healthcheck", {}).get("test")} == SERVERS


def test_ports_are_open_to_this_machine_only(services):
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert {port.get("host_ip") for port in ports} == {"127.0.0.1"}
    assert len({port["published"] for port in ports}) == len(ports)
    assert {service.get("network_mode") for service in services.values()} == {None, "none"}


def test_the_host_lends_only_files_of_the_clone_and_only_to_read(services, root):
    lent = [mount for _, mount in mounts(services) if mount["type"] == "bind"]
    assert {Path(mount["source"]).relative_to(root).parts[0] for mount in lent} == {"prometheus", "loki", "grafana"}
    assert [mount for mount in lent if not (Path(mount["source"]).exists() and mount.get("read_only"))] == []
    assert "docker.sock" not in str(services)


def test_each_file_that_a_flag_names_is_mounted(services):
    named = [
        Path(mount["source"], Path(path).relative_to(mount["target"]))
        for name, mount in mounts(services)
        for path in re.findall(r"=(/etc/[\w./]+)", str(services[name].get("command")))
        if Path(path).is_relative_to(mount["target"])
    ]
    assert len(named) == 4
    assert [path for path in named if not path.exists()] == []


def test_only_the_preparation_runs_as_root(services, root):
    users = {name: service["user"] for name, service in services.items() if "build" in service}
    assert users.pop("prepare") == "0:0"
    assert set(users.values()) == {"1000:1000"}
    assert "\nUSER 1000:1000\n" in (root / "Dockerfile").read_text()


def test_no_password_is_in_the_configuration(services):
    environment = [item for service in services.values() for item in service.get("environment", {}).items()]
    assert {Path(value).parts[1] for name, value in environment if re.search("PASS|SECRET", name)} == {"secrets"}
    assert [value for _, value in environment if re.search(r"://[^/]*:[^/]*@", value or "")] == []


def test_grafana_cannot_read_the_password_of_the_ledgers_owner(services):
    holders = {name for name, mount in mounts(services) if mount["source"] == "database-secret"}
    assert holders == {"prepare", "postgres", "grants", "code", "webserver", "daemon", "exporter"}


def test_nothing_waits_for_loki(services):
    awaited = {other for service in services.values() for other in service.get("depends_on", ())}
    assert awaited == {"prepare", "postgres", "grants", "code", "alertmanager"}


def test_whatever_exits_is_awaited_as_finished(services):
    """Otherwise `up --wait` takes its exit for a failure."""
    waits = [wait for service in services.values() for wait in service.get("depends_on", {}).items()]
    assert {name for name, wait in waits if wait["condition"] == "service_completed_successfully"} == ONE_SHOT


def test_dagsters_services_share_the_product_the_state_and_the_database(configure, tmp_path):
    services = configure(MEDALLION_PRODUCT=str(tmp_path))["services"]
    dagster = {name: services[name] for name in ("code", "webserver", "daemon")}
    shared = {(mount["source"], mount["target"]) for _, mount in mounts(dagster)}
    shared.remove(("cluster-secrets", "/secrets/cluster"))  # Only the code server has it.
    assert shared == {(str(tmp_path), "/product"), ("state", "/state"), ("database-secret", "/secrets/database")}
    assert len(mounts(dagster)) == len(shared) * len(dagster) + 1
    assert len({service["environment"]["MEDALLION_DATABASE_URL"] for service in dagster.values()}) == 1
    assert {service["command"][-1] for service in dagster.values()} == {"--code-host=code"}


def test_a_mounted_product_shares_no_volume_with_the_lab(configure, tmp_path):
    lab, own = configure()["volumes"], configure(MEDALLION_PRODUCT=str(tmp_path))["volumes"]
    assert {volume["name"] for volume in lab.values()}.isdisjoint(volume["name"] for volume in own.values())


def test_a_products_variables_reach_its_runs_but_do_not_move_the_ledger(configure, services, tmp_path):
    (tmp_path / ".env").write_text("ERP_URL=erp\nMEDALLION_DATABASE_URL=other\nMEDALLION_HOME=other\n")
    environment = configure(MEDALLION_PRODUCT=str(tmp_path))["services"]["code"]["environment"]
    assert environment == {**services["code"]["environment"], "ERP_URL": "erp"}


def test_the_workflow_passes_actionlint(program, root):
    command = [program("actionlint"), root / ".github/workflows/ci.yml"]
    result = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (0, "")

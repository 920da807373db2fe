import re

import pytest

SHARED = ("MEDALLION_BROKER_URL", "MEDALLION_BRONZE_URL", "MEDALLION_DATABASE_URL", "AWS_ENDPOINT_URL")


@pytest.fixture(scope="module")
def cluster(configure):
    return configure(COMPOSE_PROFILES="cluster")["services"]


def test_the_profile_adds_checked_servers_that_open_no_port(cluster, services):
    added = {name: service for name, service in cluster.items() if name not in services}
    assert {name: ("healthcheck" in s, "ports" in s) for name, s in added.items()} == dict.fromkeys(
        ("worker", "redis", "s3"), (True, False)
    )


def test_only_the_profile_sends_steps_and_bronze_away(cluster, services):
    launcher, worker = ([cluster[name]["environment"][key] for key in SHARED] for name in ("code", "worker"))
    assert launcher == worker
    assert services["code"]["environment"].keys() & SHARED == {"MEDALLION_DATABASE_URL"}


def test_workers_write_to_no_shared_folder(cluster):
    assert cluster["worker"]["deploy"]["replicas"] == 2
    assert [mount for mount in cluster["worker"]["volumes"] if not mount.get("read_only")] == []


def test_the_profile_keeps_its_passwords_in_files(cluster):
    environment = cluster["worker"]["environment"]
    assert [value for name, value in environment.items() if re.search("PASS|SECRET|CREDENTIALS", name)] == [
        "/secrets/cluster/aws",
        "/secrets/cluster/broker",
        "/secrets/database/pgpass",
    ]

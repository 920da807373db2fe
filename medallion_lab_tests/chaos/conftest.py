import os
import random
import uuid

import pytest

from medallion_lab.stack import postgres
from medallion_lab_tests.chaos.campaign import Campaign, rehearse
from medallion_lab_tests.chaos.processes import FORKS
from medallion_lab_tests.chaos.server import Server
from medallion_lab_tests.chaos.world import World
from medallion_lab_tests.conftest import administer

SEED = int(os.environ.get("CHAOS_SEED", "1"))


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("chaos"))
    try:
        # No machine crashes here, so nothing needs the disk. Autovacuum's locks would pass for a publication's.
        settings = ("alter system set fsync = off", "alter system set autovacuum = off", "select pg_reload_conf()")
        administer(server.start(), *settings)
        yield server
    finally:
        postgres.stop(server.home)


@pytest.fixture(autouse=True)
def no_survivors():
    """A test that fails may leave a process held at its moment, and pytest would wait for it for ever."""
    earlier = set(FORKS.active_children())
    yield
    for process in set(FORKS.active_children()) - earlier:
        process.kill()


def new_world(server, folder):
    url, name = server.start(), f"chaos_{uuid.uuid4().hex}"
    administer(url, f"create database {name}")
    return World(folder, f"{url.rpartition('/')[0]}/{name}", random.Random(SEED))


@pytest.fixture
def world(server, tmp_path):
    return new_world(server, tmp_path)


@pytest.fixture(scope="session")
def rehearsed(server, tmp_path_factory):
    world = new_world(server, tmp_path_factory.mktemp("world"))
    return world, rehearse(world)


@pytest.fixture
def campaign(rehearsed, server):
    """Each goes on with the world that the last one left."""
    return Campaign(server, *rehearsed)

import os
import signal
import uuid
from contextlib import closing

import psycopg2
import pytest
from psycopg2 import sql

from medallion_lab.settings import Settings
from medallion_lab.stack import postgres


def pytest_configure():
    # Before collection, so that no test or child process can reach the developer's own home or database.
    for name in list(os.environ):
        if name.startswith(("MEDALLION_", "PG", "AWS_")) or name == "DAGSTER_HOME":
            del os.environ[name]
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    signal.signal(signal.SIGINT, signal.default_int_handler)  # As the command does: Dagster copies it to SIGTERM.


def administer(url, *statements):
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        for statement in statements:
            connection.cursor().execute(statement)


@pytest.fixture(scope="session")
def server_url(tmp_path_factory):
    """A private PostgreSQL for this worker."""
    home = tmp_path_factory.mktemp("server")
    try:
        url = postgres.database_url(Settings(home, None))
        administer(url, "alter system set fsync = off", "select pg_reload_conf()")
        yield url
    finally:
        postgres.stop(home)


@pytest.fixture
def database_url(server_url):
    """An empty database for this test."""
    name = f"test_{uuid.uuid4().hex}"
    administer(server_url, sql.SQL("create database {}").format(sql.Identifier(name)))
    yield f"{server_url.rpartition('/')[0]}/{name}"
    administer(server_url, sql.SQL("drop database {} with (force)").format(sql.Identifier(name)))


@pytest.fixture
def shop(tmp_path, database_url):
    from medallion_lab_tests.shop import Shop

    return Shop(tmp_path, database_url)


@pytest.fixture(scope="session")
def s3_options(tmp_path_factory):
    from medallion_lab_tests.s3 import s3_server

    with s3_server(tmp_path_factory.mktemp("s3")) as options:
        yield options

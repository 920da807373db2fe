from contextlib import closing
from types import SimpleNamespace

import psycopg2
import pytest

from medallion_lab.contract.load import load_product
from medallion_lab.defs.operator import open_operator
from medallion_lab.ledger import open_ledger
from medallion_lab.pipeline.run import Listener
from medallion_lab.settings import Settings
from medallion_lab.warehouse import roles
from medallion_lab_tests.conftest import administer
from medallion_scenarios.catalog import find
from medallion_scenarios.workspace import copy_product

PASSWORD = "it's 100% $afe"


@pytest.fixture(scope="session")
def lab(tmp_path_factory, server_url):
    """Releases, a fix, a rejection and a recovery; then records are left in quarantine."""
    home = tmp_path_factory.mktemp("dashboards")
    administer(server_url, "create database dashboards")
    settings = Settings(home, f"{server_url.rpartition('/')[0]}/dashboards")
    copy_product(home / "lab")
    with open_operator(load_product(home / "lab"), settings, Listener()) as operator:
        for number in ("01", "02", "03", "04", "05", "06", "03a"):
            find(number).play(operator, Listener(), orders=20_000)
    with open_ledger(settings) as db:
        roles.grant_monitor(db, PASSWORD, "http://localhost:3000")
        yield SimpleNamespace(settings=settings, db=db)


@pytest.fixture
def monitor(lab):
    """Gives a query's rows, as Grafana's role sees them."""
    with closing(psycopg2.connect(lab.settings.database_url, user=roles.MONITOR, password=PASSWORD)) as connection:
        connection.autocommit = True

        def ask(query):
            with connection.cursor() as cursor:
                cursor.execute(query)
                return cursor.fetchall()

        yield ask

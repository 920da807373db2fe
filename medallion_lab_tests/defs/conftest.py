import pytest

from medallion_lab.defs.instance import URL_VARIABLE, open_instance
from medallion_lab.ledger import open_ledger


@pytest.fixture
def instance(shop, monkeypatch):
    monkeypatch.setenv("MEDALLION_DATABASE_URL", shop.url)
    monkeypatch.setenv("MEDALLION_HOME", str(shop.settings.home))
    monkeypatch.setenv(URL_VARIABLE, "")
    with open_ledger(shop.settings) as db, open_instance(db, shop.settings) as instance:
        yield instance

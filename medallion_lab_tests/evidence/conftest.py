import os

import pytest

STABLE = {"name": "stable", "change": "sum(revenue)", "max_drop": "30%"}


@pytest.fixture(autouse=True)
def no_endpoint(monkeypatch):
    for name in [name for name in os.environ if name.startswith("OPENLINEAGE_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def rejected(shop):
    """Version 1 is served with one record in quarantine, and candidate 2 is rejected for a drop of 75%."""
    shop.define(
        revenue={"slice": "day", "rules": [STABLE]},
        exposures={"board": {"reads": ["revenue"]}},
    )
    shop.deliver(1, "a,@,100", "b,@,-5")
    assert shop.run() == 0
    shop.deliver(2, "c,@,25")
    assert shop.run() == 3
    return shop

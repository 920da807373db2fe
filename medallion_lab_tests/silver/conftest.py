import pytest

from medallion_lab_tests.silver.helpers import discrepancies


@pytest.fixture
def shop(shop):
    """However a test ends, the accounts add up and the quarantine agrees with them."""
    yield shop
    assert discrepancies(shop) == []

import pytest

from medallion_lab.contract.load import load_product
from medallion_lab.defs.operator import open_operator
from medallion_lab.pipeline.run import Listener
from medallion_lab.settings import Settings
from medallion_scenarios.workspace import copy_product


@pytest.fixture
def lab_folder(tmp_path):
    copy_product(tmp_path / "lab")
    return tmp_path / "lab"


@pytest.fixture
def operator(lab_folder, database_url):
    with open_operator(load_product(lab_folder), Settings(lab_folder.parent, database_url), Listener()) as opened:
        yield opened


@pytest.fixture
def newcomer(shop):
    """Commands typed in a folder that has no product."""
    (shop.folder / "product.yaml").unlink()
    return shop

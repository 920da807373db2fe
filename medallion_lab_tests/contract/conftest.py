import textwrap

import pytest

from medallion_lab.contract.load import load_product
from medallion_lab.errors import ProductError
from medallion_lab.gate.engine import open_engine
from medallion_lab.gate.vet import vet_dataset

PRODUCT = """\
name: shop
owner: sales-data
datasets:
  orders:
    source: {files: "inbox/{date}.csv"}
    key: [order_id]
    columns:
      order_id: {type: text}
      day: {type: date}
      amount: {type: "decimal(12,2)"}
      email: {type: text, sensitive: true}
"""


@pytest.fixture(scope="package")
def engine():
    with open_engine("UTC") as engine:
        yield engine


@pytest.fixture
def load(tmp_path, engine):
    """Load and vet the usual product with `more` as its line 12, and with one piece of text replaced."""

    def load(more="", indent=0, replace=("", "")):
        (tmp_path / "product.yaml").write_text(PRODUCT.replace(*replace) + textwrap.indent(more, " " * indent))
        product = load_product(tmp_path)
        for dataset in product.datasets.values():
            vet_dataset(engine, dataset)
        return product

    return load


@pytest.fixture
def refusal(load):
    def refusal(*args, **options):
        with pytest.raises(ProductError) as caught:
            load(*args, **options)
        return str(caught.value)

    return refusal

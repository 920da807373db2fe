"""`product.yaml` as typed, validated models."""

from medallion_lab.contract.load import load_product
from medallion_lab.contract.model import Column, Dataset, GoldTable, Product, Source, fingerprint
from medallion_lab.contract.rules import SEVERITIES, Builtin, Rule
from medallion_lab.contract.types import ColumnType

__all__ = [
    "SEVERITIES",
    "Builtin",
    "Column",
    "ColumnType",
    "Dataset",
    "GoldTable",
    "Product",
    "Rule",
    "Source",
    "fingerprint",
    "load_product",
]

"""Medallion Lab: the data pipeline that knows what to do when data is bad."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dagster import Definitions

__version__ = "0.1.0"


def definitions_for(product: str | Path) -> "Definitions":
    """The Dagster assets, checks, jobs and sensors of a product, given its file or its folder."""
    from medallion_lab.defs import build_definitions

    return build_definitions(Path(product))

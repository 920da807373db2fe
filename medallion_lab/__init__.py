"""Medallion Lab: the data pipeline that knows what to do when data is bad."""

from pathlib import Path
from typing import TYPE_CHECKING

from medallion_lab.version import VERSION

if TYPE_CHECKING:
    from medallion_lab.defs import Definitions

__version__ = VERSION


def definitions_for(product: str | Path) -> "Definitions":
    """The Dagster assets, checks, jobs and sensors of a product, given its file or its folder."""
    from medallion_lab.defs import build_definitions

    return build_definitions(Path(product))

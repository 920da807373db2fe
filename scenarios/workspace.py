"""The lab's working copy of the product. The installed package is never written to."""

import shutil
from pathlib import Path

from medallion_lab.contract.document import PRODUCT_FILE
from medallion_lab.errors import UsageError
from medallion_lab.warehouse.db import Db
from medallion_scenarios.readings import PRODUCT

SHIPPED = Path(__file__).parent


def check_ledger(db: Db, folder: Path) -> None:
    """Made-up orders must never be published as part of somebody's real product of the same name."""
    received = db.rows("select file, bytes from medallion.deliveries where product = {product}", product=PRODUCT)
    if received and not any(
        (folder / file).is_file() and (folder / file).stat().st_size == size for file, size in received
    ):
        raise UsageError(
            f"This database already has a product named {PRODUCT}, whose files are not those in {folder}.\n"
            "The lab leaves it alone. Give the lab an empty MEDALLION_HOME, and another MEDALLION_DATABASE_URL or none."
        )


def copy_product(folder: Path) -> None:
    """A file that is there already may have been edited, and is kept."""
    for file in (*SHIPPED.glob("gold/*.sql"), SHIPPED / PRODUCT_FILE):
        copy = folder / file.relative_to(SHIPPED)
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy.with_suffix(".tmp")).replace(copy)

"""A database knows a product by its name, so two folders with one name would overwrite each other's data."""

from medallion_lab.contract.model import Product
from medallion_lab.errors import UsageError
from medallion_lab.pipeline.admission import is_admitted
from medallion_lab.settings import Settings
from medallion_lab.warehouse.db import Db


def refuse_namesake(db: Db, product: str, settings: Settings) -> None:
    """The ledger's deliveries are this home's only if this home has their Bronze."""
    folder = settings.home / "bronze" / product
    if settings.bronze or folder.is_dir():
        return
    if db.value("select exists (select from medallion.deliveries where product = {product})", product=product):
        raise UsageError(
            f"This database already has a product named {product}, whose Bronze is not in {settings.home}.\n"
            "If this is another product, give it another `name`. If it is the same, set MEDALLION_HOME to its home.\n"
            f"If its Bronze is lost for good, create the folder {folder} to go on without it."
        )


def refuse_foreign_contract(db: Db, product: Product, settings: Settings) -> None:
    """With the very same product file, decisions may be taken from anywhere."""
    if not is_admitted(db, product):
        refuse_namesake(db, product.name, settings)

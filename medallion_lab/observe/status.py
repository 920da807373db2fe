"""Can I trust the data now?"""

from typing import Any

from medallion_lab.warehouse.db import Db
from medallion_lab.warehouse.reports import report

NEVER_RUN = {"technical": "never run", "quality": "ok", "publication": "nothing published", "version": None}


def status(db: Db, product: str) -> dict[str, Any]:
    statuses = next(iter(report(db, "status", product)), {"product": product, **NEVER_RUN})
    return {
        **statuses,
        **{name: report(db, name, product) for name in ("datasets", "backlog", "unarchived", "incidents")},
    }

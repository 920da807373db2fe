"""What is set aside, with sensitive values hidden."""

from typing import Any

from medallion_lab.errors import UsageError
from medallion_lab.warehouse.db import Db
from medallion_lab.warehouse.reports import outline, report
from medallion_lab.wording import HIDDEN, unknown


def set_aside(
    db: Db, product: str, *, dataset: str | None, partition: str | None, rule: str | None, everything: bool, limit: int
) -> dict[str, list[dict[str, Any]]]:
    datasets = (outline(db, product) or {}).get("datasets", {})
    if dataset and datasets and dataset not in datasets:
        raise UsageError(unknown("dataset", dataset, datasets))
    filters = {"dataset": dataset, "partition": partition, "rule": rule}
    records = report(db, "quarantine_records", product, everything=everything, limit=limit, **filters)
    for record in records:
        if sensitive := datasets.get(record["dataset"], {}).get("sensitive"):
            record["payload"] |= dict.fromkeys(record["payload"].keys() & {*sensitive, "_raw"}, HIDDEN)
    return {"groups": report(db, "quarantine_groups", product, **filters), "records": records}

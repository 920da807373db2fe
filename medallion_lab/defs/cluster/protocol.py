"""What a launcher and its workers agree on."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kombu.exceptions import KombuError
from redis import RedisError

from medallion_lab.contract.model import Product, fingerprint
from medallion_lab.errors import MedallionError
from medallion_lab.settings import Settings
from medallion_lab.sources.bucket import checked_address
from medallion_lab.sources.failures import SourceError
from medallion_lab.sources.files import Files
from medallion_lab.sources.secrets import Secrets
from medallion_lab.stack.broker import BROKER_VARIABLE, broker_url
from medallion_lab.version import VERSION
from medallion_lab.warehouse.registry import registration

TASK = "medallion_step"
WORKER, REFUSAL = "worker", "refusal"
"""Keys in the metadata of a worker's engine events."""


def celery_options(product: str) -> dict[str, Any]:
    """For `CeleryExecutor`."""
    config = {
        "task_default_queue": f"medallion.{product}",
        "task_ignore_result": True,
        "broker_connection_max_retries": None,
        "worker_disable_prefetch": True,  # A step that a busy worker had reserved would wait beside an idle one.
        "worker_max_tasks_per_child": 1,  # Gives back the step's memory.
    }
    return {"broker": broker_url(), "backend": "disabled", "config_source": config}


@contextmanager
def reaching_broker() -> Iterator[None]:
    try:
        yield
    except (KombuError, RedisError, OSError, ValueError) as error:
        secrets = Secrets()
        secrets.fill(broker_url())
        raise MedallionError(f"Cannot use the Redis in {BROKER_VARIABLE}: {secrets.scrub(str(error))}") from None


def step_lock(run_id: str) -> str:
    """A worker holds it for as long as it has the run's step, and PostgreSQL lets go if that worker dies."""
    return f"step:{run_id}"


def terms(product: Product, settings: Settings) -> dict[str, str]:
    """What must be the same on both sides, under the words for it."""
    return {
        "version of Medallion Lab": VERSION,
        "copy of the product": registration(product),
        "MEDALLION_BRONZE_URL": checked_address(settings.bronze or ""),
        "inbox (a local one must be the same folder, not a copy)": fingerprint(list(_local_inboxes(product))),
    }


def _local_inboxes(product: Product) -> Iterator[int]:
    """In a stale copy of an inbox, an old file would pass for a redelivery. A mount keeps a folder's inode."""
    for source in (s for dataset in product.datasets.values() for s in dataset.sources.values() if s.spec.files):
        try:
            files = Files(source, product.folder)
        except SourceError:  # An unset variable stops that source alone, when it is read.
            continue
        if files.protocol == "file":
            root = Path(files.root.removeprefix("file://")).absolute()
            yield next(folder for folder in (root, *root.parents) if os.path.isdir(folder)).stat().st_ino  # noqa: PTH112

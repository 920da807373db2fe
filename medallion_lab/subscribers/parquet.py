"""A release as a folder of Parquet files, which appears whole or not at all."""

import json
import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from medallion_lab.subscribers import SubscriberError

CURRENT, MANIFEST = "current", "release.json"


def export(
    folder: Path, version: int, manifest: Mapping[str, object], tables: Iterable[tuple[str, pa.RecordBatchReader]]
) -> None:
    """Write `v<version>/`, unless it is there already, and then point `current` at it."""
    final, draft, text = folder / f"v{version}", folder / ".draft", json.dumps(manifest, indent=2, sort_keys=True)
    try:
        if not final.exists():
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            for name, rows in tables:
                with pyarrow.parquet.ParquetWriter(draft / f"{name}.parquet", rows.schema) as writer:
                    for batch in rows:
                        writer.write_batch(batch)
            (draft / MANIFEST).write_text(text, encoding="utf-8")
            _sync(*draft.iterdir(), draft)
            draft.rename(final)
        elif (final / MANIFEST).read_text(encoding="utf-8") != text:
            raise SubscriberError(f"{final} holds another release; move it away")
        link = folder / f".{CURRENT}"
        link.unlink(missing_ok=True)
        link.symlink_to(final.name)
        link.replace(folder / CURRENT)
        _sync(folder)
    except OSError as error:
        raise SubscriberError(f"cannot write to {folder}: {error.strerror or error}") from None


def _sync(*paths: Path) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

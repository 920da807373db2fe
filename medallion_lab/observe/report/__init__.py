"""One page of evidence for a release or a candidate, as things stood when it was decided."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from medallion_lab.errors import UsageError
from medallion_lab.observe.report import data_docs
from medallion_lab.observe.report.case import choose, gather
from medallion_lab.observe.report.page import render
from medallion_lab.observe.report.summary import summarise
from medallion_lab.warehouse.db import Db


def write_report(
    db: Db, product: str, version: int | None, candidate: int | None, output: Path | None
) -> dict[str, Any]:
    """Write the page, with any Data Docs in a folder beside it, and say what is where."""
    case = gather(db, choose(db, product, version, candidate))
    page = (output or Path(f"{product}-{case.name.replace(' ', '-')}.html")).absolute()
    folder = page.parent / f"{page.stem}-data-docs"
    docs = data_docs.render(case)
    files = {key: folder / f"{quote('-'.join(filter(None, key)), safe='')}.html" for key in docs}
    _write(page, render(case, {key: quote(f"{folder.name}/{file.name}") for key, file in files.items()}))
    # An earlier report of this name may have left pages about other data.
    for file in (*folder.glob("gold-*.html"), *folder.glob("silver-*.html")):
        file.unlink()
    for key, file in files.items():
        _write(file, docs[key])
    return {
        "verdict": summarise(case).headline,
        "version": case.candidate.version,
        "candidate": case.candidate.id,
        "status": case.candidate.status,
        "report": page,
        "data_docs": list(files.values()),
    }


def _write(file: Path, text: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write {file}: {error.strerror}.\nChoose another place with --output.") from None

"""The jobs that only look. They take no turn and leave no run in the ledger, so no status changes."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import dagster as dg
from pydantic import Field

from medallion_lab.contract.load import load_product
from medallion_lab.contract.model import Product
from medallion_lab.defs.forms import Form, Records
from medallion_lab.defs.keys import job_name
from medallion_lab.errors import MedallionError
from medallion_lab.ledger import open_ledger
from medallion_lab.observe.quarantine import cells_words, record_cells, set_aside
from medallion_lab.pipeline.run import Listener
from medallion_lab.pipeline.session import explained
from medallion_lab.pipeline.verify import verify
from medallion_lab.pipeline.worksheet import export, sole_dataset
from medallion_lab.settings import Settings
from medallion_lab.warehouse.db import Db
from medallion_lab.warehouse.reports import report
from medallion_lab.wording import counted

Lines = Sequence[Mapping[str, Any]]
MOST_LINES = 1000


class Look(Form):
    publishes: ClassVar[bool] = False

    def tables(self, db: Db, product: Product, log: logging.Logger) -> dict[str, Lines]:
        raise NotImplementedError


class Quarantine(Look, Records):
    """Show what is set aside, by rule and by value. The tables are in the step's output."""

    verb: ClassVar[str] = "quarantine"
    dataset: str = Field("", description="Empty for every dataset.")
    limit: int = Field(50, ge=0, le=MOST_LINES, description="How many records to list.")
    export: str = Field("", description="A new .xlsx or .csv file for the records, relative to the product's folder.")

    def tables(self, db: Db, product: Product, log: logging.Logger) -> dict[str, Lines]:
        found = set_aside(db, product.name, self.dataset or None, self.selection, limit=self.limit)
        log.info(f"{counted(found.total, 'record')} quarantined or held")
        values = [
            {"dataset": g["dataset"], "rule": g["rule"], "value": cells_words(v["cells"]), "records": v["records"]}
            for g in found.groups
            for v in g["values"]
        ]
        for group in found.groups:
            commonest = "".join(f"\n{v['records']:,}  {cells_words(v['cells'])}" for v in group["values"])
            log.warning(f"{group['dataset']}: {group['records']:,} {group['state']} by {group['rule']}{commonest}")
        if self.export:
            path = product.folder / self.export
            records = export(db, product, self.dataset or sole_dataset(product), self.selection, path)
            log.info(f"Wrote {counted(records, 'record')} to {path}. Edit it, and name it as the fix's from_file.")
        if found.groups:
            fix, replay, discard = (job_name(product, verb) for verb in ("fix", "replay", "discard"))
            log.info(f"Next: launch {fix}, first with preview: true, and then {replay}; or give up with {discard}.")
        tables: dict[str, list[Mapping[str, Any]]] = {}
        for record in found.records:
            notes = {f"_{key}": record[key] for key in ("file", "line", "state", "reason")}
            tables.setdefault(f"records of {record['dataset']}", []).append(notes | record_cells(record))
        columns = ("dataset", "rule", "state", "records", "first", "last", "expected", "owner")
        return {"groups": [{key: group[key] for key in columns} for group in found.groups], "values": values, **tables}


class History(Look):
    """Show releases, decisions and incidents, with who, when and why. The table is in the step's output."""

    verb: ClassVar[str] = "history"
    limit: int = Field(50, ge=1, le=MOST_LINES, description="How many of the latest lines.")

    def tables(self, db: Db, product: Product, log: logging.Logger) -> dict[str, Lines]:
        lines = [
            {"at": f"{line['at']:%Y-%m-%d %H:%M:%S %Z}", **{key: line[key] for key in ("what", "by", "why")}}
            for line in report(db, "history", product.name, limit=self.limit)
        ]
        log.info("\n".join("  ".join(filter(None, line.values())) for line in lines) or "Nothing has happened yet.")
        return {"history": lines}


class Verify(Look):
    """Check Bronze's hashes, the accounts, Gold, and Silver against a rebuild. The run fails on a difference."""

    verb: ClassVar[str] = "verify"

    def tables(self, db: Db, product: Product, log: logging.Logger) -> dict[str, Lines]:
        found = verify(load_product(product.file), Settings.from_env(product.folder), Listener())
        if found.differences:
            raise MedallionError("\n".join(found.paragraphs))
        log.info("\n".join(found.paragraphs))
        return {"checked": [{"files": found.files, "records": found.records}]}


def show(context: dg.OpExecutionContext, defined: Product, look: Look) -> None:
    try:
        product = load_product(defined.file) if isinstance(look, Quarantine) and look.export else defined
        with open_ledger(Settings.from_env(product.folder)) as db:
            tables = look.tables(db, product, context.log)
    except Exception as error:
        failure = explained(error, defined)
    else:
        context.add_output_metadata({name: _table(lines) for name, lines in tables.items() if lines})
        return
    # Outside the handler, so that Dagster stores no chain of exceptions, which may quote a value.
    raise dg.Failure(str(failure), allow_retries=False)


def _table(lines: Lines) -> dg.TableMetadataValue:
    names = list(dict.fromkeys(name for line in lines for name in line))
    records = [dg.TableRecord({name: line.get(name) for name in names}) for line in lines]
    columns = [dg.TableColumn(name, "int" if isinstance(lines[0].get(name), int) else "string") for name in names]
    return dg.MetadataValue.table(records, dg.TableSchema(columns))

"""Silver beside its accounts, and beside a rebuild of it in another database."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from psycopg2.extensions import make_dsn

from medallion_lab.contract.model import fingerprint
from medallion_lab.warehouse.db import Db, Name, Row, Sql, compose, joined, statements, verbatim
from medallion_lab.warehouse.store import Store
from medallion_lab.warehouse.transfer import Extract, extract

SQL = statements("audit")
FACTS = [name.removeprefix("facts_") for name in SQL if name.startswith("facts_")]
TAGS = verbatim(SQL["tags"])


def may_create_database(db: Db) -> bool:
    return bool(db.value(SQL["may_create_database"]))


@contextmanager
def scratch_database(db: Db, product: str) -> Iterator[str]:
    """Give its address. The name is always the same, so one that a killed process left is dropped by the next."""
    name = f"medallion_verify_{fingerprint(db.value('select current_database()'), product)}"
    drop = compose("drop database if exists {name} with (force)", name=Name(name))
    db.execute("{drop}", drop=drop)
    db.execute("create database {name} template template0 encoding 'UTF8'", name=Name(name))
    try:
        yield make_dsn(**db.parameters() | {"dbname": name})
    finally:
        if not db.connection.closed:
            db.execute("{drop}", drop=drop)


def copy_facts(source: Db, target: Db, product: str, kept_out: Sequence[int]) -> None:
    """A product's deliveries and decisions, into an empty ledger in which none is loaded yet."""
    for table in FACTS:
        query = compose(SQL[f"facts_{table}"], product=product)
        with tempfile.TemporaryFile() as file, source.connection.cursor() as out, target.connection.cursor() as into:
            out.copy_expert(compose("copy ({query}) to stdout", query=query), file)
            file.seek(0)
            into.copy_expert(compose("copy {table} from stdin", table=Name("medallion", table)), file)
    target.execute(SQL["start_afresh"], kept_out=list(kept_out))


def rows(store: Store) -> AbstractContextManager[Extract]:
    """Each record's `delivery`, `line` and `state`, and a hash of its `content` in Silver."""
    return extract(store.db, compose(SQL["rows"], table=store.table, cells=joined(_cells(store)), tags=TAGS))


def cells(store: Store, delivery: int, line: int) -> dict[str, str | None]:
    texts = joined(compose("{cell}::text", cell=cell) for cell in _cells(store))
    found = store.db.value(SQL["cells"], table=store.table, texts=texts, tags=TAGS, delivery=delivery, line=line)
    return dict(zip([*store.dataset.columns, "_tags"], found or (), strict=False))


def miscounts(store: Store) -> list[Row]:
    return store.db.rows(SQL["miscounts"], table=store.table, product=store.product.name, dataset=store.dataset.name)


def drop_strays(store: Store) -> None:
    """Delete the rows that no loaded delivery brought."""
    store.db.execute(SQL["drop_strays"], table=store.table, product=store.product.name, dataset=store.dataset.name)


def _cells(store: Store) -> list[Sql]:
    return [Name("r", name) for name in store.dataset.columns]

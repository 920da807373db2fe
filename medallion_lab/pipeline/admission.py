"""Let a new or changed product file into the ledger, or refuse it before anything runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from medallion_lab.contract.document import Place
from medallion_lab.contract.model import Dataset, GoldTable, Product
from medallion_lab.contract.names import check_columns
from medallion_lab.contract.sources import Source
from medallion_lab.errors import ProductError
from medallion_lab.gate.engine import Engine, open_engine
from medallion_lab.gate.vet import vet_dataset, vet_gold, vet_unbuilt
from medallion_lab.sources.patterns import matches
from medallion_lab.warehouse import deliveries, gold, registry
from medallion_lab.warehouse.db import DatabaseError, Db, complaint, compose
from medallion_lab.warehouse.transfer import schema_of
from medallion_lab.warehouse.views import ConsumerError, columns_of

# Syntax errors, unknown names, invalid literals and unsupported features.
MISTAKES = ("42", "22", "0A", "3F")


def is_admitted(db: Db, product: Product) -> bool:
    return registry.registered(db, product)[0] == registry.registration(product)


def admit(db: Db, product: Product) -> None:
    if is_admitted(db, product):
        return
    changed = registry.registered(db, product)[1] != product.fingerprint
    with open_engine(product.spec.timezone) as engine:
        for dataset in product.datasets.values() if changed else ():
            vet_dataset(engine, dataset)
        for table in product.gold.values() if changed else ():
            vet_unbuilt(table)

        def register() -> None:
            for dataset in product.datasets.values():
                _follow_renamed_sources(db, product, dataset)
            registry.register(db, product)
            if changed:
                _vet_queries(db, engine, product)

        try:
            db.patiently(register, f"{product.name}'s Silver")
        except ConsumerError as error:
            raise ProductError(f"The new contract is not applied: {error}. Change or drop that first.") from None


def _follow_renamed_sources(db: Db, product: Product, dataset: Dataset) -> None:
    for delivery in deliveries.of_dataset(db, product.name, dataset.name):
        if delivery.source in dataset.sources:
            continue
        heirs = [s.name for s in dataset.sources.values() if _could_have_sent(s, delivery.file)]
        if heirs:
            deliveries.move_to_source(db, delivery.id, heirs[0])
        elif delivery.loaded == "live" and not delivery.withdrawn:
            dataset.place.refuse(
                f"the source '{delivery.source}' is gone, but Silver has rows from its {delivery.file}. "
                "Keep the source, even with no more files, or withdraw its deliveries first"
            )


def _could_have_sent(source: Source, file: str) -> bool:
    return matches(source.where, file) if source.spec.files else file.endswith(".sql.csv")


def _vet_queries(db: Db, engine: Engine, product: Product) -> None:
    """What a Python function returns is not known yet, so only the syntax of what reads it is vetted here."""
    gold.use_bare_names(db, product)
    known = set(product.datasets)
    for table in (table for table in product.gold.values() if not table.function):
        if table.reads <= known:
            with refusing(table.place.at("sql")):
                gold.declare(db, table.name, table.code)
            vet_draft(db, engine, table)
            known.add(table.name)
        else:
            _vet_syntax(db, table.code, table.place.at("sql"))
    tables: list[Dataset | GoldTable] = [*product.datasets.values(), *product.gold.values()]
    for rule in (rule for table in tables for rule in table.rules_of("query")):
        at = rule.place.at("query")
        if rule.reads <= known:
            with refusing(at):
                if len(gold.result_columns(db, rule.sql)) != 1:
                    at.refuse("the query must give one value")
        else:
            _vet_syntax(db, rule.sql, at)


def _vet_syntax(db: Db, query: str, place: Place) -> None:
    with refusing(place):
        gold.check_syntax(db, query)


def vet_names(table: GoldTable, columns: Sequence[str]) -> None:
    if not columns:
        table.place.refuse("a Gold table needs a column")
    # `select *` brings along the columns that Silver adds.
    check_columns([name for name in columns if name not in ("_partition", "_source", "_tags")], table.place)


def vet_draft(db: Db, engine: Engine, table: GoldTable) -> None:
    vet_names(table, [name for name, _ in columns_of(db, gold.draft(table.name))])
    vet_gold(engine, table, schema_of(db, compose("select * from {draft} limit 0", draft=gold.draft(table.name))))


@contextmanager
def refusing(place: Place) -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        if not (error.pgcode or "").startswith(MISTAKES):
            raise
        place.refuse(f"PostgreSQL refuses the query: {complaint(error)}. {error.diag.message_hint or ''}".strip())

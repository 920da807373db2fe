"""What the gate last made of each partition, and the accounts that follow."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

from medallion_lab.warehouse.db import Db, Name, Row, as_json, compose, joined

Evidence = dict[str, Any]
"""One verdict, as it is stored."""
STATES = ("accepted", "superseded", "deleted", "quarantined", "held", "discarded", "blocked")


@dataclass(frozen=True)
class Partition:
    """See the table `medallion.partitions`."""

    dataset: str
    partition: str
    status: Literal["loaded", "blocked", "waiting"]
    deliveries: list[int]
    stamp: str
    context: str
    decision: int
    verdicts: dict[str, Evidence]
    blocks: list[Evidence]
    measures: dict[str, str | None]
    counts: dict[str, int]
    run_id: str


COLUMNS = joined(Name(field.name) for field in fields(Partition))
# All that planning needs: a long history's verdicts are too much to read on every run.
BRIEF = joined(
    compose("jsonb_build_object() as verdicts") if field.name == "verdicts" else Name(field.name)
    for field in fields(Partition)
)
WHERE = " where (product, dataset, partition) = ({product}, {dataset}, {partition})"


def of_product(db: Db, product: str) -> list[Partition]:
    """In order, and without their verdicts."""
    query = "select {columns} from medallion.partitions where product = {product} order by dataset, partition"
    return [Partition(*row) for row in db.rows(query, columns=BRIEF, product=product)]


def kept_out(db: Db, product: str) -> list[Partition]:
    query = "select {columns} from medallion.partitions where product = {product} and status <> 'loaded' order by 1, 2"
    return [Partition(*row) for row in db.rows(query, columns=BRIEF, product=product)]


def find(db: Db, product: str, dataset: str, partition: str) -> Partition | None:
    query = "select {columns} from medallion.partitions" + WHERE
    row = db.row(query, columns=COLUMNS, product=product, dataset=dataset, partition=partition)
    return Partition(*row) if row else None


def save(db: Db, product: str, partition: Partition) -> None:
    values = [
        compose("{value}", value=as_json(value) if name != "deliveries" and isinstance(value, dict | list) else value)
        for name, value in asdict(partition).items()
    ]
    forget(db, product, partition.dataset, partition.partition)
    insert = "insert into medallion.partitions (product, {columns}) values ({product}, {values})"
    db.execute(insert, columns=COLUMNS, product=product, values=joined(values))


def amend_verdicts(db: Db, product: str, dataset: str, partition: str, verdicts: Mapping[str, Evidence]) -> None:
    update = "update medallion.partitions set verdicts = verdicts || {verdicts}::jsonb" + WHERE
    db.execute(update, verdicts=as_json(verdicts), product=product, dataset=dataset, partition=partition)


def forget(db: Db, product: str, dataset: str, partition: str) -> None:
    db.execute("delete from medallion.partitions" + WHERE, product=product, dataset=dataset, partition=partition)


def expire(db: Db, product: str, datasets: Sequence[str], partition: str | None) -> None:
    """Have these partitions, and past snapshots, judged afresh from Bronze."""
    where = " where product = {product} and dataset = any ({datasets}) and coalesce(partition = {partition}, true);"
    update = f"update medallion.partitions set stamp = ''{where} update medallion.deliveries set stamp = null{where}"
    db.execute(update, product=product, datasets=list(datasets), partition=partition)


def accounts(db: Db, product: str) -> list[Row]:
    query = "select * from medallion.accounts where product = {product} order by dataset, partition"
    return db.rows(query, product=product)


def account(db: Db, product: str, dataset: str, partition: str) -> Row:
    return db.row("select * from medallion.accounts" + WHERE, product=product, dataset=dataset, partition=partition)


def over_the_limit(db: Db, product: str) -> list[Row]:
    query = """
        select a.dataset, a.partition, p.deliveries, a.received, a.quarantined + a.held as aside
        from medallion.accounts a
        join medallion.partitions p using (product, dataset, partition)
        join medallion.datasets d on (d.product, d.name) = (a.product, a.dataset)
        where a.product = {product} and a.status = 'loaded' and a.quarantined + a.held > d.block_above * a.received
        order by 1, 2"""
    return db.rows(query, product=product)


def latest_observations(db: Db, product: str) -> list[Row]:
    """The failed verdicts of rules that only observe, in the partitions that each dataset's last load judged."""
    query = """
        select p.dataset, p.partition, v.value as verdict
        from medallion.partitions p cross join jsonb_each(p.verdicts) v
        where p.product = {product} and v.value @> {observed} and (p.dataset, p.run_id) in (
            select distinct on (dataset) dataset, run_id from medallion.partitions
            where product = {product} order by dataset, partition desc)
        order by p.dataset, p.partition"""
    return db.rows(query, product=product, observed=as_json({"action": "observe", "status": "failed"}))

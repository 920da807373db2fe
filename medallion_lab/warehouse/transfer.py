"""Arrow tables into PostgreSQL and out of it, by COPY."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

import pyarrow as pa
import pyarrow.csv
from pgpq import ArrowToPostgresBinaryEncoder

from medallion_lab.contract.types import MAX_PRECISION
from medallion_lab.scratch import scratch_file
from medallion_lab.warehouse.db import Db, Name, Sql, compose, joined

SEND_SIZE = 1 << 18
READ_SIZE = 1 << 25
NUMERIC = 1700
ARROW_TYPES = {
    16: pa.bool_(),
    20: pa.int64(),
    21: pa.int64(),
    23: pa.int64(),
    700: pa.float64(),
    701: pa.float64(),
    1082: pa.date32(),
    1114: pa.timestamp("us"),
}
TIMESTAMPTZ = 1184
# Times go as counts from 1970: Arrow cannot read an offset that has seconds, nor the years 0 and 10000.
COUNTS = {
    pa.date32().id: (pa.int32(), "{name} - date '1970-01-01'"),
    pa.timestamp("us").id: (pa.int64(), "(extract(epoch from {name}) * 1000000)::bigint"),
}


def encode(table: pa.Table) -> bytes:
    encoder = ArrowToPostgresBinaryEncoder(table.schema)
    return b"".join([encoder.write_header(), *map(encoder.write_batch, table.to_batches()), encoder.finish()])


def copy_in(db: Db, relation: Sql, table: pa.Table) -> None:
    """The table's columns must have exactly the types of the relation's."""
    copy_encoded(db, relation, table.column_names, io.BytesIO(encode(table)))


def copy_encoded(db: Db, relation: Sql, columns: list[str], content: IO[bytes]) -> None:
    names = joined(map(Name, columns))
    with db.connection.cursor() as cursor:
        statement = compose("copy {relation} ({names}) from stdin (format binary)", relation=relation, names=names)
        cursor.copy_expert(statement, content, SEND_SIZE)


@dataclass(frozen=True)
class Extract:
    """A query's result on disk, which can be read often and needs the connection no more."""

    schema: pa.Schema
    file: str

    def reader(self) -> pa.RecordBatchReader:
        sent = {field.name: COUNTS.get(field.type.id, (field.type,))[0] for field in self.schema}
        return pyarrow.csv.open_csv(
            self.file,
            pyarrow.csv.ReadOptions(column_names=self.schema.names, skip_rows_after_names=1, block_size=READ_SIZE),
            pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=sent,
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
                true_values=["t"],
                false_values=["f"],
            ),
        ).cast(self.schema)

    def batches(self) -> Iterator[pa.Table]:
        return (pa.Table.from_batches([batch]) for batch in self.reader() if batch.num_rows)

    def table(self) -> pa.Table:
        return self.reader().read_all()


@contextmanager
def extract(db: Db, query: Sql) -> Iterator[Extract]:
    schema = schema_of(db, query)
    with scratch_file() as file, db.connection.cursor() as cursor:
        copy = "copy (select {cells} from ({query}\n) q) to stdout (format csv, header)"
        cursor.copy_expert(compose(copy, cells=joined(map(_spelt, schema)), query=query), file)
        file.flush()
        yield Extract(schema, file.name)


def _spelt(field: pa.Field) -> Sql:
    return compose(COUNTS[field.type.id][1] if field.type.id in COUNTS else "{name}", name=Name(field.name))


def fetch(db: Db, query: Sql) -> pa.Table:
    with extract(db, query) as found:
        return found.table()


def schema_of(db: Db, query: Sql) -> pa.Schema:
    """Any type that Arrow has no exact match for comes as text."""
    with db.connection.cursor() as cursor:
        cursor.execute(compose("select * from ({query}\n) q limit 0", query=query))
        described = cursor.description or ()
    fields = []
    for column in described:
        if column.type_code == NUMERIC:
            fields.append((column.name, _decimal(db, query, column.name, column.precision, column.scale)))
        elif column.type_code == TIMESTAMPTZ:
            fields.append((column.name, pa.timestamp("us", db.connection.get_parameter_status("TimeZone"))))
        else:
            fields.append((column.name, ARROW_TYPES.get(column.type_code, pa.string())))
    return pa.schema(fields)


def _decimal(db: Db, query: Sql, name: str, precision: int | None, scale: int | None) -> pa.DataType:
    """A computed numeric has no declared digits, so its values decide. One too long for 38 comes as a float."""
    if precision is not None and scale is not None and scale <= precision <= MAX_PRECISION:
        return pa.decimal128(precision, scale)
    whole, scale, special = db.row(
        """select coalesce(length(trunc(max(abs({name})))::text), 1), coalesce(max(scale({name})), 0),
                  bool_or({name} is not null and scale({name}) is null) from ({query}\n) q""",
        name=Name(name),
        query=query,
    )
    # Room is left for the sums and products that rules take.
    digits = whole + scale
    return pa.float64() if special or digits > MAX_PRECISION else pa.decimal128(max(digits, 19), scale)

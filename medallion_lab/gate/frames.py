"""Arrow tables as pandas frames and as column types."""

from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from medallion_lab.contract.types import ColumnType

if TYPE_CHECKING:
    import pandas as pd


def to_frame(table: pa.Table, *, exact: bool) -> "pd.DataFrame":
    """Integers stay integers beside an empty cell. Decimals are `Decimal`s when `exact`, else the nearest floats."""
    import pandas as pd

    for index, field in enumerate(table.schema):
        if not exact and pa.types.is_decimal(field.type):
            # Arrow's direct cast divides in floating point, so 0.07 may not equal 0.07.
            table = table.set_column(index, field.name, table[index].cast(pa.string()).cast(pa.float64()))
    frame: pd.DataFrame = table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    return frame


def in_time_zone(table: pa.Table, timezone: str) -> pa.Table:
    """Gold's SQL can give times without a zone, which pandas will not compare with instants."""
    for index, field in enumerate(table.schema):
        if pa.types.is_timestamp(field.type) and not field.type.tz:
            instants = pc.assume_timezone(table[index], timezone, ambiguous="latest", nonexistent="latest")
            table = table.set_column(index, field.name, instants)
    return table


def column_types(schema: pa.Schema) -> dict[str, ColumnType]:
    kinds = {
        "integer": pa.types.is_integer,
        "decimal": pa.types.is_decimal,
        "float": pa.types.is_floating,
        "boolean": pa.types.is_boolean,
        "date": pa.types.is_date,
        "timestamp": pa.types.is_timestamp,
    }
    return {f.name: ColumnType(next((kind for kind, test in kinds.items() if test(f.type)), "text")) for f in schema}

"""Parquet. A record's line is its row's number."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from medallion_lab.contract.limits import FILE_COLUMNS, FILE_LINES, NESTING
from medallion_lab.errors import UnreadableError
from medallion_lab.sources.readers.arrays import bytes_of, strings, wrapped
from medallion_lab.sources.readers.headers import match_columns
from medallion_lab.sources.readers.native import protect
from medallion_lab.sources.readers.records import Layout, Reading
from medallion_lab.sources.readers.refusals import too_many_columns, too_many_lines
from medallion_lab.sources.readers.tabular import TabularRecords


class ParquetRecords(TabularRecords):
    def __init__(self, path: Path, name: str, layout: Layout) -> None:
        from medallion_lab.sources.readers.parquet_sizes import rows_at_a_time  # Slow to import.

        self._path, self._name, self._layout = path, name, layout
        with self._opened() as file:
            names, self._rows = file.schema_arrow.names, file.metadata.num_rows
            if len(names) > FILE_COLUMNS:
                raise too_many_columns(name)
            if self._rows > FILE_LINES:
                raise too_many_lines(name)
            columns = match_columns(names, layout.headers, name)
            self._names = {column: names[position] for column, position in columns.positions.items()}
            self._batch_rows = rows_at_a_time(path, name, file, set(self._names.values()))
        self.missing = columns.missing
        self.extra = [name for name in columns.extra if not name.startswith("__index_level_")]

    def batches(self) -> Iterator[pa.Table]:
        first = 1
        with self._opened() as file:
            for batch in file.iter_batches(
                self._batch_rows, columns=sorted(set(self._names.values())), use_threads=False
            ):
                batch.validate()
                cells = {column: self._cells(batch[name], column) for column, name in self._names.items()}
                yield from self._batches(np.arange(first, first + len(batch)), cells, np.zeros(len(batch), np.bool_))
                first += len(batch)
        if first - 1 != self._rows:  # Arrow stops at a damaged page's end without a word.
            raise self._refusal("corrupt or truncated")

    @contextmanager
    def _opened(self) -> Iterator["pa.parquet.ParquetFile"]:
        from pyarrow import parquet  # Slow to import.

        try:
            # In nanoseconds, Spark's 9999-12-31 would wrap around.
            with parquet.ParquetFile(
                self._path,
                buffer_size=2**20,
                pre_buffer=False,
                coerce_int96_timestamp_unit="us",
                page_checksum_verification=True,
            ) as file:
                yield file
        except MemoryError:
            raise
        except (pa.ArrowException, OSError, UnicodeError) as error:
            causes = {"crypt": "encrypted", "too deeply nested": f"nested more than {NESTING} deep"}
            cause = next(
                (cause for sign, cause in causes.items() if sign in str(error).lower()), "corrupt or truncated"
            )
            raise self._refusal(cause) from None

    def _refusal(self, cause: str) -> UnreadableError:
        return UnreadableError(f"{self._name} cannot be read as Parquet: it is {cause}.")

    def _cells(self, values: pa.Array, column: str) -> pa.Array:
        if types.is_dictionary(values.type):
            values = values.dictionary_decode()
        reading, type_ = self._layout.reading(column), values.type
        if types.is_timestamp(type_):
            texts = _instants(values, reading)
        elif types.is_floating(type_) or types.is_decimal(type_):
            texts = self._numbers(values)
        elif types.is_nested(type_):
            return self._by_duckdb(values, "to_json(v)", column)
        elif types.is_duration(type_) or type_ == pa.uuid():
            return self._by_duckdb(values, "v", column)
        elif types.is_primitive(type_) or types.is_null(type_):
            texts = _without_zero_fraction(values.cast(pa.string())) if types.is_time(type_) else values.cast("string")
        else:
            return _decoded(values.storage if isinstance(values, pa.ExtensionArray) else values)
        return protect(texts, np.ones(len(texts), np.bool_), reading, beside_text=False)

    def _numbers(self, values: pa.Array) -> pa.Array:
        texts = values.cast(pa.string())
        if b"e" not in bytes_of(texts).lower() or values.type == pa.float16() or values.type.bit_width > 128:
            return texts
        # Arrow writes a phone number, or a decimal zero, with an exponent.
        spelt = self._by_duckdb(values, "v", "a number")
        spelt = pc.replace_substring_regex(spelt, r"\.0$", "") if types.is_floating(values.type) else spelt
        return pc.if_else(pc.match_substring(texts, "e", ignore_case=True), spelt, texts)

    def _by_duckdb(self, values: pa.Array, expression: str, column: str) -> pa.Array:
        try:
            relation = self._engine.from_arrow(pa.table({"v": values})).select(f"{expression}::varchar as v")
            return relation.to_arrow_table()["v"].combine_chunks()
        except duckdb.Error:
            raise UnreadableError(f"{self._name} has {column} in a type that cannot be read as text.") from None

    @cached_property
    def _engine(self) -> duckdb.DuckDBPyConnection:
        engine = duckdb.connect(config={"autoinstall_known_extensions": False, "enable_external_access": False})
        return engine.execute("set timezone = 'UTC'; set enable_progress_bar = false")


def _instants(values: pa.Array, reading: Reading) -> pa.Array:
    if values.type.tz and reading.kind != "date":  # Which day it is depends on the zone; an instant does not.
        texts, zone = values.cast(pa.timestamp(values.type.unit)).cast(pa.string()), "Z"
    else:
        texts, zone = values.cast(pa.string()), ""
    return wrapped(texts if reading.is_time else _without_zero_fraction(texts), "", zone)


def _without_zero_fraction(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, r"\.0+$", "")


def _decoded(values: pa.Array) -> pa.Array:
    try:
        texts = values.cast(pa.string())
        texts.validate(full=True)
    except pa.ArrowInvalid:
        # A NUL in place of each byte that is not UTF-8 has the record quarantined.
        cells = values.cast(pa.binary()).to_pylist()
        return strings([(cell or b"").decode(errors="replace").replace("\ufffd", "\0") for cell in cells])
    return texts

"""How large a Parquet file's rows are once read, which its encodings can hide: a dictionary holds each text once."""

from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet, types

from medallion_lab.contract.limits import MB, UNPACKED_BYTES
from medallion_lab.sources.readers.refusals import too_large, too_long
from medallion_lab.sources.readers.tabular import BATCH_BYTES, BATCH_ROWS

MOST_BATCH_BYTES = 128 * MB
_GLANCE_ROWS = 1024


def rows_at_a_time(path: Path, name: str, file: parquet.ParquetFile, wanted: Collection[str]) -> int:
    """Give the size of a batch that cannot fill the memory. Refuse a file that is past a limit."""
    leaves = [index for index, steps in enumerate(file.reader.column_paths) if steps[0] in wanted]
    size, total, first = BATCH_ROWS, 0, 1
    with parquet.ParquetFile(path, metadata=file.metadata, read_dictionary=leaves, buffer_size=MB) as coded:
        for number, group in enumerate(map(file.metadata.row_group, range(file.num_row_groups))):
            if group.num_rows <= 0:
                continue
            # On damaged metadata `group.column` aborts the process, where reading a row raises.
            next(file.reader.iter_batches(1, [number], leaves, use_threads=False), None)
            chunks = {leaf: group.column(leaf) for leaf in leaves}
            stored = sum(each.total_uncompressed_size + each.num_values for each in chunks.values())
            most = stored
            for leaf in [leaf for leaf, chunk in chunks.items() if _may_swell(chunk)]:
                longest = max((pc.max(each).as_py() or 0 for each in _entries(coded, number, leaf)), default=0)
                most += (worst := longest * chunks[leaf].num_values)
                if worst > UNPACKED_BYTES / file.num_row_groups:
                    total += _text_bytes(coded, number, leaf)
            if (total := total + stored) > UNPACKED_BYTES:
                raise too_large(name)
            if stored > MOST_BATCH_BYTES * group.num_rows:
                raise too_long(name, first)
            size = min(size, BATCH_BYTES * group.num_rows // max(stored, 1))
            size = min(size, MOST_BATCH_BYTES * group.num_rows // max(most, 1))
            first += group.num_rows
    return max(size, 1)


def _may_swell(chunk: parquet.ColumnChunkMetaData) -> bool:
    # Arrow cannot read a dictionary beside delta pages, which a writer turns to when the texts seldom repeat.
    is_coded = chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page and "DELTA" not in str(chunk.encodings)
    return bool(is_coded and chunk.total_uncompressed_size * chunk.num_values > MOST_BATCH_BYTES)


def _entries(coded: parquet.ParquetFile, group: int, leaf: int) -> Iterator[pa.Array]:
    """The lengths of a dictionary's entries. The first rows come with all of it."""
    for batch in islice(coded.reader.iter_batches(_GLANCE_ROWS, [group], [leaf], use_threads=False), 1):
        yield from (pc.binary_length(each.dictionary) for each in _dictionaries(batch.column(0)))


def _text_bytes(coded: parquet.ParquetFile, group: int, leaf: int) -> int:
    batches = coded.reader.iter_batches(BATCH_ROWS, [group], [leaf], use_threads=False)
    arrays = (each for batch in batches for each in _dictionaries(batch.column(0)))
    return sum(pc.sum(pc.binary_length(each.dictionary).take(each.indices)).as_py() or 0 for each in arrays)


def _dictionaries(values: pa.Array) -> Iterator[pa.DictionaryArray]:
    if types.is_dictionary(values.type):
        yield values
    elif types.is_nested(values.type):
        for part in values.flatten() if types.is_struct(values.type) else [values.values]:
            yield from _dictionaries(part)

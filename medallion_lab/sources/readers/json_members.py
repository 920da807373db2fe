"""Cut lines of JSON into keys and values without parsing a number, as Arrow and DuckDB would: through a double."""

import json
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import json as arrow_json

from medallion_lab.contract.limits import NESTING
from medallion_lab.sources.readers.arrays import (
    Flags,
    Integers,
    bytes_of,
    changed,
    flags_of,
    integers,
    matching,
    offsets_of,
    wrapped,
)

# Neither a NUL nor half a surrogate pair can be stored.
_ESCAPE = (
    r'\\(?:["\\/bfnrt]|u(?i:000[1-9a-f]|00[1-9a-f]H|0[1-9a-f]HH|[1-9a-cef]HHH|d[0-7]HH|d[89ab]HH(?-i:\\u)d[c-f]HH))'
)
_STRING = rf'"(?:[^"\\\x00-\x1f]|{_ESCAPE.replace("H", "[0-9a-f]")})*"'
# Python writes NaN and Infinity. As cells they are no numbers, which is for the gate to say.
_SCALAR = rf"{_STRING}|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null|NaN|-?Infinity"
_GAP = r"[ \t]*"


def _object(depth: int) -> str:
    member = f"{_GAP}{_STRING}{_GAP}:{_value(depth)}"
    return rf"\{{(?:{member}(?:,{member})*|{_GAP})\}}"


def _value(depth: int) -> str:
    if not depth:
        return f"{_GAP}(?:{_SCALAR}){_GAP}"
    item = _value(depth - 1)
    return rf"{_GAP}(?:{_SCALAR}|{_object(depth - 1)}|\[(?:{item}(?:,{item})*|{_GAP})\]){_GAP}"


# A byte order mark stays at the start of a line where files were concatenated.
_FLAT, _NESTED = (rf"^(?:\xef\xbb\xbf)?{_GAP}{_object(depth)}{_GAP}\n$" for depth in (0, 2))


def objects(lines: pa.Array) -> Flags:
    """Flag the lines, given as bytes, that are one JSON object each."""
    sound = matching(lines, _FLAT)
    if len(rest := np.flatnonzero(~sound)):
        sound[rest] = matching(lines.take(integers(rest)), _NESTED)
    if len(rest := np.flatnonzero(~sound)):
        deep = rest[matching(lines.take(integers(rest)), rf'^{_GAP}\{{(?:[^"]|{_STRING})*\}}{_GAP}\n$')]
        sound[deep] = [_parses(line) for line in lines.take(integers(deep)).to_pylist()]
    return sound


def _parses(line: bytes) -> bool:
    """The depth is limited first: how deep Python can parse varies with its version and its stack."""
    if line.count(b"[") + line.count(b"{") > NESTING:
        braces = np.frombuffer(b"".join(_without_escapes(line).split(b'"')[::2]), np.uint8) | 32
        if np.cumsum((braces == ord("{")).view(np.int8) - (braces == ord("}")).view(np.int8)).max() > NESTING:
            return False
    try:
        json.loads(line.decode(), parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


@dataclass(frozen=True)
class Members:
    """The top-level members of sound lines, in order."""

    names: list[str]
    codes: Integers
    """For each member, the index of its name. A name that is spelt with different escapes or spaces has several."""
    rows: Integers
    pieces: pa.Array
    """The text, cut before each top-level brace, colon and comma."""
    values: Integers
    """For each member, the index of its value's piece."""

    def cells(self, members: Integers) -> tuple[pa.Array, Flags]:
        """Give these members' values as text, empty for `null`, and flag those that are not strings."""
        texts = pc.ascii_trim(self.pieces.take(integers(self.values[members])), ": \t")
        quoted = np.frombuffer(texts.buffers()[2], np.uint8)[offsets_of(texts)[:-1]] == ord('"')
        if not quoted.all():
            nulls = flags_of(pc.starts_with(texts, "null"))
            texts = changed(texts, nulls, lambda words: pc.utf8_slice_codeunits(words, 0, 0))
        return changed(texts, quoted, _unquoted), ~quoted


def members_of(lines: pa.Array) -> Members:
    data = bytes_of(lines)
    chars = np.frombuffer(_without_escapes(data), np.uint8)
    folded = chars | 32  # Brackets become braces.
    marks = (chars == ord(",")) | (chars == ord(":")) | (folded == ord("{")) | (folded == ord("}"))
    places = np.flatnonzero(marks & _outside_quotes(chars))
    opens, closes = (folded[places] == ord(brace) for brace in "{}")
    if np.count_nonzero(opens) > len(lines):
        top = np.cumsum(opens.view(np.int8) - closes.view(np.int8)) + closes == 1
        places, opens = places[top], opens[top]
    buffers = [None, pa.py_buffer(places.astype(np.int32)), pa.py_buffer(data)]
    pieces = pa.Array.from_buffers(pa.string(), len(places) - 1, buffers)
    values = np.flatnonzero(chars[places] == ord(":"))
    keys = pieces.take(integers(values - 1)).dictionary_encode()
    # An object has two marks for each member, and one more; an empty one has two.
    counts = (np.diff(np.flatnonzero(opens), append=len(places)) - 1) // 2
    return Members(
        [json.loads(key[1:]) for key in keys.dictionary.to_pylist()],
        np.frombuffer(keys.indices.buffers()[1] or b"", np.int32, len(keys)),
        np.repeat(np.arange(len(lines)), counts),
        pieces,
        values,
    )


def _without_escapes(data: bytes) -> bytes:
    """As long as `data`, but every quote in it starts or ends a string."""
    return data.replace(b"\\\\", b"__").replace(b'\\"', b"__") if b"\\" in data else data


def _outside_quotes(chars: NDArray[np.uint8]) -> Flags:
    """The running parity of the quotes, 64 bytes at a time."""
    bits = np.packbits(chars == ord('"'), bitorder="little")
    words = np.pad(bits, (0, -len(bits) % 8)).view("<u8")
    for shift in (1, 2, 4, 8, 16, 32):
        words ^= words << np.uint64(shift)
    words[1:] ^= -np.bitwise_xor.accumulate(words[:-1] >> np.uint64(63))
    return np.unpackbits((~words).view(np.uint8), count=len(chars), bitorder="little").view(np.bool_)


def _unquoted(texts: pa.Array) -> pa.Array:
    if b"\\" not in bytes_of(texts):
        return pc.ascii_trim(texts, '"')
    data = bytes_of(wrapped(texts, '{"v":', "}\n"))
    table = arrow_json.read_json(
        pa.BufferReader(data),
        arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1),
        arrow_json.ParseOptions(explicit_schema=pa.schema({"v": pa.string()})),
    )
    return table["v"].combine_chunks()

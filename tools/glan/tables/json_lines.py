"""Tables of text as JSON Lines.

Arrow has no such writer. Going through Python objects, even with orjson, makes an export take half
as long again.
"""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.kernels.arrays import (
    I64,
    U8,
    offsets_of,
    single,
)
from glan.kernels.compiling import kernel
from glan.kernels.words import u64
from glan.text.texts import Texts, strings

_ESCAPES = [json.dumps(chr(byte))[1:-1].encode() for byte in range(127)]
_ESCAPES += [bytes([byte]) for byte in range(127, 256)]
_SIZES = np.array([len(escape) for escape in _ESCAPES], np.uint8)
_BYTES = np.array([list(escape.ljust(6)) for escape in _ESCAPES], np.uint8)


@kernel
def _quoted(texts: Texts) -> tuple[U8, I64]:
    """Each text as a JSON string, end to end, and the size of each."""
    sizes = np.empty(len(texts.offsets) - 1, np.int64)
    room = 0
    for byte in texts.data:  # an upper bound, without a look-up, so that it vectorises
        room += 1 + 5 * ((byte < 0x20) | (byte == 0x22) | (byte == 0x5C))
    quoted = np.empty(room + 2 * len(sizes), np.uint8)
    at = u64(0)
    for row in range(len(sizes)):
        start = at
        quoted[at] = 0x22
        at += u64(1)
        for byte in texts.data[texts.offsets[row] : texts.offsets[row + 1]]:
            if _SIZES[byte] == 1:
                quoted[at] = byte
                at += u64(1)
            else:
                for i in range(_SIZES[byte]):
                    quoted[at] = _BYTES[byte, i]
                    at += u64(1)
        quoted[at] = 0x22
        at += u64(1)
        sizes[row] = at - start
    return quoted[:at], sizes


def _joined(*parts: str | pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(
        *(strings([part])[0] if isinstance(part, str) else part for part in (*parts, ""))
    )


def _members(names: list[str], columns: list[pa.Array], end: str) -> pa.Array:
    parts: list[str | pa.Array] = []
    for name, column in zip(names, columns, strict=True):
        parts += ["," if parts else "{", json.dumps(name) + ":", *_value(column)]
    return _joined(*parts, end)


def _value(array: pa.Array) -> list[str | pa.Array]:
    """The parts of each element's JSON."""
    if pa.types.is_struct(array.type):
        return [_members(array.type.names, array.flatten(), "}")]
    if pa.types.is_list(array.type):
        starts = pc.subtract(array.offsets, array.offsets[0])
        lists = pa.ListArray.from_arrays(starts, _joined(*_value(array.flatten())))
        return ["[", pc.binary_join(lists, strings([","])[0]), "]"]
    quoted, sizes = _quoted(Texts.from_arrow(array))
    return [Texts.over(quoted, offsets_of(sizes)).to_arrow()]


def json_lines(table: pa.Table) -> pa.Array:
    """A line for each row. Takes strings, and lists and structs of them, without nulls."""
    return _members(table.column_names, list(map(single, table.columns)), "}\n")

"""Tables of text as JSON Lines. Arrow has no such writer, and Python objects cost four reads."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.corpus.cells import single
from glan.kernel import Array, kernel, offsets_of, u64
from glan.text.arrays import strings
from glan.text.utf8 import Texts

_ESCAPES = [json.dumps(chr(byte))[1:-1].encode() for byte in range(127)]
_ESCAPES += [bytes([byte]) for byte in range(127, 256)]
_SIZES = np.array([len(escape) for escape in _ESCAPES], np.uint8)
_BYTES = np.array([list(escape.ljust(6)) for escape in _ESCAPES], np.uint8)


@kernel
def _quoted(texts: Texts) -> tuple[Array, Array]:
    """Each text as a JSON string, end to end, and the size of each."""
    sizes, room = np.empty(len(texts.offsets) - 1, np.int64), 0
    for byte in texts.data:  # an upper bound, without a look-up, so that it vectorises
        room += 1 + 5 * ((byte < 0x20) | (byte == 0x22) | (byte == 0x5C))
    quoted, at = np.empty(room + 2 * len(sizes), np.uint8), u64(0)
    for row in range(len(sizes)):
        start, quoted[at], at = at, 0x22, at + u64(1)
        for byte in texts.data[texts.offsets[row] : texts.offsets[row + 1]]:
            if _SIZES[byte] == 1:
                quoted[at], at = byte, at + u64(1)
            else:
                for i in range(_SIZES[byte]):
                    quoted[at], at = _BYTES[byte, i], at + u64(1)
        quoted[at], at = 0x22, at + u64(1)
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


def json_lines(table: pa.Table) -> memoryview:
    """Takes strings, and lists and structs of them, without nulls."""
    lines = _members(table.column_names, list(map(single, table.columns)), "}\n")
    return Texts.from_arrow(lines).data.data

"""Arrow strings as flat arrays, which kernels read without making a Python string."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from glan.kernel import Array, i64, inline, kernel, offsets_of, u64


class Texts(NamedTuple):
    """Text `i` is the UTF-8 bytes `data[offsets[i]:offsets[i + 1]]`."""

    data: Array
    offsets: Array

    @classmethod
    def over(cls, buffer: Any, offsets: Array) -> "Texts":
        data = np.frombuffer(buffer, np.uint8)
        data.flags.writeable = False  # or numba would compile each kernel for both kinds
        return cls(data, offsets)

    @classmethod
    def from_arrow(cls, array: pa.Array) -> "Texts":
        array = array.cast(pa.large_string())
        _, offsets, data = array.buffers()
        bounds = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
        return cls.over(memoryview(data or b"")[bounds[0] : bounds[-1]], bounds - bounds[0])

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Texts":
        encoded = [string.encode() for string in strings]
        return cls.over(b"".join(encoded), offsets_of(np.array([len(e) for e in encoded], int)))

    @property
    def rows(self) -> int:
        return len(self.offsets) - 1

    def string(self, row: int) -> str:
        return str(self.data[self.offsets[row] : self.offsets[row + 1]].data, "utf-8")

    def to_arrow(self) -> pa.Array:
        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(pa.large_string(), self.rows, buffers)


@inline
def longest(offsets: Array) -> int:
    most = 0
    for row in range(len(offsets) - 1):
        most = max(most, offsets[row + 1] - offsets[row])
    return most


_PAYLOAD = np.concatenate([np.arange(size, dtype=np.uint8) for size in (128, 64, 32, 16, 8, 8)])


@inline
def decode(texts: Texts, row: int, codes: Array) -> int:
    """Write a text's code points to `codes[1:]` and count them.

    Korean mixes one- and three-byte characters, so a branch on the width would be mispredicted
    at every word. This has none, and stays within `bytes + 1` cells whatever the input.
    """
    data, count, code = texts.data, u64(0), u64(0)
    for i in range(u64(texts.offsets[row]), u64(texts.offsets[row + 1])):
        byte = data[i]
        starts = u64((byte & 0xC0) != 0x80)
        code = ((code << u64(6)) & (starts - u64(1))) | u64(_PAYLOAD[byte])
        count += starts
        codes[count] = code
    return i64(count)


@kernel
def lengths(texts: Texts) -> Array:
    """Characters in each text."""
    found = np.empty(len(texts.offsets) - 1, np.int32)
    for row in range(len(found)):
        count = np.int32(0)
        for i in range(u64(texts.offsets[row]), u64(texts.offsets[row + 1])):
            count = np.int32(count + ((texts.data[i] & 0xC0) != 0x80))
        found[row] = count
    return found


@inline
def _misplaced(third_last: int, second_last: int, last: int, byte: int) -> bool:
    """Whether a byte cannot follow those three (Unicode standard, table 3-7)."""
    expected = (last >= 0xC0) | (second_last >= 0xE0) | (third_last >= 0xF0)
    return (
        (expected != ((byte >= 0x80) & (byte < 0xC0)))
        | ((byte == 0xC0) | (byte == 0xC1) | (byte > 0xF4))
        | (((last == 0xE0) & (byte < 0xA0)) | ((last == 0xED) & (byte >= 0xA0)))
        | (((last == 0xF0) & (byte < 0x90)) | ((last == 0xF4) & (byte >= 0x90)))
    )


@kernel
def first_invalid(texts: Texts) -> int:
    """The first text that is not UTF-8, or -1. Arrow's check takes longer than reading Korean."""
    for row in range(len(texts.offsets) - 1):
        text = texts.data[texts.offsets[row] : texts.offsets[row + 1]]
        size, bad = len(text), False
        for i in range(size - 3):
            bad |= _misplaced(text[i], text[i + 1], text[i + 2], text[i + 3])
        for i in (0, 1, 2, size):  # at either end, with zeros outside the text
            bad |= _misplaced(
                _or_zero(text, i - 3),
                _or_zero(text, i - 2),
                _or_zero(text, i - 1),
                _or_zero(text, i),
            )
        if bad:
            return row
    return -1


@inline
def _or_zero(text: Array, i: int) -> Any:
    return text[i] if 0 <= i < len(text) else np.uint8(0)

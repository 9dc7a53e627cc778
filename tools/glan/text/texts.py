"""Arrow strings as flat arrays, which kernels read without making a Python string."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from glan.kernels.arrays import I32, I64, U8, U32, U64, Bools, offsets_of, to_arrow, to_numpy
from glan.kernels.compiling import inline, kernel
from glan.kernels.words import i64, u64

TEXT = pa.large_string()


class Texts(NamedTuple):
    """Text `i` is the UTF-8 bytes `data[offsets[i]:offsets[i + 1]]`."""

    data: U8
    offsets: I64

    @classmethod
    def over(cls, buffer: Any, offsets: I64) -> "Texts":
        data = np.frombuffer(buffer, np.uint8)
        data.flags.writeable = False  # or numba would compile each kernel for both kinds
        return cls(data, offsets)

    @classmethod
    def from_arrow(cls, array: pa.Array) -> "Texts":
        array = array.cast(TEXT)
        _, offsets, data = array.buffers()
        bounds = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
        return cls.over(memoryview(data or b"")[bounds[0] : bounds[-1]], bounds - bounds[0])

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Texts":
        encoded = [string.encode() for string in strings]
        return cls.over(b"".join(encoded), offsets_of(list(map(len, encoded))))

    @property
    def rows(self) -> int:
        return len(self.offsets) - 1

    def string(self, row: int) -> str:
        return str(self.data[self.offsets[row] : self.offsets[row + 1]].data, "utf-8")

    def to_arrow(self) -> pa.Array:
        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(TEXT, self.rows, buffers)


def strings(values: Iterable[str]) -> pa.Array:
    return Texts.of(values).to_arrow()


def slices_of(texts: Texts, starts: I64, ends: I64) -> pa.Array:
    """The strings between these bytes of the texts' data."""
    return Texts(_gathered(texts.data, starts, ends), offsets_of(ends - starts)).to_arrow()


def texts_at(texts: Texts, rows: I64) -> Texts:
    starts, ends = texts.offsets[rows], texts.offsets[rows + 1]
    return Texts.over(_gathered(texts.data, starts, ends), offsets_of(ends - starts))


def joined(every: Sequence[Texts]) -> Texts:
    sizes = np.concatenate([np.diff(texts.offsets) for texts in every])
    return Texts.over(np.concatenate([texts.data for texts in every]), offsets_of(sizes))


@kernel
def _gathered(data: U8, starts: I64, ends: I64) -> U8:
    gathered = np.empty((ends - starts).sum(), np.uint8)
    count = 0
    for piece in range(len(starts)):
        for byte in data[starts[piece] : ends[piece]]:
            gathered[count] = byte
            count += 1
    return gathered


def scalar(text: str) -> pa.Scalar:
    return strings([text])[0]


def _quick_to_compile(pattern: str) -> str:
    """`\\pL` and `\\pN` as a few ranges. Arrow compiles a pattern anew for each batch, and
    Unicode's own classes would take longer than the search. They may stand only within brackets.
    """
    letters = r"A-Za-z\x{C0}-\x{1FFF}\x{3040}-\x{D7A3}\x{F900}-\x{FAFF}"
    return pattern.replace(r"\pL", letters).replace(r"\pN", "0-9①-⑳")


def matching(texts: Texts, pattern: str, among: Bools) -> Bools:
    """Which of the texts that `among` marks hold a match of an RE2 pattern."""
    found = np.zeros(texts.rows, np.bool_)
    if among.any():
        chosen = texts.to_arrow() if among.all() else texts.to_arrow().filter(to_arrow(among))
        found[among] = to_numpy(pc.match_substring_regex(chosen, _quick_to_compile(pattern)))
    return found


def _pieces(texts: Texts) -> Iterator[Any]:
    bounds = texts.offsets.tolist()
    return map(texts.data.data.__getitem__, map(slice, bounds, bounds[1:]))


def hash_texts(texts: Texts, seeds: U64) -> U64:
    """Each text's XXH64 under its own seed. Seed a column with the last one's to hash rows."""
    hashes = map(xxhash.xxh64_intdigest, _pieces(texts), seeds.tolist())
    return np.fromiter(hashes, np.uint64, texts.rows)


def hash_texts_128(texts: Texts) -> U64:
    """Two words for each text."""
    digests = b"".join(map(xxhash.xxh3_128_digest, _pieces(texts)))
    return np.frombuffer(digests, np.uint64).reshape(-1, 2)


@inline
def longest(offsets: I64) -> int:
    most = 0
    for row in range(len(offsets) - 1):
        most = max(most, offsets[row + 1] - offsets[row])
    return most


_PAYLOAD = np.concatenate([np.arange(size, dtype=np.uint8) for size in (128, 64, 32, 16, 8, 8)])


@inline
def decode(texts: Texts, row: int, codes: U32) -> int:
    """Write a text's code points to `codes[1:]` and count them.

    Korean mixes one- and three-byte characters, so a branch on the width would be mispredicted
    at every word. This has none, and stays within `bytes + 1` cells whatever the input.
    """
    data = texts.data
    count = code = u64(0)
    for i in range(u64(texts.offsets[row]), u64(texts.offsets[row + 1])):
        byte = data[i]
        starts = u64((byte & 0xC0) != 0x80)
        code = ((code << u64(6)) & (starts - u64(1))) | u64(_PAYLOAD[byte])
        count += starts
        codes[count] = code
    return i64(count)


@inline
def width_of(lead: int) -> int:
    """The bytes of the character that starts with this one."""
    return 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)


@inline
def code_at(text: U8, at: int) -> int:
    """The code point that starts at a byte of valid UTF-8."""
    lead = i64(text[at])
    width = width_of(lead)
    code = lead & (0x7F >> width if width > 1 else 0x7F)
    for k in range(1, width):
        code = code << 6 | i64(text[at + k] & 0x3F)
    return code


@kernel
def lengths(texts: Texts) -> I32:
    """Characters in each text."""
    found = np.empty(len(texts.offsets) - 1, np.int32)
    for row in range(len(found)):
        count = np.int32(0)
        for i in range(u64(texts.offsets[row]), u64(texts.offsets[row + 1])):
            count = np.int32(count + ((texts.data[i] & 0xC0) != 0x80))
        found[row] = count
    return found

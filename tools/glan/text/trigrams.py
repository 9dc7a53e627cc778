"""The paper's shingles: a text's set of character trigrams, as exact 64-bit keys."""

from typing import NamedTuple

import numpy as np

from glan.kernels.arrays import I64, U32, U64
from glan.kernels.compiling import inline, kernel
from glan.kernels.hash_tables import power_of_two, slot_of
from glan.kernels.words import i64, u64
from glan.text.normalise import spaced
from glan.text.texts import Texts, longest

_PRESENT = np.uint64(1 << 63)  # keeps three NULs apart from an empty slot


class Scratch(NamedTuple):
    codes: U32
    keys: U64
    table: U64


@kernel
def scratch_for(size: int) -> Scratch:
    """Room to shingle any text of up to `size` bytes."""
    table = np.zeros(max(power_of_two(2 * size), 1 << 13), np.uint64)
    return Scratch(np.empty(size + 2, np.uint32), np.empty(size + 1, np.uint64), table)


@inline
def shingle(texts: Texts, row: int, scratch: Scratch) -> int:
    """Write a composed text's distinct trigrams to `scratch.keys` and count them.

    A code point has 21 bits, so three fit one key and no two trigrams collide.
    """
    codes, keys = scratch.codes, scratch.keys
    length = spaced(texts, row, codes)
    size = max(power_of_two(2 * length), min(power_of_two(6 * length), 1 << 13))
    table = scratch.table[:size]
    count = u64(0)
    key = u64(codes[0]) << u64(21) | u64(codes[1])
    for i in range(size):
        table[i] = 0
    for i in range(2, length):
        key = key << u64(21) | u64(codes[i]) | _PRESENT
        slot = slot_of(table, key)
        keys[count] = key
        count += u64(table[slot] == 0)
        table[slot] = key
    return i64(count)


@kernel
def shingle_all(texts: Texts) -> tuple[U64, I64]:
    """Every text's trigrams, end to end, with their offsets."""
    scratch = scratch_for(longest(texts.offsets))
    keys = np.empty(len(texts.data), np.uint64)
    offsets = np.zeros(len(texts.offsets), np.int64)
    for row in range(len(offsets) - 1):
        start = offsets[row]
        count = shingle(texts, row, scratch)
        for i in range(count):
            keys[start + i] = scratch.keys[i]
        offsets[row + 1] = start + count
    return keys[: offsets[-1]], offsets

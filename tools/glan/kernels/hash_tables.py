"""Hash tables as flat arrays of 64-bit keys, with linear probing. Zero marks a free slot."""

import numpy as np

from glan.kernels.arrays import I32, U64
from glan.kernels.compiling import inline, kernel
from glan.kernels.words import GOLDEN, Word, u64


@inline
def power_of_two(least: int) -> int:
    size = 1
    while size < least:
        size *= 2
    return size


@inline
def slot_of(table: U64, key: Word) -> Word:
    """Where a non-zero key is, or would go. The table's size is a power of two, and never full."""
    mask = u64(len(table) - 1)
    slot = ((key ^ (key >> u64(29))) * GOLDEN >> u64(32)) & mask
    while min(table[slot], table[slot] ^ key) != 0:  # one rare branch: neither free nor the key's
        slot = (slot + u64(1)) & mask
    return slot


@kernel
def number_keys(keys: U64) -> tuple[U64, I32, I32]:
    """Number the distinct non-zero keys in the order that they first occur.

    Returns a table of them, the number in each slot (-1 in a free one), and each key's number.
    """
    table = np.zeros(1024, np.uint64)
    numbers = np.full(1024, -1, np.int32)
    numbered = np.empty(len(keys), np.int32)
    count = 0
    for i, key in enumerate(keys):
        if 4 * count > len(table):  # kept mostly empty, since most look-ups are misses
            table, numbers = _enlarged(table, numbers)
        slot = slot_of(table, key)
        if table[slot] == 0 and key != 0:
            table[slot] = key
            numbers[slot] = count
            count += 1
        numbered[i] = numbers[slot]
    return table, numbers, numbered


@kernel
def _enlarged(old_table: U64, old_numbers: I32) -> tuple[U64, I32]:
    table = np.zeros(2 * len(old_table), np.uint64)
    numbers = np.full(len(table), -1, np.int32)
    for held in np.flatnonzero(old_table):
        slot = slot_of(table, old_table[held])
        table[slot] = old_table[held]
        numbers[slot] = old_numbers[held]
    return table, numbers

"""XXH64 for kernels, since a call to the xxhash package per value would hold the GIL."""

from typing import Any

import numpy as np

from glan.kernel import Array, inline, kernel, u64, word_at
from glan.text.utf8 import Texts

_P1, _P2 = np.uint64(0x9E3779B185EBCA87), np.uint64(0xC2B2AE3D27D4EB4F)
_P3, _P4 = np.uint64(0x165667B19E3779F9), np.uint64(0x85EBCA77C2B2AE63)
_P5 = np.uint64(0x27D4EB2F165667C5)


@inline
def _rotate(word: Any, bits: int) -> Any:
    return word << u64(bits) | word >> u64(64 - bits)


@inline
def _round(state: Any, word: Any) -> Any:
    return _rotate(state + word * _P2, 31) * _P1


@inline
def xxh64(data: Array, start: int, end: int, seed: Any) -> Any:
    at, state = start, seed + _P5
    if end - start >= 32:
        a, b, c, d = seed + _P1 + _P2, seed + _P2, seed, seed - _P1
        while at + 32 <= end:
            a, b = _round(a, word_at(data, at)), _round(b, word_at(data, at + 8))
            c, d = _round(c, word_at(data, at + 16)), _round(d, word_at(data, at + 24))
            at += 32
        state = _rotate(a, 1) + _rotate(b, 7) + _rotate(c, 12) + _rotate(d, 18)
        for lane in (a, b, c, d):
            state = (state ^ _round(u64(0), lane)) * _P1 + _P4
    state += u64(end - start)
    while at + 8 <= end:
        state = _rotate(state ^ _round(u64(0), word_at(data, at)), 27) * _P1 + _P4
        at += 8
    if at + 4 <= end:
        word = u64(0)
        for k in range(4):
            word |= u64(data[at + k]) << u64(8 * k)
        state = _rotate(state ^ word * _P1, 23) * _P2 + _P3
        at += 4
    for i in range(at, end):
        state = _rotate(state ^ u64(data[i]) * _P5, 11) * _P1
    state = (state ^ state >> u64(33)) * _P2
    state = (state ^ state >> u64(29)) * _P3
    return state ^ state >> u64(32)


@kernel
def hash_texts(texts: Texts, seeds: Array) -> Array:
    """Each text's hash under its own seed. Seed a column with the last one's to hash whole rows."""
    hashes = np.empty(len(seeds), np.uint64)
    for row in range(len(seeds)):
        hashes[row] = xxh64(texts.data, texts.offsets[row], texts.offsets[row + 1], seeds[row])
    return hashes

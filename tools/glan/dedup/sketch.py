"""Signatures that two sets of trigrams must share if they are near duplicates.

In go questions. Out come, for each, a few dozen signatures and a bitmap.

Sets of sizes a and b at Jaccard t differ in at most d = (a + b)(1 - t)/(1 + t) trigrams. Hash
the trigrams into parts: at most d parts differ. So if each set orders its parts by one rule, the
first part that is equal in both lies among the first d + 1 of each. Those are its signatures.

    parts of A   {가나다} {나다라} {다라마} {라마바}      d = 1, so each takes two parts,
    parts of B   {가나다} {나다라} {다라마} {}            and at least one of them is shared

Ordering by rarity makes those parts nearly unique to the pair, and the join nearly linear.

The number of parts suits the smaller set's size class. A set therefore has one *entry* in its own
class, and one more as a *visitor* of each lower class that may hold a partner.
"""

from math import ceil
from typing import NamedTuple

import numpy as np

from glan.kernels.arrays import I32, I64, U8, U64
from glan.kernels.compiling import inline, kernel
from glan.kernels.lanes import WORDS
from glan.kernels.words import Word, mix, u64
from glan.text.texts import Texts, longest
from glan.text.trigrams import scratch_for, shingle

KEY_BITS = 35
ENTRY_BITS = 63 - KEY_BITS
"""A *posting* is a signature, a visitor bit and an entry's number, in one sortable word."""
SLACK = 1e-9
"""Taken off the threshold, it keeps a pair that lies exactly on it inside every bound."""
_HASH_BITS = KEY_BITS - 6
_CLASS_RATIO = 1.45
_LARGEST_SET = 1 << 31
_RARITY_BITS = 20
_HEAVIEST = 255
ROW, SIZE, BLOCKS = range(3)


class Classes(NamedTuple):
    threshold: float
    tops: I64
    """The largest set of each class."""
    parts: I64
    blocks: I64
    """The length of a bitmap, in blocks of eight words."""


class Sketches(NamedTuple):
    entries: I32
    """A line for each: its ROW, its set's SIZE, and the BLOCKS of its bitmap."""
    postings: U64
    bitmaps: U64


def size_classes(threshold: float) -> Classes:
    tops = [16]
    while tops[-1] < _LARGEST_SET:
        tops.append(ceil(tops[-1] * _CLASS_RATIO))
    sizes, t = np.array(tops), threshold - SLACK
    differing = np.minimum(sizes * (1 - t) / t, sizes) + 1
    # Spare parts let a set pass over those that hold only boilerplate.
    parts = np.ceil(np.minimum(2.5 * differing, np.maximum(1.6 * differing, sizes / 2)))
    blocks = np.ceil(differing * 4 / (64 * WORDS))
    return Classes(t, sizes, parts.astype(np.int64), blocks.astype(np.int64))


@inline
def most_differing(threshold: float, a: float, b: float) -> float:
    return (a + b) * ((1 - threshold) / (1 + threshold))


@inline
def posting(level: int, part: int, content: Word, is_visitor: bool, entry: int) -> Word:
    hashed = mix(content + u64(part + 1)) >> u64(64 - _HASH_BITS)
    signature = u64(level) << u64(_HASH_BITS) | hashed
    return (signature << u64(1) | u64(is_visitor)) << u64(ENTRY_BITS) | u64(entry)


@inline
def fill_bitmap(hashes: U64, bitmap: U64) -> None:
    """Flip a bit per trigram. Two bitmaps differ in no more bits than their sets in trigrams."""
    for hashed in hashes:
        bit = ((hashed & u64(0xFFFFFFFF)) * u64(64 * len(bitmap))) >> u64(32)
        bitmap[bit >> u64(6)] ^= u64(1) << (bit & u64(63))


@kernel
def rarities(sample: Texts) -> U8:
    """A weight for each trigram's hash. It only steers the search, so any sample will do."""
    rows = len(sample.offsets) - 1
    counts = np.zeros(1 << _RARITY_BITS, np.int32)
    scratch = scratch_for(longest(sample.offsets))
    for row in range(rows):
        for i in range(shingle(sample, row, scratch)):
            counts[mix(scratch.keys[i]) & u64(len(counts) - 1)] += 1
    bits = np.log2((rows + 1) / np.arange(1, rows + 2))
    weights: U8 = (1 + bits * bits / 4).astype(np.uint8)
    return weights[np.minimum(counts, rows)]


@kernel
def _grown(array: U64, needed: int) -> U64:
    larger = np.zeros(2 * needed, array.dtype)
    larger[: len(array)] = array
    return larger


@inline
def _fill_parts(hashes: U64, rarity: U8, contents: U64, weights: I32) -> None:
    for part in range(len(contents)):
        contents[part] = 0
        weights[part] = 0
    for hashed in hashes:
        part = ((hashed >> u64(32)) * u64(len(contents))) >> u64(32)
        contents[part] += hashed
        weights[part] += rarity[hashed & u64(len(rarity) - 1)]


@inline
def _heaviest(weights: I32, needed: int, tally: I32, chosen: I32) -> int:
    """Write the `needed` heaviest parts to `chosen`, the lower part winning a tie, and count them.

    If too few parts are filled, a partner may share none of them. It then has too few itself, so
    both add -1, which stands for their class's one common signature.
    """
    for weight in range(len(tally)):
        tally[weight] = 0
    for part in range(len(weights)):
        weights[part] = min(weights[part], _HEAVIEST)
        tally[weights[part]] += 1
    cutoff = _HEAVIEST
    ties = needed
    while cutoff > 0 and tally[cutoff] < ties:
        ties -= tally[cutoff]
        cutoff -= 1
    count = 0
    if cutoff == 0:
        chosen[0] = -1
        count = 1
        ties = 0
    for part in range(len(weights)):
        chosen[count] = part
        tied = weights[part] == cutoff
        count += (weights[part] > cutoff) | (tied & (ties > 0))
        ties -= tied
    return count


@kernel
def sketch(texts: Texts, classes: Classes, rarity: U8) -> Sketches:
    """Rows and entries are numbered from 0."""
    t = classes.threshold
    rows = len(texts.offsets) - 1
    scratch = scratch_for(longest(texts.offsets))
    top_class = np.searchsorted(classes.tops, len(scratch.keys))
    contents = np.empty(classes.parts[top_class], np.uint64)
    weights = np.empty(len(contents), np.int32)
    chosen = np.empty(len(contents) + 2, np.int32)
    tally = np.empty(_HEAVIEST + 1, np.int32)
    entries = np.empty((rows * (top_class + 1), 3), np.int32)
    postings = np.zeros(64 * rows, np.uint64)
    bitmaps = np.zeros(2 * WORDS * rows, np.uint64)
    entry = posted = mapped = 0
    for row in range(rows):
        size = shingle(texts, row, scratch)
        hashes = scratch.keys[:size]
        for i in range(size):
            hashes[i] = mix(hashes[i])
        own = np.searchsorted(classes.tops, size)
        for level in range(np.searchsorted(classes.tops, t * size), own + 1 if size else 0):
            parts = classes.parts[level]
            words = WORDS * classes.blocks[level]
            if posted + parts + 1 > len(postings):
                postings = _grown(postings, posted + parts + 1)
            if mapped + words > len(bitmaps):
                bitmaps = _grown(bitmaps, mapped + words)
            _fill_parts(hashes, rarity, contents[:parts], weights[:parts])
            partner = size / t if level == own else classes.tops[level]
            needed = int(most_differing(t, size, partner)) + 1
            for part in chosen[: _heaviest(weights[:parts], needed, tally, chosen)]:
                content = contents[part] if part >= 0 else u64(0)
                postings[posted] = posting(level, part, content, level != own, entry)
                posted += 1
            fill_bitmap(hashes, bitmaps[mapped : mapped + words])
            entries[entry] = row, size, classes.blocks[level]
            entry += 1
            mapped += words
    return Sketches(entries[:entry].copy(), postings[:posted], bitmaps[:mapped])

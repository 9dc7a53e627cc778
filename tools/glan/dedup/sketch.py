"""Signatures that two sets must share if they are near duplicates.

Sets of sizes a and b at Jaccard t differ in at most d = (a + b)(1 - t)/(1 + t) trigrams. Hash
the trigrams into parts: at most d parts differ. So if each set orders its parts by one rule, the
first part that is equal in both lies among the first d + 1 of each. Ordering by rarity makes
those parts nearly unique to the pair, and the join nearly linear.

The number of parts suits the smaller set's size class. A set therefore has one entry in its own
class, and visits each lower class that may hold a partner.
"""

from math import ceil
from typing import Any, NamedTuple

import numpy as np

from glan.kernel import Array, inline, kernel, mix, offsets_of, u64
from glan.text.trigrams import scratch_for, shingle
from glan.text.utf8 import Texts, longest

KEY_BITS = 35
"""With a visitor bit and an entry's number, a signature fits one sortable word."""
_HASH_BITS = KEY_BITS - 6
_CLASS_RATIO = 1.45
_RARITY_BITS = 20
_HEAVIEST = 255
_SLACK = 1e-9  # keeps a pair that lies exactly on the threshold inside every bound


class Classes(NamedTuple):
    threshold: float
    tops: Array
    """The largest set of each class."""
    parts: Array
    words: Array
    """The length of a bitmap, a multiple of eight."""


class Sketches(NamedTuple):
    """One element per entry, then the entries' ascending signatures and their bitmaps."""

    rows: Array
    sizes: Array
    visiting: Array
    signature_counts: Array
    signatures: Array
    bitmap_words: Array
    bitmaps: Array


def size_classes(threshold: float, largest: int) -> Classes:
    tops = [16]
    while tops[-1] < largest:
        tops.append(ceil(tops[-1] * _CLASS_RATIO))
    sizes, t = np.array(tops), threshold - _SLACK
    differing = np.minimum(sizes * (1 - t) / t, sizes) + 1
    # Spare parts let a set pass over those that hold only boilerplate.
    parts = np.ceil(np.minimum(2.5 * differing, np.maximum(1.6 * differing, sizes / 2)))
    return Classes(
        t, sizes, parts.astype(np.int64), 8 * np.ceil(differing * 4 / 512).astype(np.int64)
    )


@inline
def most_differing(threshold: float, a: float, b: float) -> float:
    return (a + b) * ((1 - threshold) / (1 + threshold))


@inline
def signature(level: int, part: int, parts: int, content: int) -> Any:
    """The class, then a hash within the part's own range.

    So an entry's signatures ascend with its parts, and the join takes one class at a time.
    """
    width = u64((1 << _HASH_BITS) // parts)
    within = u64(part) * width + (((mix(content) >> u64(32)) * width) >> u64(32))
    return u64(level) << u64(_HASH_BITS) | within


@inline
def fill_bitmap(hashes: Array, size: int, bitmap: Array) -> None:
    """Flip a bit per trigram. Two bitmaps differ in no more bits than their sets in trigrams."""
    for i in range(size):
        bit = ((hashes[i] & u64(0xFFFFFFFF)) * u64(64 * len(bitmap))) >> u64(32)
        bitmap[bit >> u64(6)] ^= u64(1) << (bit & u64(63))


@kernel
def rarities(texts: Texts, sample: Array) -> Array:
    """A weight for each trigram's hash. It only steers the search, so a sample will do."""
    counts, scratch = np.zeros(1 << _RARITY_BITS, np.int32), scratch_for(longest(texts.offsets))
    for row in sample:
        for i in range(shingle(texts, row, scratch)):
            counts[mix(scratch.keys[i]) & u64(len(counts) - 1)] += 1
    bits = np.log2((len(sample) + 1) / np.arange(1, len(sample) + 2))
    weights: Array = (1 + bits * bits / 4).astype(np.uint8)
    return weights[np.minimum(counts, len(sample))]


@kernel
def _grown(array: Array, needed: int) -> Array:
    if needed <= len(array):
        return array
    larger = np.zeros(2 * needed, array.dtype)
    larger[: len(array)] = array
    return larger


@inline
def _heaviest(
    contents: Array, weights: Array, needed: int, level: int, tally: Array, out: Array
) -> int:
    """Signatures of the `needed` heaviest parts, the lower part winning a tie.

    If too few parts are filled, a partner may share none of them. It then has too few itself, so
    both add their class's one common signature.
    """
    for weight in range(len(tally)):
        tally[weight] = 0
    for part in range(len(weights)):
        weights[part] = min(weights[part], _HEAVIEST)
        tally[weights[part]] += 1
    cutoff, ties = _HEAVIEST, needed
    while cutoff > 0 and tally[cutoff] < ties:
        cutoff, ties = cutoff - 1, ties - tally[cutoff]
    count = 0
    if cutoff == 0:
        out[0], count, ties = signature(level, 0, len(weights) + 1, u64(0)), 1, 0
    for part in range(len(weights)):
        out[count] = signature(level, part + 1, len(weights) + 1, contents[part])
        tied = weights[part] == cutoff
        count += (weights[part] > cutoff) | (tied & (ties > 0))
        ties -= tied
    return count


@kernel
def sketch(texts: Texts, rows: Array, classes: Classes, rarity: Array) -> Sketches:
    t, tops = classes.threshold, classes.tops
    scratch = scratch_for(longest(texts.offsets[rows[0] : rows[-1] + 2]))
    hashes, token_weights = scratch.keys, np.empty(len(scratch.keys), np.uint8)
    contents, weights = (
        np.empty(classes.parts[-1], np.uint64),
        np.empty(classes.parts[-1], np.int32),
    )
    tally, entries = (
        np.empty(_HEAVIEST + 1, np.int32),
        np.empty((5, len(rows) * len(tops)), np.int32),
    )
    signatures, bitmaps = np.zeros(64 * len(rows), np.uint64), np.zeros(16 * len(rows), np.uint64)
    entry = signed = mapped = 0
    for row in rows:
        size = shingle(texts, row, scratch)
        for i in range(size):
            hashes[i] = mix(hashes[i])
            token_weights[i] = rarity[hashes[i] & u64(len(rarity) - 1)]
        own = np.searchsorted(tops, size)
        for level in range(np.searchsorted(tops, t * size), own + 1 if size else 0):
            parts, words = classes.parts[level], classes.words[level]
            signatures, bitmaps = (
                _grown(signatures, signed + parts + 2),
                _grown(bitmaps, mapped + words),
            )
            contents[:parts], weights[:parts] = 0, 0
            for i in range(size):
                part = ((hashes[i] >> u64(32)) * u64(parts)) >> u64(32)
                contents[part] += hashes[i]
                weights[part] += token_weights[i]
            needed = int(most_differing(t, size, size / t if level == own else tops[level])) + 1
            count = _heaviest(contents, weights[:parts], needed, level, tally, signatures[signed:])
            fill_bitmap(hashes, size, bitmaps[mapped : mapped + words])
            for column, value in enumerate((row, size, int(level != own), count, words)):
                entries[column, entry] = value
            entry, signed, mapped = entry + 1, signed + count, mapped + words
    found = entries[:, :entry].copy()
    return Sketches(
        found[0],
        found[1],
        found[2],
        found[3],
        signatures[:signed].copy(),
        found[4],
        bitmaps[:mapped].copy(),
    )


class Index(NamedTuple):
    """All sketches end to end."""

    sketches: Sketches
    signature_offsets: Array
    bitmap_offsets: Array

    @classmethod
    def of(cls, parts: list[Sketches]) -> "Index":
        joined = Sketches(*(np.concatenate(column) for column in zip(*parts, strict=True)))
        parts.clear()
        return cls(joined, offsets_of(joined.signature_counts), offsets_of(joined.bitmap_words))

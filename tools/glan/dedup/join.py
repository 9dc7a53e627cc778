"""From shared signatures to verified pairs."""

import numpy as np

from glan.dedup.sketch import KEY_BITS, Index, most_differing
from glan.errors import require
from glan.kernel import Array, i64, inline, kernel, power_of_two, slot_of, u64
from glan.lanes import WORDS, count_bits, load, splat, store, total
from glan.runtime import Runtime
from glan.text.trigrams import scratch_for, shingle
from glan.text.utf8 import Texts, longest

MAX_PAIRS = 50_000_000
_ENTRY_BITS = 63 - KEY_BITS
_ENTRY = (1 << _ENTRY_BITS) - 1
_PAIRS_PER_TASK = 20_000


@kernel
def _postings(index: Index, share: int, shares: int) -> Array:
    """One share of the signatures, each as signature, visitor bit and entry in one word."""
    signatures, mask, count = index.sketches.signatures, u64(shares - 1), 0
    for key in signatures:
        count += (key & mask) == share
    postings, at = np.empty(count + 1, np.uint64), u64(0)
    for entry in range(len(index.sketches.rows)):
        tail = u64(index.sketches.visiting[entry] << _ENTRY_BITS | entry)
        for i in range(
            u64(index.signature_offsets[entry]), u64(index.signature_offsets[entry + 1])
        ):
            postings[at] = signatures[i] << u64(_ENTRY_BITS + 1) | tail
            at += u64((signatures[i] & mask) == share)
    return postings[:count]


@inline
def _first_shared(signatures: Array, a: int, b: int) -> int:
    """The lowest signature of two entries that are known to share one."""
    while signatures[a] != signatures[b]:
        a, b = a + (signatures[a] < signatures[b]), b + (signatures[b] < signatures[a])
    return signatures[a]  # type: ignore[no-any-return]


@inline
def _differing_bits(bitmaps: Array, a: int, b: int, blocks: int) -> int:
    counts = splat(0)
    for block in range(blocks):
        counts = counts + count_bits(
            load(bitmaps, a * blocks + block) ^ load(bitmaps, b * blocks + block)
        )
    return total(counts)


@kernel
def _candidates(index: Index, postings: Array, threshold: float, limit: int) -> Array:
    """Pairs of rows, two to a word, that share a signature and pass the bitmap bound.

    A pair counts only under its lowest shared signature, so it is found once.
    """
    found, count = np.empty(limit + 1, np.int64), 0  # untouched pages cost no memory
    sketches, offsets = index.sketches, index.signature_offsets
    members, sizes = np.empty(len(sketches.rows), np.int64), np.empty(len(sketches.rows))
    bitmaps, end = np.empty(len(sketches.bitmaps), np.uint64), 0
    while end < len(postings):
        start, key, owners = end, postings[end] >> u64(_ENTRY_BITS + 1), 0
        while end < len(postings) and postings[end] >> u64(_ENTRY_BITS + 1) == key:
            owners += 1 - i64(postings[end] >> u64(_ENTRY_BITS) & u64(1))
            members[end - start], end = i64(postings[end] & u64(_ENTRY)), end + 1
        if end - start == 1 or not owners:
            continue
        blocks = sketches.bitmap_words[members[0]] // WORDS
        for i in range(end - start):  # side by side, since each is read many times
            sizes[i], first = sketches.sizes[members[i]], index.bitmap_offsets[members[i]] // WORDS
            for block in range(blocks):
                store(bitmaps, i * blocks + block, load(sketches.bitmaps, first + block))
        for i in range(owners):  # visitors sort last, and meet each other in their own class
            for j in range(i + 1, end - start):
                bits = max(_differing_bits(bitmaps, i, j, blocks), abs(sizes[i] - sizes[j]))
                if bits > most_differing(threshold, sizes[i], sizes[j]):
                    continue
                a, b = members[i], members[j]
                if _first_shared(sketches.signatures, offsets[a], offsets[b]) == key:
                    one, other = i64(sketches.rows[a]), i64(sketches.rows[b])
                    found[count] = min(one, other) << 32 | max(one, other)
                    count += 1
                    if count > limit:
                        return found
    return found[:count].copy()


def candidate_pairs(index: Index, threshold: float, runtime: Runtime) -> tuple[Array, Array]:
    """Rows that may be near duplicates, sorted, the lower row first."""
    require(
        len(index.sketches.rows) <= _ENTRY, "dedup takes at most 100 million distinct questions."
    )
    shares = min(2 << (runtime.workers - 1).bit_length(), 16)

    def search(share: int) -> Array:
        postings = _postings(index, share, shares)
        postings.sort()
        return _candidates(index, postings, threshold, MAX_PAIRS)

    found: list[Array] = []
    for pairs in runtime.map(search, range(shares)):
        found.append(pairs)
        require(
            sum(map(len, found)) <= MAX_PAIRS,
            f"Over {MAX_PAIRS:,} pairs of questions are near the threshold, which is the limit. "
            "Raise --threshold, or remove the template that the questions share.",
        )
        runtime.progress("Pairing questions", len(found), shares)
    packed = np.sort(np.concatenate(found))
    return packed >> 32, packed & 0xFFFFFFFF


@kernel
def _jaccards(texts: Texts, firsts: Array, seconds: Array) -> Array:
    scratch, scores = scratch_for(longest(texts.offsets)), np.empty(len(firsts))
    table, size = np.zeros(1, np.uint64), 0
    for pair in range(len(firsts)):
        if pair == 0 or firsts[pair] != firsts[pair - 1]:
            size = shingle(texts, firsts[pair], scratch)
            table = np.zeros(power_of_two(4 * size + 1), np.uint64)
            for i in range(size):
                table[slot_of(table, scratch.keys[i])] = scratch.keys[i]
        other, shared = shingle(texts, seconds[pair], scratch), 0
        for i in range(other):
            shared += table[slot_of(table, scratch.keys[i])] != 0
        scores[pair] = shared / (size + other - shared)
    return scores


def jaccards(texts: Texts, firsts: Array, seconds: Array, runtime: Runtime) -> Array:
    """The exact score of each pair of texts."""

    def verify(start: int) -> Array:
        span = slice(start, start + _PAIRS_PER_TASK)
        return _jaccards(texts, firsts[span], seconds[span])

    scores, starts = [np.empty(0)], range(0, len(firsts), _PAIRS_PER_TASK)
    for done, part in enumerate(runtime.map(verify, starts), 1):
        scores.append(part)
        runtime.progress("Verifying pairs", done, len(starts))
    return np.concatenate(scores)

"""From shared signatures to verified pairs."""

import numpy as np

from glan.dedup.sketch import KEY_BITS, Index, most_differing
from glan.errors import require
from glan.kernel import Array, i64, inline, kernel, popcount, power_of_two, slot_of, u64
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
def _differing_bits(bitmaps: Array, a: int, b: int, words: int) -> int:
    bits = 0
    for block in range(0, words, 8):
        for word in range(8):
            bits += popcount(bitmaps[u64(a + block + word)] ^ bitmaps[u64(b + block + word)])
    return bits


@kernel
def _candidates(index: Index, postings: Array, threshold: float, limit: int) -> Array:
    """Pairs of rows, two to a word, that share a signature and pass the bitmap bound.

    A pair counts only under its lowest shared signature, so it is found once.
    """
    found, count = np.empty(limit + 1, np.int64), 0  # untouched pages cost no memory
    sketches, offsets = index.sketches, index.signature_offsets
    members = np.empty((4, len(sketches.rows)), np.int64)
    start = 0
    while start < len(postings):
        key, end = postings[start] >> u64(_ENTRY_BITS + 1), start + 1
        while end < len(postings) and postings[end] >> u64(_ENTRY_BITS + 1) == key:
            end += 1
        size = end - start
        for i in range(size if size > 1 else 0):
            entry = i64(postings[start + i] & u64(_ENTRY))
            members[0, i], members[1, i] = entry, index.bitmap_offsets[entry]
            members[2, i], members[3, i] = sketches.sizes[entry], sketches.classes[entry]
        for i in range(size - 1):
            a = members[0, i]
            if sketches.visiting[a]:  # visitors sort last, and meet each other in their own class
                break
            words = sketches.bitmap_words[a]
            for j in range(i + 1, size):
                if members[3, j] != members[3, i]:
                    continue
                bits = _differing_bits(sketches.bitmaps, members[1, i], members[1, j], words)
                bits = max(bits, abs(members[2, i] - members[2, j]))
                if bits > most_differing(threshold, members[2, i], members[2, j]):
                    continue
                b = members[0, j]
                if _first_shared(sketches.signatures, offsets[a], offsets[b]) == key:
                    one, other = i64(sketches.rows[a]), i64(sketches.rows[b])
                    found[count] = min(one, other) << 32 | max(one, other)
                    count += 1
                    if count > limit:
                        return found
        start = end
    return found[:count].copy()


def candidate_pairs(index: Index, threshold: float, runtime: Runtime) -> tuple[Array, Array]:
    """Rows that may be near duplicates, sorted, the lower row first."""
    require(
        len(index.sketches.rows) <= _ENTRY, "dedup takes at most 100 million distinct questions."
    )
    shares = min(power_of_two.py_func(2 * runtime.workers), 16)  # type: ignore[attr-defined]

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

"""From shared signatures to verified pairs.

In go the postings, split into shares by signature. Sorting a share puts the entries with one
signature side by side, in a *bucket*. Every two of a bucket are compared by their bitmaps, and the
few that pass are scored on their text.

A bucket that is too large for that, or in which too many pass, holds rows of one template. Its rows
are handed to `dense.py`, which finds all pairs among them. So no pair is lost either way.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glan.dedup.sketch import BLOCKS, ENTRY_BITS, ROW, SIZE, most_differing
from glan.dedup.spool import Spool
from glan.errors import require
from glan.kernels.arrays import F64, I32, I64, U64, Bools, starts_of_runs
from glan.kernels.compiling import inline, kernel
from glan.kernels.hash_tables import power_of_two, slot_of
from glan.kernels.lanes import WORDS, count_bits, load, splat, store, total
from glan.kernels.words import i64, u64
from glan.runtime import Runtime
from glan.text.texts import Texts
from glan.text.trigrams import scratch_for, shingle

MAX_PAIRS = 50_000_000
SHARES = 64
_PAIRS_PER_TASK = 20_000
_PASSES_PER_MEMBER = 16
_LARGEST_BUCKET = 1500
"""At a threshold of 0.9. Ordinary rows share more at a lower one, so there it is larger."""


class Entries(NamedTuple):
    """Every entry of the corpus."""

    lines: I32
    """Each one's ROW, SIZE and BLOCKS."""
    first_blocks: I64
    bitmaps: U64
    is_searched: Bools
    """For each row. A repeat is not, since its group's first row stands for it."""


@kernel
def by_share(postings: U64) -> tuple[U64, I64]:
    """The postings grouped by the low bits of their signature, and where each share starts."""
    offsets = np.zeros(SHARES + 1, np.int64)
    for posting in postings:
        offsets[(posting >> u64(ENTRY_BITS + 1) & u64(SHARES - 1)) + u64(1)] += 1
    offsets = np.cumsum(offsets)
    places = offsets[:-1].copy()
    grouped = np.empty(len(postings), np.uint64)
    for posting in postings:
        share = posting >> u64(ENTRY_BITS + 1) & u64(SHARES - 1)
        grouped[places[share]] = posting
        places[share] += 1
    return grouped, offsets


@inline
def differing_bits(bitmaps: U64, a: int, b: int, blocks: int) -> int:
    counts = splat(0)
    for block in range(blocks):
        different = load(bitmaps, a * blocks + block) ^ load(bitmaps, b * blocks + block)
        counts = counts + count_bits(different)
    return total(counts)


@inline
def _gather(entries: Entries, bucket: U64, members: I64) -> tuple[int, int]:
    """Write a bucket's searched entries. Returns their count, and how many are no visitors."""
    count = owners = 0
    for posting in bucket:
        entry = i64(posting & u64((1 << ENTRY_BITS) - 1))
        if entries.is_searched[entries.lines[entry, ROW]]:
            members[count] = entry
            count += 1
            owners += 1 - i64(posting >> u64(ENTRY_BITS) & u64(1))
    return count, owners


@inline
def _pair_up(
    entries: Entries, members: I64, owners: int, threshold: float, copies: U64, sizes: F64, out: I64
) -> int:
    """Write the pairs that pass the bitmap bound, two rows to a word. -1 if `out` is too short.

    Visitors sort after owners. Two visitors are not compared, since they meet in a higher class.
    """
    blocks = entries.lines[members[0], BLOCKS]
    for i, entry in enumerate(members):  # side by side, since each is read many times
        sizes[i] = entries.lines[entry, SIZE]
        for block in range(blocks):
            store(
                copies,
                i * blocks + block,
                load(entries.bitmaps, entries.first_blocks[entry] + block),
            )
    count = 0
    for i in range(owners):
        for j in range(i + 1, len(members)):
            bits = max(differing_bits(copies, i, j, blocks), abs(sizes[i] - sizes[j]))
            if bits <= most_differing(threshold, sizes[i], sizes[j]):
                if count == len(out):
                    return -1
                one = i64(entries.lines[members[i], ROW])
                other = i64(entries.lines[members[j], ROW])
                out[count] = min(one, other) << 32 | max(one, other)
                count += one != other
    return count


@kernel
def _candidates(
    entries: Entries, postings: U64, threshold: float, largest: int, is_dense: Bools
) -> I64:
    """The pairs of one sorted share. Marks the rows of dense buckets in `is_dense`."""
    found = np.empty(1024, np.int64)
    members = np.empty(len(postings), np.int64)  # untouched pages cost no memory
    sizes = np.empty(len(postings))
    copies = np.empty(0, np.uint64)
    count = end = 0
    while end < len(postings):
        start = end
        signature = postings[start] >> u64(ENTRY_BITS + 1)
        while end < len(postings) and postings[end] >> u64(ENTRY_BITS + 1) == signature:
            end += 1
        size, owners = _gather(entries, postings[start:end], members) if end - start > 1 else (0, 0)
        if size < 2 or not owners:
            continue
        passed = -1
        if size * owners <= largest * largest:
            words = size * WORDS * entries.lines[members[0], BLOCKS]
            if words > len(copies):
                copies = np.empty(2 * words, np.uint64)
            room = _PASSES_PER_MEMBER * size
            if count + room > len(found):
                found = np.concatenate((found, np.empty(count + room, np.int64)))
            passed = _pair_up(
                entries,
                members[:size],
                owners,
                threshold,
                copies,
                sizes,
                found[count : count + room],
            )
        count += max(passed, 0)
        for entry in members[: size if passed < 0 else 0]:
            is_dense[entries.lines[entry, ROW]] = True
    return found[:count]


def require_few_enough(pairs: int) -> None:
    require(
        pairs <= MAX_PAIRS,
        f"Over {MAX_PAIRS:,} pairs of questions are near the threshold, which is the limit. "
        "Raise --threshold.",
    )


def _distinct(parts: list[I64]) -> I64:
    values = np.sort(np.concatenate(parts))
    return values[starts_of_runs(values)]


def candidate_pairs(
    entries: Entries, shares: Sequence[Spool], threshold: float, runtime: Runtime
) -> tuple[I64, I64, Bools]:
    """Sorted pairs of rows that may be near duplicates, and the rows left to `dense.py`."""
    is_dense = np.zeros(len(entries.is_searched), np.bool_)
    largest = int(_LARGEST_BUCKET * max(10 * (1 - threshold), 1) ** 3)

    def search(share: Spool) -> I64:
        postings = share.take()
        postings.sort()
        return _candidates(entries, postings, threshold, largest, is_dense)

    found = [np.empty(0, np.int64)]
    for done, pairs in enumerate(runtime.map(search, shares), 1):
        found.append(pairs)
        if sum(map(len, found[1:])) > len(found[0]) + _PAIRS_PER_TASK:  # most come many times
            found = [_distinct(found)]
            require_few_enough(len(found[0]))
        runtime.progress("Pairing questions", done, len(shares))
    packed = _distinct(found)
    require_few_enough(len(packed))
    firsts, seconds = packed >> 32, packed & 0xFFFFFFFF
    is_ours = ~(is_dense[firsts] & is_dense[seconds])
    return firsts[is_ours], seconds[is_ours], is_dense


@kernel
def _jaccards(texts: Texts, firsts: I64, seconds: I64) -> F64:
    largest = 0
    for rows in (firsts, seconds):
        for row in rows:
            largest = max(largest, texts.offsets[row + 1] - texts.offsets[row])
    scratch = scratch_for(largest)
    scores = np.empty(len(firsts))
    table = np.zeros(1, np.uint64)
    size = 0
    for pair in range(len(firsts)):
        if pair == 0 or firsts[pair] != firsts[pair - 1]:
            size = shingle(texts, firsts[pair], scratch)
            table = np.zeros(power_of_two(4 * size + 1), np.uint64)
            for i in range(size):
                table[slot_of(table, scratch.keys[i])] = scratch.keys[i]
        other = shingle(texts, seconds[pair], scratch)
        shared = 0
        for i in range(other):
            shared += table[slot_of(table, scratch.keys[i])] != 0
        scores[pair] = shared / (size + other - shared)
    return scores


def jaccards(texts: Texts, firsts: I64, seconds: I64, runtime: Runtime) -> F64:
    """The exact score of each pair of texts."""

    def verify(start: int) -> F64:
        span = slice(start, start + _PAIRS_PER_TASK)
        return _jaccards(texts, firsts[span], seconds[span])

    scores, starts = [np.empty(0)], range(0, len(firsts), _PAIRS_PER_TASK)
    for done, part in enumerate(runtime.map(verify, starts), 1):
        scores.append(part)
        runtime.progress("Verifying pairs", done, len(starts))
    return np.concatenate(scores)

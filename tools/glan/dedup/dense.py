"""Near duplicates among rows that share a template, in far less than quadratic time.

In go those rows' questions. Out come pairs that give exactly the clusters that all pairs would.

Each set's trigrams are ordered from rare to common. Two near sets must share one of their first
few, and if the first that they share is the i-th of one, that one's earlier i are lost to the
intersection (the prefix and position filters of Xiao et al., PPJoin, 2008). So a row with much text
of its own never meets the template's trigrams:

    own trigrams | the template's        only the first few are looked up or indexed

Rows with little of their own all meet, and form one cluster. Once the pairs pass a budget, a row
that has joined a large cluster skips that cluster's other members. They are connected already.
"""

from math import ceil
from typing import NamedTuple

import numpy as np

from glan.dedup.components import root_of
from glan.dedup.join import MAX_PAIRS, differing_bits, require_few_enough
from glan.dedup.sketch import SLACK, fill_bitmap, most_differing
from glan.kernels.arrays import F64, I32, I64, U64, Bools, offsets_of, spans_of, to_arrow
from glan.kernels.compiling import inline, kernel
from glan.kernels.hash_tables import number_keys
from glan.kernels.lanes import WORDS
from glan.kernels.words import i64, mix
from glan.runtime import Runtime
from glan.text.texts import Texts
from glan.text.trigrams import shingle_all

ALL_PAIRS_UP_TO = 200_000
_LARGE_CLUSTER = 50
_ROWS_PER_TASK = 4096


class DensePairs(NamedTuple):
    firsts: I64
    seconds: I64
    scores: F64
    skipping: I64
    """Rows that skipped some of their cluster, whose pairs are therefore not all listed."""


class _Sets(NamedTuple):
    """Ordered by size."""

    trigrams: I32
    """As ranks by rarity. Each set's prefix is sorted."""
    starts: I64
    sizes: I64
    bitmaps: U64


class _Postings(NamedTuple):
    """For each trigram, the sets that have it in their indexed prefix, smallest first."""

    starts: I64
    ends: I64
    sets: I32
    places: I32
    skips: I64
    """The next posting that is not known to be in this one's cluster."""


@kernel
def _bitmaps(keys: U64, offsets: I64) -> U64:
    bitmaps = np.zeros((len(offsets) - 1, WORDS), np.uint64)
    hashes = np.empty(len(keys), np.uint64)
    for i, key in enumerate(keys):
        hashes[i] = mix(key)
    for row in range(len(bitmaps)):
        fill_bitmap(hashes[offsets[row] : offsets[row + 1]], bitmaps[row])
    return bitmaps


@inline
def _prefix(size: int, share: float) -> int:
    """How many of its first trigrams a set must offer, to meet all that share so much of it."""
    return min(size - ceil(share * size) + 1, size)


@kernel
def _rank(numbers: I32, ranks: I32, offsets: I64, threshold: float) -> I32:
    """Each set as ranks, with its prefix sorted to the front by insertion."""
    ranked = ranks[numbers]
    for row in range(len(offsets) - 1):
        own = ranked[offsets[row] : offsets[row + 1]]
        prefix = _prefix(len(own), threshold)
        if prefix > 200:
            own.sort()
            continue
        for i in range(1, len(own)):
            value = own[i]
            place = min(i, prefix - 1)
            if place == i or value < own[place]:
                own[i] = own[place]
                while place and own[place - 1] > value:
                    own[place] = own[place - 1]
                    place -= 1
                own[place] = value
    return ranked


def _sets_of(texts: Texts, rows: I64, threshold: float, runtime: Runtime) -> tuple[_Sets, I64]:
    """The sets, and the row of each."""

    def shingled(some: I64) -> tuple[U64, I32, I64, U64]:
        keys, offsets = shingle_all(Texts.from_arrow(texts.to_arrow().take(to_arrow(some))))
        table, numbers, numbered = number_keys(keys)
        distinct = table[table != 0][np.argsort(numbers[table != 0])]
        return distinct, numbered, offsets, _bitmaps(keys, offsets)

    parts = list(runtime.map(shingled, np.array_split(rows, len(rows) // _ROWS_PER_TASK + 1)))
    overall = number_keys(np.concatenate([part[0] for part in parts]))[2]
    counts = np.concatenate([np.bincount(part[1], minlength=len(part[0])) for part in parts])
    ranks = np.argsort(np.argsort(np.bincount(overall, counts), stable=True)).astype(np.int32)
    own_ranks = np.split(ranks[overall], offsets_of([len(part[0]) for part in parts])[1:-1])
    ranked = runtime.map(
        lambda i: _rank(parts[i][1], own_ranks[i], parts[i][2], threshold), range(len(parts))
    )
    sizes = np.concatenate([np.diff(part[2]) for part in parts])
    order = np.argsort(sizes, stable=True)
    bitmaps = np.concatenate([part[3] for part in parts])[order]
    return _Sets(
        np.concatenate(list(ranked)), offsets_of(sizes)[order], sizes[order], bitmaps.ravel()
    ), rows[order]


def _index(sets: _Sets, threshold: float) -> _Postings:
    """A partner that comes later is no smaller, so a shorter prefix will do for the index."""
    shared = np.ceil(2 * threshold / (1 + threshold) * sets.sizes).astype(np.int64)
    counts = np.minimum(sets.sizes - shared + 1, sets.sizes)
    trigrams = sets.trigrams[spans_of(sets.starts, counts)]
    order = np.argsort(trigrams, stable=True)
    offsets = offsets_of(np.bincount(trigrams, minlength=sets.trigrams.max() + 1))
    owners = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    places = spans_of(np.zeros_like(counts), counts).astype(np.int32)
    return _Postings(
        offsets[:-1].copy(), offsets[1:], owners[order], places[order], np.arange(1, len(order) + 1)
    )


@inline
def _skip_cluster(postings: _Postings, at: int, end: int, parents: I64) -> int:
    """The first posting after `at` that is in another cluster. The way there is remembered."""
    root = root_of(parents, postings.sets[at])
    last = at
    while last < end and root_of(parents, postings.sets[last]) == root:
        last = postings.skips[last]
    while at < last:
        following = postings.skips[at]
        postings.skips[at] = last
        at = following
    return last


class _Probe(NamedTuple):
    """One set's look-up of one trigram of its prefix."""

    set: int
    place: int
    end: int
    """Of that trigram's postings."""
    threshold: float


class _Clusters(NamedTuple):
    """An element for each set."""

    parents: I64
    members: I64
    """Of the cluster, at its root."""
    met_by: I64
    """The last set that was compared with it."""
    skipped: Bools


@inline
def _score(sets: _Sets, one: int, other: int, holders: I64, threshold: float) -> float:
    """0 if the bitmaps rule the pair out. `holders` marks the trigrams of `one`."""
    bits = differing_bits(sets.bitmaps, one, other, 1)
    if bits > most_differing(threshold, sets.sizes[one], sets.sizes[other]):
        return 0.0
    shared = 0
    for trigram in sets.trigrams[sets.starts[other] : sets.starts[other] + sets.sizes[other]]:
        shared += holders[trigram] == one
    return float(shared / (sets.sizes[one] + sets.sizes[other] - shared))


@inline
def _unite(clusters: _Clusters, one: int, other: int) -> None:
    a = root_of(clusters.parents, one)
    b = root_of(clusters.parents, other)
    if a != b:
        clusters.parents[max(a, b)] = min(a, b)
        clusters.members[min(a, b)] += clusters.members[max(a, b)]


@inline
def _in_one_large_cluster(clusters: _Clusters, one: int, other: int) -> bool:
    root = root_of(clusters.parents, one)
    return bool(
        clusters.members[root] >= _LARGE_CLUSTER and root == root_of(clusters.parents, other)
    )


@inline
def _first_large_enough(sets: _Sets, postings: _Postings, trigram: int, least: float) -> int:
    """Those before it are too small for every later set as well, so they are dropped for good."""
    at = i64(postings.starts[trigram])
    while at < postings.ends[trigram] and sets.sizes[postings.sets[at]] < least:
        at += 1
    postings.starts[trigram] = at
    return at


@inline
def _next_partner(
    sets: _Sets, postings: _Postings, clusters: _Clusters, probe: _Probe, at: int, may_skip: bool
) -> int:
    """The next posting from `at` whose set is worth scoring, or -1."""
    one, place, end, threshold = probe
    while at < end and postings.sets[at] < one:
        other = postings.sets[at]
        needed = threshold / (1 + threshold) * (sets.sizes[one] + sets.sizes[other])
        if sets.sizes[one] - place < needed:
            break  # later sets are no smaller, so they need no less
        if may_skip and _in_one_large_cluster(clusters, one, other):
            clusters.skipped[one] |= clusters.met_by[other] != one or postings.skips[at] < end
            at = _skip_cluster(postings, at, end, clusters.parents)
        elif clusters.met_by[other] != one and sets.sizes[other] - postings.places[at] >= needed:
            clusters.met_by[other] = one
            return at
        else:
            at += 1
    return -1


@kernel
def _join(
    sets: _Sets, postings: _Postings, clusters: _Clusters, threshold: float, budget: int
) -> tuple[I64, F64]:
    """Pairs, two sets to a word, with their scores."""
    lenient = threshold - SLACK
    holders = np.full(len(postings.starts), -1)
    pairs = [0][:0]  # an empty list, of a type that numba can tell
    scores = []
    for one, size in enumerate(sets.sizes):
        own = sets.trigrams[sets.starts[one] : sets.starts[one] + size]
        holders[own] = one
        for place in range(_prefix(size, lenient) if len(pairs) <= MAX_PAIRS else 0):
            probe = _Probe(one, place, postings.ends[own[place]], lenient)
            at = _first_large_enough(sets, postings, own[place], lenient * size)
            while True:
                at = _next_partner(sets, postings, clusters, probe, at, len(pairs) >= budget)
                if at < 0:
                    break
                other = i64(postings.sets[at])
                score = _score(sets, one, other, holders, lenient)
                if score >= threshold:
                    pairs.append(other << 32 | one)
                    scores.append(score)
                    _unite(clusters, one, other)
                at += 1
    return np.array(pairs), np.array(scores)


def dense_pairs(texts: Texts, rows: I64, threshold: float, runtime: Runtime) -> DensePairs:
    if not len(rows):
        return DensePairs(rows, rows, np.empty(0), rows)
    sets, row_of = _sets_of(texts, rows, threshold - SLACK, runtime)
    count = len(rows)
    clusters = _Clusters(
        np.arange(count), np.ones(count, np.int64), np.full(count, -1), np.zeros(count, np.bool_)
    )
    postings = _index(sets, threshold - SLACK)
    packed, scores = _join(sets, postings, clusters, threshold, ALL_PAIRS_UP_TO)
    require_few_enough(len(packed))
    one, other = row_of[packed >> 32], row_of[packed & 0xFFFFFFFF]
    return DensePairs(
        np.minimum(one, other), np.maximum(one, other), scores, row_of[clusters.skipped]
    )

"""The jaccard layer: each stem's exact best trigram Jaccard against every question.

Questions go 512 to a block, by size, and each trigram becomes 512 bits: which of them have it.
Adding a stem's trigrams with carry-save adders counts all 512 intersections at once, so the cost
does not depend on how common a trigram is. A stem of a trigrams scores f against a question of b
only if they share (a + b) f / (1 + f), and one bit-sliced comparison finds the few that do.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from glan.audit.matches import Matches, Tally
from glan.audit.probes import Probes
from glan.audit.verdict import PART_SHARE, best_window, stem_is_evidence
from glan.corpus.batch import Batch
from glan.kernel import (
    Array,
    i64,
    inline,
    kernel,
    number_keys,
    offsets_of,
    owners_of,
    popcount,
    slot_of,
    u64,
)
from glan.lanes import WORDS, any_set, load, splat, store
from glan.text.normalise import composed, fold_table, folded
from glan.text.trigrams import scratch_for, shingle, shingle_all
from glan.text.utf8 import Texts, longest

FLAG_LINE = 0.8
_BLOCK = 64 * WORDS
_GROUP = 8
_PLANES = 32
_POINT = 24
"""Fractional bits of the fixed-point bound."""


class _Stems(NamedTuple):
    keys: Array
    numbers: Array
    """The number of the trigram in each slot of `keys`, from 1; 0 in an empty slot."""
    vocabulary: int
    sizes: Array
    offsets: Array
    trigrams: Array
    """Each stem's trigram numbers, padded with zeros to whole groups."""
    ceilings: Array
    """The score from which every match matters, not only the best."""


@kernel
def _known_trigrams(texts: Texts, stems: _Stems) -> tuple[Array, Array, Array]:
    """Each text's size, and the numbers of its trigrams that some stem has, with their offsets."""
    scratch, rows = scratch_for(longest(texts.offsets)), len(texts.offsets) - 1
    sizes, offsets = np.empty(rows, np.int64), np.zeros(rows + 1, np.int64)
    numbers, count = np.empty(len(texts.data) + 1, np.uint32), u64(0)
    for row in range(rows):
        sizes[row] = shingle(texts, row, scratch)
        for i in range(sizes[row]):
            numbers[count] = stems.numbers[slot_of(stems.keys, scratch.keys[i])]
            count += u64(numbers[count] != 0)
        offsets[row + 1] = count
    return sizes, numbers, offsets


@inline
def _transpose(block: Array, numbers: Array, offsets: Array, places: Array, bits: Array) -> None:
    """Give each trigram of the block a row of `bits`. The rest keep row 0, which is all zeros."""
    used = 0
    for number in range(len(places)):
        places[number] = 0
    for row in block:
        for i in range(u64(offsets[row]), u64(offsets[row + 1])):
            places[numbers[i]] = 1
    for number in range(len(places)):
        used += places[number]
        places[number] *= used
    for place in range(used + 1):
        store(bits, place, splat(0))
    for member, row in enumerate(block):
        for i in range(u64(offsets[row]), u64(offsets[row + 1])):
            bits[places[numbers[i]], u64(member >> 6)] |= u64(1) << u64(member & 63)


@inline
def _add(a: Any, b: Any, c: Any) -> tuple[Any, Any]:
    """The carry and the sum of three bits."""
    return (a & b) | (c & (a ^ b)), a ^ b ^ c


@inline
def _add_four(
    trigrams: Array, at: Any, places: Array, bits: Array, ones: Any, twos: Any
) -> tuple[Any, Any, Any]:
    first, ones = _add(
        ones, load(bits, places[trigrams[at]]), load(bits, places[trigrams[at + u64(1)]])
    )
    second, ones = _add(
        ones, load(bits, places[trigrams[at + u64(2)]]), load(bits, places[trigrams[at + u64(3)]])
    )
    carry, twos = _add(twos, first, second)
    return carry, ones, twos


@inline
def _count(stems: _Stems, item: int, places: Array, bits: Array, planes: Array) -> int:
    """Leave bit k of every intersection's size in `planes[k]`, and count the planes."""
    depth = 6
    while stems.sizes[item] >> depth:
        store(planes, depth, splat(0))
        depth += 1
    ones = twos = fours = eights = sixteens = thirty_twos = splat(0)
    for at in range(u64(stems.offsets[item]), u64(stems.offsets[item + 1]), u64(_GROUP)):
        first, ones, twos = _add_four(stems.trigrams, at, places, bits, ones, twos)
        second, ones, twos = _add_four(stems.trigrams, at + u64(4), places, bits, ones, twos)
        carry, fours = _add(fours, first, second)
        carry, eights = eights & carry, eights ^ carry
        carry, sixteens = sixteens & carry, sixteens ^ carry
        carry, thirty_twos = thirty_twos & carry, thirty_twos ^ carry
        for plane in range(6, depth):
            held = load(planes, plane)
            store(planes, plane, held ^ carry)
            carry = held & carry
    for plane, value in enumerate((ones, twos, fours, eights, sixteens, thirty_twos)):
        store(planes, plane, value)
    return depth


@inline
def _at_least(planes: Array, depth: int, needed: Any) -> Any:
    """The members whose count reaches their word's entry of `needed`."""
    reached, one = splat(-1), splat(1)
    for plane in range(depth):
        reached, _ = _add(load(planes, plane), reached, (needed & one) - one)
        needed = needed >> one
    return reached & (splat(0) - ((needed - one) >> splat(63)))  # none, if more is needed than fits


@inline
def _count_of(planes: Array, depth: int, word: int, bit: int) -> tuple[int, Any]:
    """One member's count, and the members of its word with a higher one."""
    count, higher = 0, u64(0)
    for plane in range(depth):
        own = planes[plane, word] >> u64(bit) & u64(1)
        count |= i64(own) << plane
        higher, _ = _add(planes[plane, word], higher, own - u64(1))
    return count, higher


@kernel
def _search(texts: Texts, stems: _Stems, floors: Array) -> list[tuple[int, int, float]]:
    """As (item, text, score): each item's best if it beats the floor, and all at its ceiling."""
    sizes, numbers, offsets = _known_trigrams(texts, stems)
    order, found = np.argsort(sizes, kind="mergesort"), []
    best, best_rows = floors.copy(), np.full(len(floors), -1)
    places = np.empty(stems.vocabulary + 1, np.uint32)
    room = np.empty((min(stems.vocabulary, offsets[-1]) + 2) * WORDS, np.uint64)
    bits = room[-(room.ctypes.data // 8) % WORDS :][: len(room) - WORDS].reshape(
        -1, WORDS
    )  # aligned
    planes, words = np.empty((_PLANES, WORDS), np.uint64), np.empty((2, WORDS), np.uint64)
    for start in range(0, len(order), _BLOCK):
        block = order[start : start + _BLOCK]
        _transpose(block, numbers, offsets, places, bits)
        for word in range(WORDS):
            words[0, word] = sizes[block[min(64 * word, len(block) - 1)]]
        smallest = load(words, 0)
        for item, size in enumerate(stems.sizes):
            floor = min(best[item], stems.ceilings[item])
            slope = max(int(floor / (1 + floor) * (1 << _POINT)) - 1, 0)  # rounds the bound down
            if slope * (size + sizes[block[0]]) >> _POINT >= size:
                continue
            depth = _count(stems, item, places, bits, planes)
            needed = (splat(slope) * (smallest + splat(size)) >> splat(_POINT)) + splat(1)
            reached = _at_least(planes, depth, needed)
            if not any_set(reached):
                continue
            store(words, 1, reached)
            for word in range(WORDS):
                left = words[1, word]
                while left:
                    bit = popcount((left - u64(1)) & ~left)
                    row = block[64 * word + bit]
                    shared, higher = _count_of(planes, depth, word, bit)
                    score = shared / (size + sizes[row] - shared)
                    if score > best[item] or (score == best[item] and row < best_rows[item]):
                        best[item], best_rows[item] = score, row
                    if score >= stems.ceilings[item]:
                        found.append((item, row, score))
                        left &= left - u64(1)
                    else:
                        left &= higher  # later members are no smaller, so they need a higher count
    for item in range(len(best)):
        if best_rows[item] >= 0 and best[item] < stems.ceilings[item]:
            found.append((item, best_rows[item], best[item]))
    return found


@kernel
def _judged(
    texts: Texts, stems: _Stems, floors: Array, probes: Probes, table: Array
) -> tuple[Array, Array, Array, Array]:
    """Flags a match at the ceiling when what the two texts share is the stem's distinctive part."""
    found, codes = _search(texts, stems, floors), np.empty(longest(texts.offsets) + 1, np.uint32)
    items, rows = np.empty(len(found), np.int64), np.empty(len(found), np.int64)
    scores, flagged = np.empty(len(found)), np.zeros(len(found), np.bool_)
    for i, (item, row, score) in enumerate(found):
        items[i], rows[i], scores[i] = item, row, score
        if score >= stems.ceilings[item]:
            question = codes[: folded(texts, row, table, codes)]
            flagged[i] = best_window(probes, item, question)[2] >= PART_SHARE
    return items, rows, scores, flagged


def _scan(stems: _Stems, probes: Probes, floors: Array, batch: Batch) -> Matches:
    questions = batch.turns("question")
    items, texts, scores, flagged = _judged(questions.texts, stems, floors, probes, fold_table())
    return Matches(items, questions.rows[texts], np.zeros(len(items), np.int8), scores, flagged)


class JaccardLayer:
    def __init__(self, stems: Sequence[str], probes: Probes) -> None:
        trigrams, offsets = shingle_all(composed(Texts.of(stems)))
        keys, numbers, numbered = number_keys(trigrams)
        sizes, owners = np.diff(offsets), owners_of(offsets)
        groups = offsets_of(-(-sizes // _GROUP) * _GROUP)
        padded = np.zeros(groups[-1], np.uint32)
        padded[np.arange(len(numbered)) + (groups - offsets)[owners]] = numbered + 1
        self.can_judge = stem_is_evidence(probes)[: len(stems)]
        ceilings = np.where(self.can_judge, FLAG_LINE, np.inf)
        index = _Stems(
            keys, numbers + 1, int(padded.max(initial=0)), sizes, groups, padded, ceilings
        )
        self._scan, self.tally = partial(_scan, index, probes), Tally(len(stems))
        self.scanner, self._raised_at = partial(self._scan, self.tally.best.scores.copy()), 0

    def merge(self, partial_result: Matches, first_row: int) -> None:
        self.tally.add(partial_result, first_row)
        if first_row >= 1.5 * self._raised_at:  # seldom, since Ray ships each new scanner
            self.scanner = partial(self._scan, self.tally.best.scores.copy())
            self._raised_at = first_row

    def detect(self, batch: Batch) -> Matches:
        return self.scanner(batch)

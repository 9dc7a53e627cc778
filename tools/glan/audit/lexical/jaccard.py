"""The jaccard layer: each stem's exact best trigram Jaccard against every question.

In goes a batch of questions. Out come each item's best question, and every one that scores 0.8.
Those go to the same verdict as the overlap layer's candidates, since a stock stem scores high too.

Questions go 512 to a block, by size, and each trigram becomes 512 bits: which of them have it.
Adding up a stem's trigrams, one bit plane at a time, counts all 512 intersections at once, so the
cost does not depend on how common a trigram is. With three questions:

    trigram 가나다   1 0 1
    trigram 나다라   1 1 0
    plane 0          0 1 1
    plane 1          1 0 0      the stem 가나다라 shares 2, 1 and 1 trigrams with them

A stem of a trigrams scores f against a question of b only if they share (a + b) f / (1 + f). One
comparison of the planes with that bound finds the few questions that beat the best so far.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from glan.audit.layers import Layer, Setting
from glan.audit.lexical.evidence import weigh_pairs
from glan.audit.lexical.index import Index, Lookup
from glan.audit.lexical.judging import judge_pairs
from glan.audit.lexical.rows import fold_rows, rows_end_to_end
from glan.audit.lexical.thresholds import LIMITS
from glan.audit.matches import Matches, Tally
from glan.audit.reasons import Reason
from glan.corpus.batch import Batch
from glan.corpus.sweep import Swept
from glan.kernels.arrays import F64, I32, I64, U32, U64, offsets_of, owners_of
from glan.kernels.compiling import inline, kernel, routine
from glan.kernels.hash_tables import number_keys, slot_of
from glan.kernels.lanes import WORDS, Lanes, any_set, load, splat, store
from glan.kernels.words import Word, i64, lowest_bit, u64
from glan.manifest.contamination import SemanticReport
from glan.text.normalise import readable
from glan.text.texts import Texts, longest
from glan.text.trigrams import scratch_for, shingle, shingle_all

NEAR = 0.8
"""The paper's threshold for a near duplicate."""
_BLOCK = 64 * WORDS
_GROUP = 8
_PLANES = 32
_POINT = 24
"""Fractional bits of the fixed-point bound."""


class _Stems(NamedTuple):
    keys: U64
    numbers: I32
    """The number of the trigram in each slot of `keys`, from 1; 0 in an empty slot."""
    vocabulary: int
    sizes: I64
    offsets: I64
    trigrams: U32
    """Each stem's trigram numbers, padded with zeros to whole groups."""


class _Block(NamedTuple):
    """Scratch for 512 questions. A row of eight words has a bit for each."""

    places: U32
    """Each trigram's row of `bits`."""
    bits: U64
    planes: U64
    smallest: U64
    """For each word, the size of its smallest question."""
    reached: U64


@routine
def _known_trigrams(texts: Texts, stems: _Stems) -> tuple[I64, U32, I64]:
    """Each text's size, and the numbers of its trigrams that some stem has, with their offsets."""
    scratch = scratch_for(longest(texts.offsets))
    sizes = np.empty(len(texts.offsets) - 1, np.int64)
    offsets = np.zeros(len(texts.offsets), np.int64)
    numbers = np.empty(len(texts.data) + 1, np.uint32)
    count = u64(0)
    for row in range(len(sizes)):
        sizes[row] = shingle(texts, row, scratch)
        for i in range(sizes[row]):
            numbers[count] = stems.numbers[slot_of(stems.keys, scratch.keys[i])]
            count += u64(numbers[count] != 0)
        offsets[row + 1] = count
    return sizes, numbers, offsets


@inline
def _transpose(block: I64, numbers: U32, offsets: I64, places: U32, bits: U64) -> None:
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
def _add(a: Lanes, b: Lanes, c: Lanes) -> tuple[Lanes, Lanes]:
    """The carry and the sum of three bits."""
    return (a & b) | (c & (a ^ b)), a ^ b ^ c


@inline
def _add_two(trigrams: U32, at: Word, places: U32, bits: U64, ones: Lanes) -> tuple[Lanes, Lanes]:
    one = u64(places[trigrams[at]])
    other = u64(places[trigrams[at + u64(1)]])
    return _add(ones, load(bits, one), load(bits, other))


@inline
def _add_four(
    trigrams: U32, at: Word, places: U32, bits: U64, ones: Lanes, twos: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    first, ones = _add_two(trigrams, at, places, bits, ones)
    second, ones = _add_two(trigrams, at + u64(2), places, bits, ones)
    carry, twos = _add(twos, first, second)
    return carry, ones, twos


@inline
def _count(stems: _Stems, item: int, places: U32, bits: U64, planes: U64) -> int:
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
def _at_least(planes: U64, depth: int, needed: Lanes) -> Lanes:
    """The members whose count reaches their word's entry of `needed`."""
    reached = splat(-1)
    one = splat(1)
    for plane in range(depth):
        reached, _ = _add(load(planes, plane), reached, (needed & one) - one)
        needed = needed >> one
    return reached & (splat(0) - ((needed - one) >> splat(63)))  # none, if more is needed than fits


@inline
def _count_of(planes: U64, depth: int, word: int, bit: int) -> tuple[int, Word]:
    """One member's count, and the members of its word with a higher one."""
    count = 0
    higher = u64(0)
    for plane in range(depth):
        own = planes[plane, word] >> u64(bit) & u64(1)
        count |= i64(own) << plane
        higher, _ = _add(planes[plane, word], higher, own - u64(1))
    return count, higher


@inline
def _candidates(stems: _Stems, item: int, floor: float, block: _Block) -> int:
    """Mark in `block.reached` the members that may score `floor`. Returns the planes, or 0."""
    size = stems.sizes[item]
    slope = max(int(floor / (1 + floor) * (1 << _POINT)) - 1, 0)  # rounds the bound down
    if slope * (size + i64(block.smallest[0, 0])) >> _POINT >= size:
        return 0
    depth = _count(stems, item, block.places, block.bits, block.planes)
    needed = (splat(slope) * (load(block.smallest, 0) + splat(size)) >> splat(_POINT)) + splat(1)
    reached = _at_least(block.planes, depth, needed)
    store(block.reached, 0, reached)
    return depth if any_set(reached) else 0


@routine
def _block_for(vocabulary: int, trigrams: int) -> _Block:
    room = np.empty((min(vocabulary, trigrams) + 2) * WORDS, np.uint64)
    aligned = room[-(room.ctypes.data // 8) % WORDS :][: len(room) - WORDS]
    return _Block(
        np.empty(vocabulary + 1, np.uint32),
        aligned.reshape(-1, WORDS),
        np.empty((_PLANES, WORDS), np.uint64),
        np.empty((1, WORDS), np.uint64),
        np.empty((1, WORDS), np.uint64),
    )


@routine
def _search(texts: Texts, stems: _Stems, floors: F64) -> list[tuple[int, int, float]]:
    """As (stem, text, score): each stem's best if it beats its floor, and all that are near."""
    sizes, numbers, offsets = _known_trigrams(texts, stems)
    order = np.argsort(sizes, kind="mergesort")
    best = floors.copy()
    best_texts = np.full(len(floors), -1)
    block = _block_for(stems.vocabulary, offsets[-1])
    found = []
    for start in range(0, len(order), _BLOCK):
        members = order[start : start + _BLOCK]
        _transpose(members, numbers, offsets, block.places, block.bits)
        for word in range(WORDS):
            block.smallest[0, word] = sizes[members[min(64 * word, len(members) - 1)]]
        for stem, size in enumerate(stems.sizes):
            depth = _candidates(stems, stem, min(best[stem], NEAR), block)
            for word in range(WORDS if depth else 0):
                left = block.reached[0, word]
                while left:
                    text = members[64 * word + lowest_bit(left)]
                    shared, higher = _count_of(block.planes, depth, word, lowest_bit(left))
                    score = shared / (size + sizes[text] - shared)
                    if score > best[stem] or (score == best[stem] and text < best_texts[stem]):
                        best[stem] = score
                        best_texts[stem] = text
                    if score >= NEAR:
                        found.append((stem, text, score))
                        left &= left - u64(1)
                    else:
                        left &= higher  # later members are no smaller, so they need a higher count
    for stem in range(len(best)):
        if best_texts[stem] >= 0 and best[stem] < NEAR:
            found.append((stem, best_texts[stem], best[stem]))
    return found


@kernel
def _search_arrays(texts: Texts, stems: _Stems, floors: F64) -> tuple[I64, F64]:
    found = _search(texts, stems, floors)
    pairs = np.empty((2, len(found)), np.int64)
    scores = np.empty(len(found))
    for index, match in enumerate(found):
        pairs[0, index], pairs[1, index], scores[index] = match
    return pairs, scores


def _scan(stems: _Stems, lookup: Lookup, floors: F64, batch: Batch) -> Matches:
    """With the probe in place of each item."""
    questions = batch.questions
    (probes, texts), scores = _search_arrays(questions.texts, stems, floors)
    rows, reasons = questions.rows[texts], np.zeros(len(texts), np.int8)
    if len(near := np.flatnonzero(scores >= NEAR)):
        involved, row_of = np.unique(rows[near], return_inverse=True)
        some = batch.take(involved)
        folded = fold_rows(some)
        held = weigh_pairs(lookup.probes, probes[near], row_of, *rows_end_to_end(folded))
        reasons[near] = judge_pairs(some, folded, lookup, probes[near], row_of, held).reasons
    return Matches.of(probes, rows, questions.fields[texts], scores, reasons)


def _number_trigrams(texts: Texts) -> _Stems:
    trigrams, offsets = shingle_all(texts)
    keys, numbers, numbered = number_keys(trigrams)
    sizes = np.diff(offsets)
    groups = offsets_of(-(-sizes // _GROUP) * _GROUP)
    padded = np.zeros(groups[-1], np.uint32)
    padded[np.arange(len(numbered)) + (groups - offsets)[owners_of(offsets)]] = numbered + 1
    return _Stems(keys, numbers + 1, int(padded.max(initial=0)), sizes, groups, padded)


class JaccardLayer:
    thresholds: tuple[float, ...] = (0.7, NEAR)
    report: SemanticReport | None = None

    def __init__(self, index: Index) -> None:
        self._lookup = index.lookup
        stems = [""] * len(
            index.lookup.probes.stems
        )  # a passage and an item's other forms have none
        for probe, item in zip(index.lookup.of_item.tolist(), index.items, strict=True):
            stems[probe] = item.stem
        self._scan = partial(_scan, _number_trigrams(readable(Texts.of(stems))), index.lookup)
        self._tally, self._raised_at = Tally(len(stems)), 0
        self.scanner = partial(self._scan, np.zeros(len(stems)))

    def merge(self, partial_result: Matches, first_row: int) -> None:
        self._tally.add(partial_result, first_row)
        if first_row >= 1.5 * self._raised_at:  # seldom, since Ray ships each new scanner
            self.scanner = partial(self._scan, self._tally.best.scores.copy())
            self._raised_at = first_row

    def finish(self, swept: Swept) -> Matches:
        """A near question that the verdict passed over still goes to review, if it is the best."""
        found, extent = self._tally.matches(), self._lookup.extent
        passed_over = (found.scores >= NEAR) & (found.reasons == Reason.NONE)
        is_common = (~extent.has_own_stem | (extent.own_stem < LIMITS.telling))[found.items]
        found.reasons[passed_over] = np.where(is_common, Reason.COMMON_STEM, Reason.PARTLY)[
            passed_over
        ]
        return self._lookup.by_item(found)

    def detect(self, batch: Batch) -> Matches:
        return self._lookup.by_item(self.scanner(batch))


def make(setting: Setting) -> Layer:
    return JaccardLayer(setting.index)

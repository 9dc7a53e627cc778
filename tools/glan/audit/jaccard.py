"""The jaccard layer: each stem's exact best trigram Jaccard against every question.

To score f against a stem of a trigrams, a question of b trigrams must share (a + b) f / (1 + f)
of them. So once an item has a best score to beat, its commonest trigrams need no postings, and
the longer the question, the more can go. Survivors are counted in full, which keeps it exact.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from glan.audit.matches import Matches, Tally
from glan.audit.probes import Probes
from glan.audit.verdict import PART_SHARE, best_window, stem_is_evidence
from glan.corpus.batch import Batch
from glan.kernel import Array, inline, kernel, number_keys, slot_of, u64
from glan.text.normalise import composed, fold_table, folded
from glan.text.trigrams import scratch_for, shingle, shingle_all
from glan.text.utf8 import Texts, longest

FLAG_LINE = 0.8
_SKIPPED = 0.6
"""The share of the needed overlap that goes unindexed. More means fewer postings, more counting."""
_SLACK = 1e-6
_WARM_UP_ROWS = 64
_REINDEX_GROWTH = 3


class _Stems(NamedTuple):
    keys: Array
    numbers: Array
    """The number of the trigram in each slot of `keys`."""
    offsets: Array
    trigrams: Array
    """Each stem's trigram numbers, the corpus's commonest first."""
    ceilings: Array
    """The score above which every match matters, not only the best."""


class _Index(NamedTuple):
    best: Array
    starts: Array
    postings: Array
    """`item << 8 | reach`, by falling reach, each list ending in a 0."""


@inline
def _reach(size: float) -> int:
    """A question's size on a log scale, from 1."""
    return 1 + int(8 * np.log2(min(size, 1e9)))


@inline
def _needed(score: float) -> float:
    return score / (1 + score)


@kernel
def _order_commonest_first(stems: _Stems, sample: Array) -> None:
    counts = np.zeros(len(stems.trigrams) + 1, np.int64)
    for key in sample:
        counts[stems.numbers[slot_of(stems.keys, key)]] += 64
    for number in stems.trigrams:  # among trigrams that the sample lacks, the items' own counts
        counts[number] += counts[number] & 63 != 63
    ranks = np.empty(longest(stems.offsets), np.int64)
    for item in range(len(stems.offsets) - 1):
        own = stems.trigrams[stems.offsets[item] : stems.offsets[item + 1]]
        for i in range(len(own)):
            ranks[i] = -counts[own[i]] << 32 | own[i]
        ranks[: len(own)].sort()
        for i in range(len(own)):
            own[i] = ranks[i] & 0xFFFFFFFF


@kernel
def _build_index(stems: _Stems, best: Array, vocabulary: int) -> _Index:
    reaches, by_reach = np.zeros(len(stems.trigrams), np.uint8), np.zeros(257, np.int64)
    starts = np.ones(vocabulary + 1, np.uint32)
    for item in range(len(best)):
        first, size = stems.offsets[item], stems.offsets[item + 1] - stems.offsets[item]
        floor = max(min(best[item], stems.ceilings[item]), 1e-12)
        for rank in range(size):
            largest = min((rank + 1) / (_SKIPPED * _needed(floor)) - size, size / floor) + _SLACK
            if largest >= 1:
                reach = reaches[first + rank] = _reach(largest)
                by_reach[256 - reach] += 1
                starts[stems.trigrams[first + rank]] += 1
    by_reach = np.cumsum(by_reach)
    ordered = np.empty(by_reach[-1], np.uint64)
    for item in range(len(best)):
        for i in range(stems.offsets[item], stems.offsets[item + 1]):
            if reaches[i]:
                by_reach[256 - reaches[i]] -= 1
                ordered[by_reach[256 - reaches[i]]] = (
                    np.int64(stems.trigrams[i]) << 32 | item << 8 | reaches[i]
                )
    starts = (np.cumsum(starts) - 1).astype(np.uint32)
    postings = np.zeros(starts[-1] + 1, np.uint32)
    for posting in ordered[::-1]:
        starts[posting >> u64(32)] -= 1
        postings[starts[posting >> u64(32)]] = posting & u64(0xFFFFFFFF)
    return _Index(best, starts, postings)


@kernel
def _search(texts: Texts, stems: _Stems, index: _Index) -> list[tuple[int, int, float]]:
    """Every (item, text, score) that beats the item's best so far or reaches its ceiling."""
    best, items, found = index.best.copy(), len(index.best), []
    sizes = np.diff(stems.offsets).astype(np.float32)
    skipped = np.empty(items, np.float64)
    slopes = np.empty(items, np.float32)  # indexed trigrams to share, per trigram of both texts
    for item in range(items):
        needed = _needed(min(best[item], stems.ceilings[item]))
        skipped[item] = _SKIPPED * needed + _SLACK
        slopes[item] = needed - skipped[item]
    scratch = scratch_for(longest(texts.offsets))
    numbers, lists = np.empty(len(scratch.keys), np.int32), np.empty(len(scratch.keys), np.uint32)
    present = np.zeros(len(index.starts), np.uint8)
    counts, touched = np.zeros(items, np.int32), np.empty(items + 1, np.uint32)
    for row in range(len(texts.offsets) - 1):
        size, known, live, reached = shingle(texts, row, scratch), u64(0), u64(0), u64(0)
        reach = _reach(max(size, 1))
        for i in range(size):
            numbers[known] = stems.numbers[slot_of(stems.keys, scratch.keys[i])]
            known += u64(numbers[known] >= 0)
        for i in range(known):
            present[u64(numbers[i])] = 1
            lists[live] = index.starts[u64(numbers[i])]
            live += u64(index.postings[lists[live]] & 255 >= reach)
        for i in range(live):
            at = u64(lists[i])
            while index.postings[at] & 255 >= reach:
                item = u64(index.postings[at] >> 8)
                touched[reached] = item
                reached += u64(counts[item] == 0)
                counts[item] += 1
                at += u64(1)
        for i in range(reached):
            item = touched[i]
            count, counts[item] = counts[item], 0
            if count < slopes[item] * (sizes[item] + np.float32(size)):
                continue
            first, end, shared = stems.offsets[item], stems.offsets[item + 1], 0
            for k in range(u64(first), u64(end)):
                shared += present[u64(stems.trigrams[k])]
            score = shared / (end - first + size - shared)
            if score > best[item] or score >= stems.ceilings[item]:
                found.append((np.int64(item), row, score))
                best[item] = max(best[item], score)
                slopes[item] = _needed(min(best[item], stems.ceilings[item])) - skipped[item]
        for i in range(known):
            present[u64(numbers[i])] = 0
    return found


@kernel
def _judged(
    texts: Texts, stems: _Stems, index: _Index, probes: Probes, table: Array
) -> tuple[Array, Array, Array, Array]:
    """Flags a match at the ceiling when what the two texts share is the stem's distinctive part."""
    found, codes = _search(texts, stems, index), np.empty(longest(texts.offsets) + 1, np.uint32)
    items, rows = np.empty(len(found), np.int64), np.empty(len(found), np.int64)
    scores, flagged = np.empty(len(found)), np.zeros(len(found), np.bool_)
    for i, (item, row, score) in enumerate(found):
        items[i], rows[i], scores[i] = item, row, score
        if score >= stems.ceilings[item]:
            flagged[i] = (
                best_window(probes, item, codes[: folded(texts, row, table, codes)])[2]
                >= PART_SHARE
            )
    return items, rows, scores, flagged


def _scan(stems: _Stems, index: _Index, probes: Probes, batch: Batch) -> tuple[Matches, int]:
    questions = batch.turns("question")
    items, texts, scores, flagged = _judged(questions.texts, stems, index, probes, fold_table())
    return Matches(
        items, questions.rows[texts], np.zeros(len(items), np.int8), scores, flagged
    ), batch.rows


class JaccardLayer:
    def __init__(self, stems: Sequence[str], probes: Probes, head: Batch) -> None:
        """`head` is the corpus's first rows, which show what is common and set the first bars."""
        trigrams, offsets = shingle_all(composed(Texts.of(stems)))
        keys, numbers, numbered = number_keys(trigrams)
        self.can_judge = stem_is_evidence(probes)[: len(stems)]
        self._stems = _Stems(
            keys, numbers, offsets, numbered, np.where(self.can_judge, FLAG_LINE, np.inf)
        )
        self._probes, self._vocabulary = probes, int(numbered.max(initial=-1)) + 1
        _order_commonest_first(self._stems, shingle_all(head.composed("question"))[0])
        self.tally = Tally(len(stems))
        self._reindex(0)
        self.merge(self.scanner(Batch(head.table.slice(0, _WARM_UP_ROWS))), 0)

    def _reindex(self, rows: int) -> None:
        index = _build_index(self._stems, self.tally.best.scores.copy(), self._vocabulary)
        self.scanner, self._indexed_rows = partial(_scan, self._stems, index, self._probes), rows

    def merge(self, partial: tuple[Matches, int], first_row: int) -> None:
        found, rows = partial
        self.tally.add(found, first_row)
        if first_row + rows > _REINDEX_GROWTH * self._indexed_rows:
            self._reindex(first_row + rows)

    def detect(self, batch: Batch) -> Matches:
        return self.scanner(batch)[0]

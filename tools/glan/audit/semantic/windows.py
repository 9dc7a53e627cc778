"""Sums of piece vectors, and the stretch of a text that comes closest to a target.

A *window* is a run of words. Its score is its cosine with the target, less a penalty for differing
in length. The search starts from one sentence and moves each end in turn, first by sentences and
then by words. Running sums make any window's vector one subtraction.

    target   철새는 겨울에 남쪽으로 간다.
    text     날이 춥다. 책에 따르면 철새들은 겨울이면 남으로 떠난다. 끝.
    window                       철새들은 겨울이면 남으로 떠난다.

All vectors are float32, and a section has at most SECTION_WORDS words.
"""

from typing import NamedTuple

import numpy as np

from glan.audit.semantic.pieces import SECTION_WORDS, Cut
from glan.kernels.arrays import F32, I32, I64
from glan.kernels.compiling import inline, inline_sum, kernel

_LENGTH_PENALTY = 0.15
"""For each squared unit of log length. A window twice as long loses 0.07."""
_CUT_PENALTY = 0.04
"""For each end that falls inside a sentence. Of so many windows, some come close by chance."""
_LONGEST = 2.5
"""Times the target's pieces."""


class Windows(NamedTuple):
    """Two columns: the best window of whole sentences, and the best of all, which may be it."""

    first_words: I64
    end_words: I64
    scores: F32


@inline
def _add(total: F32, vector: F32) -> None:
    for i in range(len(total)):
        total[i] += vector[i]


@inline_sum
def _cosine(low: F32, high: F32, target: F32) -> float:
    """Of `high - low` with a unit vector."""
    along = square = np.float32(0)
    for i in range(len(target)):
        value = high[i] - low[i]
        along += value * target[i]
        square += value * value
    return float(along / np.sqrt(square + np.float32(1e-3)))


@kernel
def without_repeats(pieces: I32, offsets: I64, rows: int) -> I32:
    """The pieces, with 0 in place of one that its span has had. Loops would drown all else."""
    last_span = np.full(rows, -1, np.int64)
    kept = np.empty_like(pieces)
    for span in range(len(offsets) - 1):
        for at in range(offsets[span], offsets[span + 1]):
            kept[at] = pieces[at] * (last_span[pieces[at]] != span)
            last_span[pieces[at]] = span
    return kept


@kernel
def span_sums(pieces: I32, starts: I64, ends: I64, vectors: F32) -> F32:
    sums = np.zeros((len(starts), vectors.shape[1]), np.float32)
    for span in range(len(starts)):
        for piece in pieces[starts[span] : ends[span]]:
            _add(sums[span], vectors[piece])
    return sums


class _Section(NamedTuple):
    sums: F32
    """For each boundary between its words, the sum of all before it."""
    pieces: I64
    """The same boundaries, as offsets into the pieces."""


@inline
def _score(section: _Section, first: int, end: int, target: F32, size: int) -> float:
    ratio = np.log(
        np.float32(section.pieces[end] - section.pieces[first] + 2) / np.float32(size + 2)
    )
    cosine = _cosine(section.sums[first], section.sums[end], target)
    return float(cosine - _LENGTH_PENALTY * ratio * ratio)


@inline
def _by_sentences(
    section: _Section, bounds: I64, first: int, end: int, target: F32, size: int
) -> tuple[int, int, float]:
    """Widen a run of sentences. `bounds` gives each sentence's first word in the section."""
    best = _score(section, bounds[first], bounds[end], target, size)
    inner_first, inner_end = first, end
    for turn in range(4):
        before = best
        step = 1 if turn % 2 == 0 else -1
        for moved in range(inner_end, len(bounds)) if step == 1 else range(inner_first, -1, -1):
            low, high = (first, moved) if step == 1 else (moved, end)
            if section.pieces[bounds[high]] - section.pieces[bounds[low]] > _LONGEST * size:
                break
            score = _score(section, bounds[low], bounds[high], target, size)
            if score > best:
                first, end, best = low, high, score
        if turn and best == before:
            break
    return first, end, best


@inline
def _by_words(
    section: _Section, outer: tuple[int, int], inner: tuple[int, int], target: F32, size: int
) -> tuple[int, int, float]:
    """Narrow a window. Its start stays before `inner[0]`, and its end after `inner[1]`."""
    first, end = outer
    best = _score(section, first, end, target, size)
    for turn in range(3):
        for moved in range(outer[0], inner[0]) if turn != 1 else range(inner[1] + 1, outer[1] + 1):
            low, high = (moved, end) if turn != 1 else (first, moved)
            if 2 * (section.pieces[high] - section.pieces[low]) > size:
                cuts = (low != outer[0]) + (high != outer[1])
                score = _score(section, low, high, target, size) - _CUT_PENALTY * cuts
                if score > best:
                    first, end, best = low, high, score
    return first, end, best


@inline
def _fill(sums: F32, bounds: I64, pieces: I32, vectors: F32) -> None:
    for word in range(len(bounds) - 1):
        for i in range(sums.shape[1]):
            sums[word + 1, i] = sums[word, i]
        for piece in pieces[bounds[word] : bounds[word + 1]]:
            _add(sums[word + 1], vectors[piece])


@kernel
def fit_windows(
    found: Cut, vectors: F32, firsts: I64, ends: I64, wanted: I64, targets: F32, sizes: I64
) -> Windows:
    """For each run of sentences, in ascending order, its best windows for the wanted target."""
    shape = (len(firsts), 2)
    windows = Windows(
        np.zeros(shape, np.int64), np.zeros(shape, np.int64), np.zeros(shape, np.float32)
    )
    sums = np.zeros((SECTION_WORDS + 1, vectors.shape[1]), np.float32)
    hit = 0
    for number in range(len(found.texts)):
        first_sentence = found.sections[number]
        end_sentence = found.sections[number + 1]
        if hit == len(firsts) or firsts[hit] >= end_sentence:
            continue
        first_word = found.sentences[first_sentence]
        bounds = found.sentences[first_sentence : end_sentence + 1] - first_word
        section = _Section(sums, found.words[first_word : first_word + bounds[-1] + 1])
        _fill(sums, section.pieces, found.pieces, vectors)
        while hit < len(firsts) and firsts[hit] < end_sentence:
            target = targets[wanted[hit]]
            size = sizes[wanted[hit]]
            low, high, score = _by_sentences(
                section,
                bounds,
                firsts[hit] - first_sentence,
                ends[hit] - first_sentence,
                target,
                size,
            )
            first, end = bounds[low], bounds[high]
            windows.first_words[hit] = first_word + first
            windows.end_words[hit] = first_word + end
            windows.scores[hit] = score
            if section.pieces[end] - section.pieces[first] > 1.2 * size:
                inner = (bounds[low + 1], bounds[high - 1])
                first, end, score = _by_words(section, (first, end), inner, target, size)
                windows.first_words[hit, 1] = first_word + first
                windows.end_words[hit, 1] = first_word + end
                windows.scores[hit, 1] = score
            hit += 1
    return windows

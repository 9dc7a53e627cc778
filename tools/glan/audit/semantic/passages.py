"""The passages of a batch, each scored against the item that it is most like."""

import numpy as np
import pyarrow as pa

from glan.audit.semantic.wording import (
    FEATURES,
    WEIGHT_STEPS,
    Screen,
    collect,
    cosine,
    feature_of,
    read_letters,
)
from glan.corpus.batch import FIELDS, Batch
from glan.kernel import Array, i64, inline, kernel, u64
from glan.text.arrays import to_arrow
from glan.text.normalise import fold_table
from glan.text.sentences import ends_sentence
from glan.text.utf8 import Texts, longest

_LONGEST = 200
"""Characters, after which a passage ends at the next space."""
_FEWEST_LETTERS = 4
_WORTH_FITTING = 0.3
_MISFIT = 1.4
"""A sentence this many times longer or shorter than its item is also tried at the item's length."""


@inline
def _passage_end(codes: Array, start: int, length: int) -> int:
    for end in range(start + 1, length):
        may_end = (codes[end] <= 32) | (codes[end - 1] == 0x3002) | (end - start >= 2 * _LONGEST)
        if may_end and (codes[end] == 10 or end - start >= _LONGEST or ends_sentence(codes, end)):
            return end
    return length


@inline
def _likeliest_item(screen: Screen, letters: Array, lists: Array, sums: Array) -> tuple[int, int]:
    """The item with most of its rare pairs in a span, or -1 if none has enough; and its letters.

    Sums are never cleared. Each span counts up from the last cell, which no earlier sum exceeds.
    """
    live, count, previous = u64(0), 0, u64(0)
    for letter in letters:
        pair = feature_of(previous, letter)
        lists[live] = pair
        live += u64(screen.is_indexed[pair] & (letter != 0))
        previous, count = u64(letter) if letter else previous, count + (letter != 0)
    zero = ceiling = sums[-1]
    best, likeliest = 0.0, -1
    for pair in lists[:live]:
        weight = i64(screen.weights[pair] * WEIGHT_STEPS)
        ceiling += weight
        for at in range(u64(screen.starts[pair]), u64(screen.starts[pair + 1])):
            item = screen.postings[at]
            held = max(sums[item] - zero, 0) + weight
            sums[item] = zero + held
            if (
                held >= screen.bars[item]
                and float(held) * held > best * screen.indexed_weights[item]
            ):
                best, likeliest = float(held) * held / screen.indexed_weights[item], i64(item)
    sums[-1] = ceiling
    return likeliest, count


@inline
def _is_worth_fitting(stretch: float, contained: float, floor: float) -> bool:
    """No part of a long sentence scores above the root of the share that the whole holds."""
    may_reach = stretch <= 1 / _MISFIT or (stretch >= _MISFIT and contained >= floor * floor - 1e-6)
    return may_reach and contained >= _WORTH_FITTING


@inline
def _fit(
    screen: Screen,
    item: int,
    codes: Array,
    letters: Array,
    start: int,
    end: int,
    marks: Array,
    held: Array,
) -> tuple[int, int]:
    """The whole words, about as long as the item, that hold most of it in or around a sentence."""
    length, own = (
        screen.lengths[item],
        screen.features[screen.offsets[item] : screen.offsets[item + 1]],
    )
    spare = max(length - (end - start), 0)
    first, last = max(start - spare, 0), min(end + spare, len(codes))
    for feature in own:
        marks[feature] = True
    held[0] = previous = 0
    for i in range(first, last):
        feature = feature_of(previous, letters[i])
        held[i - first + 1] = held[i - first] + screen.weights[feature] * (
            marks[feature] and letters[i] != 0
        )
        previous = letters[i] or previous
    for feature in own:
        marks[feature] = False
    best, span = -1.0, (start, end)
    for left in range(first, max(last - length * 3 // 4, first + 1)):
        if left == 0 or left == start or codes[left - 1] <= 32:
            right = min(left + length, last)
            while right < last and right - left < 2 * length and codes[right] > 32:
                right += 1
            right = end if abs(end - right) < length // 4 else right  # finish on the sentence
            if held[right - first] - held[left - first] >= best:
                best, span = held[right - first] - held[left - first], (left, right)
    return span


@kernel
def _rank(
    texts: Texts, screen: Screen, table: Array, floors: Array, whole: bool, parts: bool
) -> tuple[Array, Array, Array, Array, int]:
    """Bytes, offsets, (text, item) and scores of passages that reach a floor; a count of all."""
    size, items = longest(texts.offsets) + 1, len(screen.totals)
    decoded, letters, features = (
        np.empty(size, np.uint32),
        np.empty(size, np.uint16),
        np.empty(2 * size, np.uint32),
    )
    stamps, marks = np.zeros(FEATURES, np.int32), np.zeros(FEATURES, np.bool_)
    sums, held, places = np.zeros(items + 1, np.int64), np.empty(size), np.zeros(size, np.int64)
    found, stamp, passages = [(0, 0, 0, 0, 0.0)][:0], 0, 0
    for row in range(len(texts.offsets) - 1):
        length = read_letters(texts, row, table, decoded, letters)
        codes, kept, start, pending_whole = decoded[1 : length + 1], len(found), 0, whole
        while start < length and (parts or pending_whole):
            is_whole, pending_whole = pending_whole, False
            end = length if is_whole else _passage_end(codes, start, length)
            item, count = _likeliest_item(screen, letters[start:end], features, sums)
            if is_whole or (count >= _FEWEST_LETTERS and not (whole and end - start == length)):
                score, contained, stamp = 0.0, 0.0, stamp + 1
                if item >= 0:
                    own = features[: collect(letters, start, end, stamps, stamp, features)]
                    score, contained = cosine(screen, item, stamps, stamp, own)
                passages += 1
                if score >= floors[item]:
                    found.append((row, item, start, end, score))
                stretch = (end - start) / screen.lengths[item] if item >= 0 else 1.0
                if parts and _is_worth_fitting(stretch, contained, floors[item]):
                    left, right = _fit(screen, item, codes, letters, start, end, marks, held)
                    stamp += 1
                    own = features[: collect(letters, left, right, stamps, stamp, features)]
                    fitted = cosine(screen, item, stamps, stamp, own)[0]
                    if fitted >= max(floors[item], _WORTH_FITTING) and fitted > score:
                        found.append((row, item, left, right, -fitted))
            start = start if is_whole else end
            while start < length and codes[start] <= 32:
                start += 1
        for i in range(length if len(found) > kept else 0):
            places[i + 1] = (
                places[i] + 1 + (codes[i] >= 0x80) + (codes[i] >= 0x800) + (codes[i] >= 0x10000)
            )
        for i in range(kept, len(found)):
            _, item, start, end, score = found[i]
            first = texts.offsets[row] + places[start]
            found[i] = (row, item, first, places[end] - places[start], score)
    offsets, owners, scores = (
        np.zeros(len(found) + 1, np.int64),
        np.empty((2, len(found)), np.int64),
        np.empty(len(found)),
    )
    for i, (row, item, _, size, score) in enumerate(found):
        offsets[i + 1], scores[i] = offsets[i] + size, score
        owners[0, i], owners[1, i] = row, item
    data = np.empty(offsets[-1], np.uint8)
    for i, (_, _, start, size, _) in enumerate(found):
        for k in range(size):
            data[offsets[i] + k] = texts.data[start + k]
    return data, offsets, owners, scores, passages


def rank_passages(
    screen: Screen, batch: Batch, floors: Array | None = None, questions_only: bool = False
) -> tuple[pa.Table, int]:
    """A table of text, row, field, item, score and `fitted`, and how many passages there are.

    Each whole question is a passage, and so is each sentence or line. A fitted one is an extra.
    One that is like no item has item -1. `floors` gives the least score to keep, by item.
    """
    floors = np.zeros(len(screen.totals) + 1) if floors is None else floors
    tables, passages = [], 0
    for index, field in enumerate(FIELDS[:1] if questions_only else FIELDS):
        turns = batch.turns(field)
        data, offsets, (texts, items), scores, count = _rank(
            turns.texts, screen, fold_table(), floors, index == 0, not questions_only
        )
        columns = {
            "row": turns.rows[texts],
            "field": np.full(len(texts), index, np.int8),
            "item": items,
            "score": np.abs(scores),
            "fitted": scores < 0,
        }
        tables.append(
            pa.table(
                {"text": Texts(data, offsets).to_arrow()}
                | {n: to_arrow(c) for n, c in columns.items()}
            )
        )
        passages += count
    return pa.concat_tables(tables), passages

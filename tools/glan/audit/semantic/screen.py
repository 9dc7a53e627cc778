"""Passages of the corpus, ranked by how much rare wording each shares with some item.

The score is a cosine of IDF-weighted sets of single characters and pairs, which survive a
paraphrase better than trigrams do. Each item is found through its rarest pairs alone.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from glan.corpus.batch import FIELDS, Batch
from glan.kernel import GOLDEN, Array, i64, inline, kernel, offsets_of, owners_of, u64
from glan.text.arrays import to_arrow
from glan.text.normalise import composed, fold_table
from glan.text.sentences import ends_sentence
from glan.text.utf8 import Texts, decode, longest

_FEATURE_BITS = 19
_LONGEST = 200
"""Characters, after which a passage ends at the next space."""
_FEWEST_LETTERS = 4
_VISITS_PER_LETTER = 1.0
"""The postings that the index may cost, over all items, for each letter of the corpus."""
_FEWEST_POSTINGS = 4
_INDEXED_SHARE = 0.25
_WORTH_FITTING = 0.3
_MISFIT = 1.4
"""A sentence this many times longer or shorter than its item is also tried at the item's length."""


class Screen(NamedTuple):
    weights: Array
    """Each feature's squared IDF."""
    offsets: Array
    features: Array
    """Each item's distinct features."""
    totals: Array
    """Their summed weight."""
    lengths: Array
    starts: Array
    postings: Array
    is_indexed: Array
    indexed_weights: Array
    bars: Array
    """The indexed weight that a passage must share: more than any one pair has."""


@inline
def _feature(previous: Any, code: Any) -> Any:
    """A letter's own code if none precedes it, and otherwise a hash above all codes."""
    spread = ((u64(previous) << u64(16) | u64(code)) * GOLDEN) >> u64(32)
    pair = u64(1 << 16) + ((spread * u64((1 << _FEATURE_BITS) - (1 << 16))) >> u64(32))
    return pair if previous else u64(code)


@inline
def _collect(letters: Array, start: int, end: int, stamps: Array, stamp: int, out: Array) -> int:
    """Stamp the features of a span of folded text, write each once to `out`, and count them."""
    count, previous = u64(0), u64(0)
    for i in range(u64(start), u64(end)):
        code = u64(letters[i])
        if code:
            for feature in (_feature(0, code), _feature(previous, code)):
                out[count] = feature
                count += u64(stamps[feature] != stamp)
                stamps[feature] = stamp
            previous = code
    return i64(count)


@inline
def _cosine(
    screen: Screen, item: int, stamps: Array, stamp: int, features: Array
) -> tuple[Any, Any]:
    """Against the stamped span: the cosine, and the share of the smaller set that is shared."""
    shared = total = np.float32(0)
    for i in range(len(features)):
        total += screen.weights[features[i]]
    for i in range(u64(screen.offsets[item]), u64(screen.offsets[item + 1])):
        shared += screen.weights[screen.features[i]] * np.float32(
            stamps[screen.features[i]] == stamp
        )
    own = screen.totals[item]
    return shared / max(np.sqrt(total * own), 1e-9), shared / max(min(total, own), 1e-9)


@inline
def _read(texts: Texts, row: int, table: Array, codes: Array, letters: Array) -> int:
    """A text's code points from `codes[1]` on, and from `letters[0]` on their folded forms or 0."""
    length = decode(texts, row, codes)
    for i in range(length):
        letters[i] = table[codes[i + 1]]
    return length


@kernel
def _text_features(texts: Texts, table: Array) -> tuple[Array, Array]:
    size, stamps = longest(texts.offsets) + 1, np.zeros(1 << _FEATURE_BITS, np.int32)
    codes, letters = np.empty(size, np.uint32), np.empty(size, np.uint16)
    features, offsets = (
        np.empty(2 * len(texts.data) + 1, np.uint32),
        np.zeros(len(texts.offsets), np.int64),
    )
    for row in range(len(offsets) - 1):
        length = _read(texts, row, table, codes, letters)
        offsets[row + 1] = offsets[row] + _collect(
            letters, 0, length, stamps, row + 1, features[offsets[row] :]
        )
    return features[: offsets[-1]].copy(), offsets


@inline
def _passage_end(codes: Array, start: int, length: int) -> int:
    for end in range(start + 1, length):
        may_end = (codes[end] <= 32) | (codes[end - 1] == 0x3002) | (end - start >= 2 * _LONGEST)
        if may_end and (codes[end] == 10 or end - start >= _LONGEST or ends_sentence(codes, end)):
            return end
    return length


@inline
def _likeliest_item(
    screen: Screen, letters: Array, lists: Array, sums: Array, touched: Array
) -> tuple[int, int]:
    """The item with most of its rare pairs in a span, or -1 if none has enough; and its letters."""
    live, count, previous, reached = u64(0), 0, u64(0), u64(0)
    for letter in letters:
        pair = _feature(previous, letter)
        lists[live] = pair
        live += u64(screen.is_indexed[pair] & (letter != 0))
        previous, count = u64(letter) if letter else previous, count + (letter != 0)
    for pair in lists[:live]:
        for at in range(u64(screen.starts[pair]), u64(screen.starts[pair + 1])):
            item = screen.postings[at]
            touched[reached] = item
            reached += u64(sums[item] == 0)
            sums[item] += screen.weights[pair]
    best, likeliest = np.float32(0), -1
    for item in touched[:reached]:
        held, whole = sums[item], screen.indexed_weights[item]
        if (held >= screen.bars[item]) & (held * held > best * whole):
            best, likeliest = held * held / whole, i64(item)
        sums[item] = 0
    return likeliest, count


@kernel
def _fit(
    screen: Screen, item: int, codes: Array, letters: Array, start: int, end: int, marks: Array
) -> tuple[int, int]:
    """The whole words, about as long as the item, that hold most of it in or around a sentence."""
    length, own = (
        screen.lengths[item],
        screen.features[screen.offsets[item] : screen.offsets[item + 1]],
    )
    spare = max(length - (end - start), 0)
    first, last = max(start - spare, 0), min(end + spare, len(codes))
    marks[own] = True
    held, previous = np.zeros(last - first + 1), 0
    for i in range(first, last):
        feature = _feature(previous, letters[i])
        held[i - first + 1] = held[i - first] + screen.weights[feature] * (
            marks[feature] and letters[i] != 0
        )
        previous = letters[i] or previous
    marks[own] = False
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
    texts: Texts, screen: Screen, table: Array, floor: float, whole: bool, parts: bool
) -> tuple[Array, Array, Array, Array, int]:
    """The bytes, offsets, texts and scores of passages at the floor or above; a count of all."""
    size, items = longest(texts.offsets) + 1, len(screen.totals)
    decoded, letters, features = (
        np.empty(size, np.uint32),
        np.empty(size, np.uint16),
        np.empty(2 * size, np.uint32),
    )
    stamps, marks = np.zeros(1 << _FEATURE_BITS, np.int32), np.zeros(1 << _FEATURE_BITS, np.bool_)
    sums, touched, places = (
        np.zeros(items, np.float32),
        np.empty(items + 1, np.uint32),
        np.zeros(size, np.int64),
    )
    found, stamp, passages = [(0, 0, 0, 0.0)][:0], 0, 0
    for row in range(len(texts.offsets) - 1):
        length = _read(texts, row, table, decoded, letters)
        codes, kept, start, pending_whole = decoded[1 : length + 1], len(found), 0, whole
        while start < length and (parts or pending_whole):
            is_whole, pending_whole = pending_whole, False
            end = length if is_whole else _passage_end(codes, start, length)
            item, count = _likeliest_item(screen, letters[start:end], features, sums, touched)
            if is_whole or (count >= _FEWEST_LETTERS and not (whole and end - start == length)):
                score, contained, stamp = 0.0, 0.0, stamp + 1
                if item >= 0:
                    own = features[: _collect(letters, start, end, stamps, stamp, features)]
                    score, contained = _cosine(screen, item, stamps, stamp, own)
                passages += 1
                if score >= floor:
                    found.append((row, start, end, score))
                misfit = (
                    item >= 0 and not 1 / _MISFIT < (end - start) / screen.lengths[item] < _MISFIT
                )
                if parts and misfit and contained >= max(floor, _WORTH_FITTING):
                    left, right = _fit(screen, item, codes, letters, start, end, marks)
                    stamp += 1
                    own = features[: _collect(letters, left, right, stamps, stamp, features)]
                    fitted = _cosine(screen, item, stamps, stamp, own)[0]
                    if fitted >= max(floor, _WORTH_FITTING) and fitted > score:
                        found.append((row, left, right, -fitted))
            start = start if is_whole else end
            while start < length and codes[start] <= 32:
                start += 1
        for i in range(length if len(found) > kept else 0):
            places[i + 1] = (
                places[i] + 1 + (codes[i] >= 0x80) + (codes[i] >= 0x800) + (codes[i] >= 0x10000)
            )
        for i in range(kept, len(found)):
            _, start, end, score = found[i]
            found[i] = (row, texts.offsets[row] + places[start], places[end] - places[start], score)
    offsets, rows, scores = (
        np.zeros(len(found) + 1, np.int64),
        np.empty(len(found), np.int64),
        np.empty(len(found)),
    )
    for i, (row, _, size, score) in enumerate(found):
        offsets[i + 1], rows[i], scores[i] = offsets[i] + size, row, score
    data = np.empty(offsets[-1], np.uint8)
    for i, (_, start, size, _) in enumerate(found):
        for k in range(size):
            data[offsets[i] + k] = texts.data[start + k]
    return data, offsets, rows, scores, passages


@kernel
def _pair_cosines(texts: Texts, items: Array, screen: Screen, table: Array) -> Array:
    features, offsets = _text_features(texts, table)
    stamps, scores = np.zeros(1 << _FEATURE_BITS, np.int32), np.empty(len(items))
    for pair, item in enumerate(items):
        own = features[offsets[pair] : offsets[pair + 1]]
        stamps[own] = pair + 1
        scores[pair] = _cosine(screen, item, stamps, pair + 1, own)[0]
    return scores


def lexical_scores(screen: Screen, items: Array, texts: Sequence[str]) -> Array:
    return _pair_cosines(Texts.of(texts), items, screen, fold_table())


def rank_passages(
    screen: Screen, batch: Batch, floor: float = 0.0, questions_only: bool = False
) -> tuple[pa.Table, int]:
    """A table of text, row, field, score and `fitted`, and the number of passages in the batch.

    Each whole question is a passage, and so is each sentence or line. A fitted one is an extra.
    """
    tables, passages = [], 0
    for index, field in enumerate(FIELDS[:1] if questions_only else FIELDS):
        turns = batch.turns(field)
        data, offsets, texts, scores, count = _rank(
            turns.texts, screen, fold_table(), floor, index == 0, not questions_only
        )
        columns = {
            "row": turns.rows[texts],
            "field": np.full(len(texts), index, np.int8),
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


def make_screen(stems: Sequence[str], head: Batch) -> Screen:
    """`head` is the corpus's first rows, which show what is common."""
    features, offsets = _text_features(composed(Texts.of(stems)), fold_table())
    size, nothing = 1 << _FEATURE_BITS, np.zeros(0, np.uint32)
    blank = Screen(
        np.ones(size, np.float32),
        offsets,
        features,
        np.zeros(0),
        offsets,
        np.zeros(size + 1, np.int32),
        nothing,
        np.zeros(size, np.bool_),
        *np.zeros((2, 0), np.float32),
    )
    sample = Texts.from_arrow(rank_passages(blank, head)[0]["text"].combine_chunks())
    sampled = _text_features(sample, fold_table())[0]
    in_corpus, in_items = (
        np.bincount(sampled, minlength=size),
        np.bincount(features, minlength=size),
    )
    weights = (np.log((sample.rows + len(stems) + 2) / (in_corpus + in_items + 1)) ** 2).astype(
        np.float32
    )

    owners = owners_of(offsets)
    rates = (in_corpus + 0.3) / max(len(sampled) / 1.5, 100_000)
    rates[: 1 << 16] = 1  # last in line, since passages look up only their pairs
    order = np.argsort(owners * 2.0 + rates[features], stable=True)
    spent = np.concatenate([[0], np.cumsum(rates[features[order]])])
    within = spent[1:] - spent[offsets[:-1]][owners] <= _VISITS_PER_LETTER / len(stems)
    among_first = np.arange(len(order)) - offsets[owners] < _FEWEST_POSTINGS
    indexed = order[
        within | (among_first & (rates[features[order]] <= 1.5 * _VISITS_PER_LETTER / len(stems)))
    ]
    indexed = indexed[np.argsort(features[indexed], stable=True)]
    indexed_weight = np.bincount(owners[indexed], weights[features[indexed]], len(stems))
    heaviest = np.zeros(len(stems))
    np.maximum.at(heaviest, owners[indexed], weights[features[indexed]])
    bars = np.clip(1.01 * heaviest, _INDEXED_SHARE * indexed_weight, 0.99 * indexed_weight)
    return blank._replace(
        weights=weights,
        totals=np.bincount(owners, weights[features], len(stems)),
        lengths=np.array([max(len(stem), 1) for stem in stems]),
        starts=offsets_of(np.bincount(features[indexed], minlength=size)).astype(np.int32),
        postings=owners[indexed].astype(np.uint32),
        is_indexed=np.bincount(features[indexed], minlength=size) > 0,
        indexed_weights=indexed_weight.astype(np.float32),
        bars=bars.astype(np.float32),
    )

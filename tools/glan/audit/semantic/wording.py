"""How much rare wording a text shares with an item.

The score is a cosine of IDF-weighted sets of single characters and pairs, which survive a
paraphrase better than trigrams do.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from glan.kernel import GOLDEN, Array, i64, inline, kernel, u64
from glan.text.normalise import fold_table
from glan.text.utf8 import Texts, decode, longest

FEATURES = 1 << 19
WEIGHT_STEPS = 1024
"""Indexed weight is summed in whole steps, so that it is exact."""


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
    """The steps of indexed weight that a passage must share: more than any one pair has."""


@inline
def feature_of(previous: Any, code: Any) -> Any:
    """A letter's own code if none precedes it, and otherwise a hash above all codes."""
    spread = ((u64(previous) << u64(16) | u64(code)) * GOLDEN) >> u64(32)
    pair = u64(1 << 16) + ((spread * u64((FEATURES) - (1 << 16))) >> u64(32))
    return pair if previous else u64(code)


@inline
def collect(letters: Array, start: int, end: int, stamps: Array, stamp: int, out: Array) -> int:
    """Stamp the features of a span of folded text, write each once to `out`, and count them."""
    count, previous = u64(0), u64(0)
    for i in range(u64(start), u64(end)):
        code = u64(letters[i])
        if code:
            for feature in (feature_of(0, code), feature_of(previous, code)):
                out[count] = feature
                count += u64(stamps[feature] != stamp)
                stamps[feature] = stamp
            previous = code
    return i64(count)


@inline
def cosine(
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
def read_letters(texts: Texts, row: int, table: Array, codes: Array, letters: Array) -> int:
    """A text's code points from `codes[1]` on, and from `letters[0]` on their folded forms or 0."""
    length = decode(texts, row, codes)
    for i in range(length):
        letters[i] = table[codes[i + 1]]
    return length


@kernel
def text_features(texts: Texts, table: Array) -> tuple[Array, Array]:
    size, stamps = longest(texts.offsets) + 1, np.zeros(FEATURES, np.int32)
    codes, letters = np.empty(size, np.uint32), np.empty(size, np.uint16)
    features, offsets = (
        np.empty(2 * len(texts.data) + 1, np.uint32),
        np.zeros(len(texts.offsets), np.int64),
    )
    for row in range(len(offsets) - 1):
        length = read_letters(texts, row, table, codes, letters)
        offsets[row + 1] = offsets[row] + collect(
            letters, 0, length, stamps, row + 1, features[offsets[row] :]
        )
    return features[: offsets[-1]].copy(), offsets


@kernel
def _pair_cosines(texts: Texts, items: Array, screen: Screen, table: Array) -> Array:
    features, offsets = text_features(texts, table)
    stamps, scores = np.zeros(FEATURES, np.int32), np.empty(len(items))
    for pair, item in enumerate(items):
        own = features[offsets[pair] : offsets[pair + 1]]
        stamps[own] = pair + 1
        scores[pair] = cosine(screen, item, stamps, pair + 1, own)[0]
    return scores


def lexical_scores(screen: Screen, items: Array, texts: Sequence[str]) -> Array:
    return _pair_cosines(Texts.of(texts), items, screen, fold_table())

"""How well two texts' pieces pair up, each with its nearest in the other text.

A sum of vectors says that two texts are on one topic. Pairing says whether each thing that one
mentions is in the other, which is what sets a translation apart from a look-alike.

    item     duck  eggs  16  market        Each piece takes its best cosine in the other text.
    passage  오리   알    16  빵            "market" and 빵 find little, and lower both figures.
"""

from typing import NamedTuple

import numpy as np

from glan.kernels.arrays import F32, I32, I64
from glan.kernels.compiling import kernel

_MOST_PIECES = 256
"""Of a longer text, the start and the end are paired."""
_COUNTERPART = 0.5
"""From this cosine, a piece has a counterpart. A word and its translation reach about that."""


class Spans(NamedTuple):
    pieces: I32
    offsets: I64


class Pairing(NamedTuple):
    """An element for each pair. Means are weighted by how rare a piece is."""

    closeness: F32
    """The harmonic mean of the two texts' mean best cosines."""
    coverage: F32
    """The share that has a counterpart, in the text where it is smaller."""
    imbalance: F32
    """How much more one text says than the other: the log of the ratio of their weights."""


@kernel
def _unit_vectors(spans: Spans, text: int, units: F32, weights: F32) -> tuple[F32, F32]:
    pieces = spans.pieces[spans.offsets[text] : spans.offsets[text + 1]]
    pieces = pieces[weights[pieces] > 0]
    if len(pieces) > _MOST_PIECES:
        pieces = np.concatenate((pieces[: _MOST_PIECES // 2], pieces[-_MOST_PIECES // 2 :]))
    vectors = np.empty((len(pieces), units.shape[1]), np.float32)
    for row, piece in enumerate(pieces):
        for i in range(units.shape[1]):
            vectors[row, i] = units[piece, i]
    return vectors, weights[pieces]


@kernel
def _means(cosines: F32, weights: F32) -> tuple[float, float]:
    """Of each column's best cosine: as it is, and as a share of `_COUNTERPART`."""
    best = np.zeros(len(weights), np.float32)
    for row in cosines:
        for i in range(len(best)):
            best[i] = max(best[i], row[i])
    plain = covered = 0.0
    for i in range(len(best)):
        plain += weights[i] * best[i]
        covered += weights[i] * min(best[i] / _COUNTERPART, 1)
    return plain / weights.sum(), covered / weights.sum()


@kernel
def pair_pieces(items: Spans, item_of: I64, passages: Spans, units: F32, weights: F32) -> Pairing:
    """Passage `i` against item `item_of[i]`. `units` and `weights` have a row for each piece."""
    figures = np.zeros((3, len(item_of)), np.float32)
    for pair in range(len(item_of)):
        if pair == 0 or item_of[pair] != item_of[pair - 1]:
            ours, our_weights = _unit_vectors(items, item_of[pair], units, weights)
        theirs, their_weights = _unit_vectors(passages, pair, units, weights)
        if len(ours) and len(theirs):
            cosines = ours @ theirs.T
            our_mean, our_share = _means(cosines.T, our_weights)
            their_mean, their_share = _means(cosines, their_weights)
            figures[0, pair] = 2 * our_mean * their_mean / (our_mean + their_mean + 1e-9)
            figures[1, pair] = min(our_share, their_share)
            figures[2, pair] = abs(np.log((our_weights.sum() + 1) / (their_weights.sum() + 1)))
    return Pairing(figures[0], figures[1], figures[2])

"""The index that finds each item through its rarest pairs of letters alone."""

from collections.abc import Sequence

import numpy as np

from glan.audit.semantic.passages import rank_passages
from glan.audit.semantic.wording import FEATURES, WEIGHT_STEPS, Screen, text_features
from glan.corpus.batch import Batch
from glan.kernel import offsets_of, owners_of
from glan.text.normalise import composed, fold_table
from glan.text.utf8 import Texts

_VISITS_PER_LETTER = 1.0
"""The postings that the index may cost, over all items, for each letter of the corpus."""
_FEWEST_POSTINGS = 4
_INDEXED_SHARE = 0.25


def make_screen(stems: Sequence[str], head: Batch) -> Screen:
    """`head` is the corpus's first rows, which show what is common."""
    features, offsets = text_features(composed(Texts.of(stems)), fold_table())
    size, nothing = FEATURES, np.zeros(0, np.uint32)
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
    sampled = text_features(sample, fold_table())[0]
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
        bars=(bars * WEIGHT_STEPS).astype(np.float32),
    )

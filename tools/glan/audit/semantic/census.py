"""What the first pass learns of a corpus: which pieces occur, its size, and a sample."""

from collections import Counter
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from glan.audit.semantic.pieces import NUMBERS, Vocabulary, cut, vocabulary_of
from glan.corpus.batch import Batch
from glan.kernels.arrays import I64
from glan.text.scripts import LANGUAGES, languages, scripts
from glan.text.texts import TEXT, Texts

_SAMPLE_ROWS = 6000
_SAMPLE_CHARS = 4000
"""Of one row, so that a looping answer cannot fill the sample."""


class _Counted(NamedTuple):
    pieces: I64
    counts: I64
    sentences: Counter[str]
    sample: dict[int, str]


def texts_of(batch: Batch) -> Texts:
    """Every field, in the batch's own numbering."""
    leaves = (leaf.texts.to_arrow() for leaf in batch.fields.leaves)
    return Texts.from_arrow(pa.concat_arrays([pa.nulls(0, TEXT), *leaves]))


def count_languages(texts: Texts, weights: I64) -> Counter[str]:
    counts = np.bincount(languages(texts, scripts(texts)), weights, len(LANGUAGES))
    return +Counter(dict(zip(LANGUAGES, map(int, counts), strict=True)))


def _count(vocabulary: Vocabulary, highest_hash: int, batch: Batch) -> _Counted:
    texts = texts_of(batch)
    found = cut(texts, vocabulary)
    counts = np.bincount(found.pieces)
    sentences = np.bincount(found.texts, np.diff(found.sections), texts.rows).astype(np.int64)
    sample: dict[int, list[str]] = {}
    for field in np.flatnonzero(batch.hashes[batch.fields.rows] <= highest_hash).tolist():
        sample.setdefault(int(batch.fields.rows[field]), []).append(texts.string(field))
    return _Counted(
        np.flatnonzero(counts),
        counts[counts > 0],
        count_languages(texts, sentences),
        # Sorted, since the order of a row's fields depends on its file's format.
        {
            int(batch.hashes[row]): "\n".join(sorted(own))[:_SAMPLE_CHARS]
            for row, own in sample.items()
        },
    )


class Census:
    """A scan. The sample is the rows with the lowest hashes, so their order does not matter."""

    def __init__(self, spellings: list[str]) -> None:
        self.spellings = spellings
        self.counts = np.zeros(NUMBERS + len(spellings), np.int64)
        self.sentences: Counter[str] = Counter()
        """By the language of their field."""
        self._sample: dict[int, str] = {}
        self._count = partial(_count, vocabulary_of(spellings))
        self.scanner = partial(self._count, 2**64 - 1)

    def merge(self, counted: _Counted, first_row: int) -> None:
        self.counts[counted.pieces] += counted.counts
        self.sentences += counted.sentences
        self._sample |= counted.sample
        if len(self._sample) > 2 * _SAMPLE_ROWS:
            self._sample = dict(sorted(self._sample.items())[:_SAMPLE_ROWS])
            self.scanner = partial(self._count, max(self._sample))

    @property
    def sample(self) -> list[str]:
        return [text for _, text in sorted(self._sample.items())[:_SAMPLE_ROWS]]

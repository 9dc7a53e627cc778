"""The approximate search: datasketch's MinHash, banded for recall, and verified exactly."""

from functools import partial

import numpy as np
from datasketch import MinHash

from glan.corpus.batch import Batch
from glan.corpus.reader import Corpus
from glan.dedup.join import candidate_pairs, jaccards
from glan.dedup.sketch import Index, Sketches, fill_bitmap, signature, size_classes
from glan.kernel import Array, kernel, mix, u64
from glan.text.trigrams import shingle_all

_PERMUTATIONS = 128
_RECALL = 0.99
_WORDS = 8


def _recall(threshold: float, width: int) -> float:
    return 1 - (1 - threshold**width) ** (_PERMUTATIONS // width)


@kernel
def _hashed(keys: Array) -> Array:
    for i in range(len(keys)):
        keys[i] = mix(keys[i])
    return keys


@kernel
def _band(minima: Array, width: int, hashes: Array, offsets: Array) -> tuple[Array, Array]:
    bands = _PERMUTATIONS // width
    signatures = np.empty((len(minima), bands), np.uint64)
    bitmaps = np.zeros((len(minima), _WORDS), np.uint64)
    for row in range(len(minima)):
        for band in range(bands):
            content = u64(0)
            for value in minima[row, band * width : (band + 1) * width]:
                content = mix(content + value)
            signatures[row, band] = signature(0, band, bands, content)
        fill_bitmap(hashes[offsets[row] :], offsets[row + 1] - offsets[row], bitmaps[row])
    return signatures, bitmaps


def _scan(width: int, seed: int, batch: Batch) -> tuple[Array, Array, Array]:
    keys, offsets = shingle_all(batch.composed("question"))
    hashes = _hashed(keys)
    blank = MinHash(_PERMUTATIONS, seed=seed, hashfunc=int)
    minima = np.empty((batch.rows, _PERMUTATIONS), np.uint64)
    for row in range(batch.rows):
        sketch = blank.copy()
        for start in range(offsets[row], offsets[row + 1], 10_000):  # each makes a dense matrix
            sketch.update_batch(
                (hashes[start : min(start + 10_000, offsets[row + 1])] >> 32).tolist()
            )
        minima[row] = sketch.hashvalues
    return np.diff(offsets).astype(np.int32), *_band(minima, width, hashes, offsets)


class MinHashSearch:
    packages = ("datasketch",)

    def __init__(self, corpus: Corpus, threshold: float, seed: int) -> None:
        # datasketch's own bands balance false positives, and miss most pairs near the threshold.
        widths = [w for w in range(1, _PERMUTATIONS + 1) if _recall(threshold, w) >= _RECALL]
        width = max(widths, default=1)
        self.recall, self.scanner = _recall(threshold, width), partial(_scan, width, seed)
        self._corpus, self._threshold = corpus, size_classes(threshold, 1).threshold
        self._partials: list[tuple[Array, Array, Array]] = []

    def merge(self, partial: tuple[Array, Array, Array], first_row: int) -> None:
        self._partials.append(partial)

    def pairs(self, rows: Array) -> tuple[Array, Array, Array]:
        """Candidate pairs among these rows, scored on text that is read again."""
        sizes, signatures, bitmaps = map(np.concatenate, zip(*self._partials, strict=True))
        self._partials.clear()
        rows = rows[sizes[rows] > 0]
        zeros = np.zeros(len(rows), np.int32)
        sketches = Sketches(
            rows=rows.astype(np.int32),
            sizes=sizes[rows],
            visiting=zeros,
            signature_counts=zeros + signatures.shape[1],
            signatures=signatures[rows].ravel(),
            bitmap_words=zeros + _WORDS,
            bitmaps=bitmaps[rows].ravel(),
        )
        runtime = self._corpus.runtime
        firsts, seconds = candidate_pairs(Index.of([sketches]), self._threshold, runtime)
        involved, places = np.unique([firsts, seconds], return_inverse=True)
        texts = Batch(self._corpus.take(involved)).composed("question")
        return firsts, seconds, jaccards(texts, places[0], places[1], runtime)

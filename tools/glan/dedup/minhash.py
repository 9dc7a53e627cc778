"""The approximate sketch: datasketch's MinHash, banded for recall. Its pairs are verified."""

import numpy as np
from datasketch import MinHash

from glan.dedup.sketch import Sketches, fill_bitmap, posting
from glan.kernels.arrays import I64, U64
from glan.kernels.compiling import kernel
from glan.kernels.lanes import WORDS
from glan.kernels.words import mix, u64
from glan.text.texts import Texts
from glan.text.trigrams import shingle_all

_PERMUTATIONS = 128
_RECALL = 0.99
_TRIGRAMS_AT_ONCE = 10_000
"""datasketch makes a dense matrix of them."""


def recall(threshold: float, width: int) -> float:
    """The chance that a pair at the threshold agrees in some band of `width` minima."""
    return 1 - (1 - threshold**width) ** (_PERMUTATIONS // width)


def band_width(threshold: float) -> int:
    """datasketch's own bands balance false positives, and miss most pairs near the threshold."""
    widths = range(1, _PERMUTATIONS + 1)
    return max((width for width in widths if recall(threshold, width) >= _RECALL), default=1)


@kernel
def _hashed(keys: U64) -> U64:
    for i in range(len(keys)):
        keys[i] = mix(keys[i])
    return keys


@kernel
def _band(minima: U64, width: int, hashes: U64, offsets: I64, rows: I64) -> Sketches:
    bands = _PERMUTATIONS // width
    entries = np.empty((len(rows), 3), np.int32)
    postings = np.empty((len(rows), bands), np.uint64)
    bitmaps = np.zeros((len(rows), WORDS), np.uint64)
    for entry, row in enumerate(rows):
        for band in range(bands):
            content = u64(0)
            for value in minima[entry, band * width : (band + 1) * width]:
                content = mix(content + value)
            postings[entry, band] = posting(0, band, content, False, entry)
        fill_bitmap(hashes[offsets[row] : offsets[row + 1]], bitmaps[entry])
        entries[entry] = row, offsets[row + 1] - offsets[row], 1
    return Sketches(entries, postings.ravel(), bitmaps.ravel())


def minhash_sketch(texts: Texts, width: int, seed: int) -> Sketches:
    keys, offsets = shingle_all(texts)
    hashes, rows = _hashed(keys), np.flatnonzero(np.diff(offsets))
    blank = MinHash(_PERMUTATIONS, seed=seed, hashfunc=int)
    minima = np.empty((len(rows), _PERMUTATIONS), np.uint64)
    for entry, row in enumerate(rows):
        sketch, own = blank.copy(), hashes[offsets[row] : offsets[row + 1]]
        for start in range(0, len(own), _TRIGRAMS_AT_ONCE):
            sketch.update_batch((own[start : start + _TRIGRAMS_AT_ONCE] >> 32).tolist())
        minima[entry] = sketch.hashvalues
    return _band(minima, width, hashes, offsets, rows)

"""How folded text is measured and cut into grams.

A *size* counts information: two for a Hangul syllable, an ideograph or a digit, and one for a Latin
letter. A *gram* is five syllables or thirteen letters, as one rolling 64-bit hash. Unrelated Korean
shares many runs of four syllables, and unrelated English many of ten letters.
"""

import numpy as np

from glan.kernels.arrays import I64, U16, U64
from glan.kernels.compiling import inline, kernel
from glan.kernels.words import Word, u64

SYLLABLE = 2
"""The size of one."""


@inline
def size_of(code: int) -> int:
    return 1 + (code >= 128)


@inline
def _shift(code: int) -> int:
    return 5 + 8 * (code >= 128)


@inline
def roll(gram: Word, code: int) -> Word:
    """The gram one character on. Each character pushes older ones out of the word."""
    return (gram << u64(_shift(code))) + u64(code)


@inline
def gram_start(codes: U16, end: int) -> int:
    """The first character of the whole gram that ends at `end`."""
    start = end
    shifted = _shift(codes[end])
    while shifted < 64:
        start -= 1
        shifted += _shift(codes[start])
    return start


@kernel
def part_grams(codes: U16, offsets: I64) -> U64:
    """The gram that ends at each place, or 0 where it would reach outside its part."""
    grams = np.zeros(len(codes), np.uint64)
    for part in range(len(offsets) - 1):
        gram = u64(0)
        shifted = 0
        for i in range(offsets[part], offsets[part + 1]):
            gram = roll(gram, codes[i])
            shifted += _shift(codes[i])
            grams[i] = gram if shifted >= 64 else u64(0)
    return grams

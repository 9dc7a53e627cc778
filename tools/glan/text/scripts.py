"""Which script a text is written in, by its letters."""

from functools import cache

import numpy as np

from glan.kernel import Array, kernel, u64
from glan.text.normalise import CODES
from glan.text.utf8 import Texts, decode, longest

SCRIPTS = ("hangul", "english", "mixed", "other")
_MOSTLY = 0.8
_HANGUL = (range(0xAC00, 0xD7A4), range(0x1100, 0x1200), range(0x3131, 0x318F))
_LATIN = (range(0x250), range(0x1E00, 0x1F00), range(0xFF21, 0xFF5B))


@cache
def _kinds() -> Array:
    """0 for no letter, then 1 for Hangul, 2 for Latin and 3 for any other letter."""
    letters = np.strings.isalpha(np.arange(0x32400, dtype=np.uint32).view("U1"))
    kinds = np.full(len(letters), 3, np.uint8)
    for kind, blocks in ((1, _HANGUL), (2, _LATIN)):
        for block in blocks:
            kinds[block.start : block.stop] = kind
    return np.pad(kinds * letters, (0, CODES - len(letters)))


@kernel
def _count_letters(texts: Texts, kinds: Array) -> Array:
    counts = np.zeros((len(texts.offsets) - 1, 4), np.int64)
    codes = np.empty(longest(texts.offsets) + 1, np.uint32)
    for row in range(len(counts)):
        hangul = latin = other = 0
        for i in range(u64(1), u64(decode(texts, row, codes) + 1)):
            kind = kinds[codes[i]]
            hangul, latin, other = hangul + (kind == 1), latin + (kind == 2), other + (kind == 3)
        counts[row, 1], counts[row, 2], counts[row, 3] = hangul, latin, other
    return counts


def scripts(texts: Texts) -> Array:
    """Each composed text's index into SCRIPTS."""
    _, hangul, latin, other = _count_letters(texts, _kinds()).T
    letters = np.maximum(hangul + latin + other, 1)
    shares = [hangul / letters >= _MOSTLY, latin / letters >= _MOSTLY, hangul + latin > other]
    return np.select(shares, [0, 1, 2], 3).astype(np.int8)

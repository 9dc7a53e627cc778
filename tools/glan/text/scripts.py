"""Which script a text is written in, by its letters."""

from functools import cache

import numpy as np

from glan.kernels.arrays import I8, U8
from glan.kernels.compiling import kernel
from glan.kernels.words import u64
from glan.text.normalise import CODES
from glan.text.texts import Texts, decode, longest, matching

SCRIPTS = ("hangul", "english", "mixed", "other")
LANGUAGES = ("ko", "en", "ja", "zh", "other")
_COMMON_ENGLISH = r"(?i)\b(the|and|of|to|is|you|what|how|that|with|for)\b"
_MOSTLY = 0.8
_HANGUL = (range(0xAC00, 0xD7A4), range(0x1100, 0x1200), range(0x3131, 0x318F))
_LATIN = (range(0x250), range(0x1E00, 0x1F00), range(0xFF21, 0xFF5B))


@cache
def _kinds() -> U8:
    """0 for no letter, then 1 for Hangul, 2 for Latin and 3 for any other letter."""
    letters = np.strings.isalpha(np.arange(0x32400, dtype=np.uint32).view("U1"))
    kinds = np.full(len(letters), 3, np.uint8)
    for kind, blocks in ((1, _HANGUL), (2, _LATIN)):
        for block in blocks:
            kinds[block.start : block.stop] = kind
    return np.pad(kinds * letters, (0, CODES - len(letters)))


@kernel
def _scripts(texts: Texts, kinds: U8) -> I8:
    found = np.zeros(len(texts.offsets) - 1, np.int8)
    codes = np.empty(longest(texts.offsets) + 1, np.uint32)
    for row in range(len(found)):
        # Most Korean is settled on its bytes, by taking all that may be a letter for one.
        text = texts.data[texts.offsets[row] : texts.offsets[row + 1]]
        syllables = possible = 0
        for i in range(len(text) - 1):
            lead, second = text[i], text[i + 1]
            syllables += (
                (lead > 0xEA) & (lead < 0xED)
                | (lead == 0xEA) & (second >= 0xB0)
                | (lead == 0xED) & (second < 0x9E)
            )
            possible += (lead >= 0xC0) | (lead >= 0x41) & (lead <= 0x7A)
        if syllables >= _MOSTLY * (possible + 1):
            continue
        hangul = latin = other = 0
        for i in range(u64(1), u64(decode(texts, row, codes) + 1)):
            kind = kinds[codes[i]]
            hangul += kind == 1
            latin += kind == 2
            other += kind == 3
        letters = max(hangul + latin + other, 1)
        if hangul / letters < _MOSTLY:
            found[row] = 1 if latin / letters >= _MOSTLY else 2 if hangul + latin > other else 3
    return found


def scripts(texts: Texts) -> I8:
    """Each composed text's index into SCRIPTS."""
    return _scripts(texts, _kinds())


def languages(texts: Texts, found: I8) -> I8:
    """Each text's index into LANGUAGES, given its script. Latin letters alone are not English."""
    hangul, latin = found == SCRIPTS.index("hangul"), found == SCRIPTS.index("english")
    rest = ~hangul & ~latin
    tests = [
        hangul | matching(texts, "[가-힣]", rest),
        matching(texts, _COMMON_ENGLISH, latin),
        matching(texts, r"[\p{Hiragana}\p{Katakana}]", found == SCRIPTS.index("other")),
        matching(texts, r"\p{Han}", found == SCRIPTS.index("other")),
    ]
    return np.select(tests, range(len(tests)), len(tests)).astype(np.int8)

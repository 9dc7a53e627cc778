"""Which script a text is written in, by its letters."""

from functools import cache

import numpy as np

from glan.kernels.arrays import I8, U8
from glan.kernels.compiling import inline, kernel
from glan.kernels.words import i64, u64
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


@inline
def _script_of(hangul: int, latin: int, other: int) -> int:
    letters = max(hangul + latin + other, 1)
    if hangul / letters >= _MOSTLY:
        return 0
    return 1 if latin / letters >= _MOSTLY else 2 if hangul + latin > other else 3


@inline
def _count_bytes(text: U8) -> tuple[int, int, int]:
    """Hangul syllables, ASCII letters, and the other characters that may be letters."""
    syllables = ascii_letters = wide = np.int32(0)
    for i in range(len(text) - 1):
        lead, second = text[i], text[i + 1]
        is_syllable = (
            (lead > 0xEA) & (lead < 0xED)
            | (lead == 0xEA) & (second >= 0xB0)
            | (lead == 0xED) & (second < 0x9E)
        )
        syllables = np.int32(syllables + is_syllable)
        ascii_letters = np.int32(ascii_letters + ((lead | 32 >= 97) & (lead | 32 <= 122)))
        wide = np.int32(wide + (lead >= 0xC0))
    return i64(syllables), i64(ascii_letters), i64(wide - syllables) + 1  # and the last byte


@kernel
def _scripts(texts: Texts, kinds: U8) -> I8:
    found = np.zeros(len(texts.offsets) - 1, np.int8)
    codes = np.empty(longest(texts.offsets) + 1, np.uint32)
    for row in range(len(found)):
        # Most texts are settled on their bytes, whatever the unknown characters turn out to be.
        hangul, latin, unknown = _count_bytes(
            texts.data[texts.offsets[row] : texts.offsets[row + 1]]
        )
        found[row] = _script_of(hangul, latin, unknown)
        if (
            found[row]
            == _script_of(hangul + unknown, latin, 0)
            == _script_of(hangul, latin + unknown, 0)
        ):
            continue
        hangul = latin = other = 0
        for i in range(u64(1), u64(decode(texts, row, codes) + 1)):
            kind = kinds[codes[i]]
            hangul += kind == 1
            latin += kind == 2
            other += kind == 3
        found[row] = _script_of(hangul, latin, other)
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

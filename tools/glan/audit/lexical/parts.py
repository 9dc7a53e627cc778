"""What each part of a probe is made of."""

from typing import NamedTuple

import numpy as np

from glan.audit.lexical.grams import SYLLABLE, size_of
from glan.kernels.arrays import I64, U16, U64, Bools
from glan.kernels.compiling import inline, kernel
from glan.kernels.words import mix, u64
from glan.text.folding import is_digit
from glan.text.signs import BRACKET, BREAKS, GROUP, JOINT, OPERATOR, Signed, kind_of, kinds_before

_LONGEST_UNIT = 4 * SYLLABLE
_MARKS = np.array(list(map(ord, "abcde가나다라마바갑을병정무")))


class Parts(NamedTuple):
    hashes: U64
    """Of its letters and signs."""
    is_number: Bools
    """Whether it is only a number with its unit."""
    is_marks: Bools
    """Whether it only points to other text: `ㄱ, ㄴ`, `(가)-(다)-(나)` or `○×○`."""
    signs: I64
    """The size of its operators and brackets."""
    formula_signs: I64
    """The same, of those that follow a letter of a formula."""
    starts_word: Bools
    """For each letter."""


@inline
def _is_mark(text: Signed, letter: int) -> bool:
    code = text.codes[letter]
    if 0x1100 <= code <= 0x1112:  # ㄱ to ㅎ
        return True
    return kinds_before(text, letter) != 0 and code in _MARKS


@kernel
def describe_parts(text: Signed) -> Parts:
    count = len(text.offsets) - 1
    parts = Parts(
        np.zeros(count, np.uint64),
        np.zeros(count, np.bool_),
        np.ones(count, np.bool_),
        np.zeros(count, np.int64),
        np.zeros(count, np.int64),
        np.zeros(len(text.codes), np.bool_),
    )
    for part in range(count):
        digits = rest = 0
        for letter in range(text.offsets[part], text.offsets[part + 1]):
            code = text.codes[letter]
            parts.hashes[part] = mix(parts.hashes[part] + u64(code))
            parts.starts_word[letter] = kinds_before(text, letter) & BREAKS
            parts.is_marks[part] = parts.is_marks[part] and _is_mark(text, letter)
            digits += is_digit(code)
            rest += 0 if is_digit(code) else size_of(code)
        parts.is_number[part] = digits > 0 and rest <= _LONGEST_UNIT
    part = -1
    for letter in range(len(text.codes) + 1):
        follows_formula = letter > 0 and text.in_formula[letter - 1]
        for sign in text.signs[text.gaps[letter] : text.gaps[letter + 1]]:
            kind = kind_of(sign)
            part += sign == ord("\f")
            follows_formula &= sign != ord("\f")
            if kind & (OPERATOR | BRACKET | JOINT | GROUP):
                parts.hashes[part] += mix(u64(sign) + u64(parts.signs[part] << 16))
                parts.signs[part] += SYLLABLE
                parts.formula_signs[part] += SYLLABLE * (follows_formula and kind != GROUP)
    return parts


@kernel
def count_in(marks: Bools, starts: I64, ends: I64) -> I64:
    """The marked letters in each span."""
    counts = np.zeros(len(starts), np.int64)
    for span in range(len(starts)):
        for is_marked in marks[starts[span] : ends[span]]:
            counts[span] += is_marked
    return counts


@kernel
def measure_parts(
    codes: U16, stock: Bools, starts_word: Bools, offsets: I64
) -> tuple[I64, I64, I64]:
    """Each part's size, its size without stock wording, and its words."""
    sizes = np.zeros(len(offsets) - 1, np.int64)
    own_sizes = np.zeros(len(offsets) - 1, np.int64)
    words = np.zeros(len(offsets) - 1, np.int64)
    for part in range(len(sizes)):
        for i in range(offsets[part], offsets[part + 1]):
            sizes[part] += size_of(codes[i])
            own_sizes[part] += 0 if stock[i] else size_of(codes[i])
            words[part] += starts_word[i]
    return sizes, own_sizes, words

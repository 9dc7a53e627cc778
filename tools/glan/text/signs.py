r"""Folded text with what stood between its letters.

In goes valid UTF-8. Out come the same letters as from folding.py, and before each a *gap* of signs:

    $\frac{x-1}{2} \leq 3$      letters   x   1     2     3
                                gaps   ${}{  -  }/{  }␣≤␣  $

Every spelling of a sign is read as one character. Three are our own: @ follows a function's name,
a comma is any other punctuation, and a form feed ends each text.
"""

from typing import NamedTuple

import numpy as np

from glan.kernels.arrays import I32, I64, U16, Bools
from glan.kernels.compiling import inline, kernel
from glan.text.folding import as_string, fold_table, gloss_end, is_digit
from glan.text.spellings import LONGEST_READING, Spellings, spelling_at, spellings
from glan.text.texts import Texts, code_at, width_of

# The kinds of sign, as bits.
SPACE = 1
LINE_END = 2
TEXT_END = 4
PUNCTUATION = 8
QUOTE = 16
"""Also a prime."""
OPERATOR = 32
JOINT = 64
"""Times, power and index, which many spellings leave out: 2x, x² and a₁."""
BRACKET = 128
GROUP = 256
"""A brace, or a function's name. Another spelling may have round brackets there."""
FORMULA_END = 512
BREAKS = SPACE | LINE_END | TEXT_END
"""Those that part words."""

_KINDS = np.zeros(128, np.int64)
for _signs, _kind in {
    " ": SPACE,
    "\n": LINE_END,
    "\f": TEXT_END,
    ".,:?": PUNCTUATION,
    "'": QUOTE,
    "+-/=<>%!": OPERATOR,
    "*^_": JOINT,
    "()[]|": BRACKET,
    "{}@": GROUP,
    "$": FORMULA_END,
}.items():
    _KINDS[list(map(ord, _signs))] = _kind

_FRACTION = ord("÷")
_DEEPEST = 62
_LONGEST_VARIABLE = 3
"""Letters. A longer word beside a sign is prose or code."""


class Signed(NamedTuple):
    codes: U16
    offsets: I64
    """Each text's letters."""
    places: I32
    """The byte at which each letter stood."""
    signs: U16
    gaps: I32
    """The signs before letter `i` are `signs[gaps[i]:gaps[i + 1]]`. One more gap ends it all."""
    in_formula: Bools
    """Which letters are digits, variables or the names of functions. False follows the last."""


@inline
def kind_of(sign: int) -> int:
    return _KINDS[sign] if sign < 128 else OPERATOR


@inline
def kinds_before(text: Signed, letter: int) -> int:
    """Of the signs in a letter's gap. It is 0 within a word."""
    kinds = 0
    for place in range(text.gaps[letter], text.gaps[letter + 1]):
        kinds |= kind_of(text.signs[place])
    return kinds


@kernel
def _read(texts: Texts, table: U16, known: Spellings) -> Signed:
    data = texts.data
    most = LONGEST_READING * len(data) + len(texts.offsets) + 1
    codes = np.empty(most, np.uint16)
    places = np.empty(most, np.int32)
    signs = np.empty(most, np.uint16)
    gaps = np.empty(most, np.int32)
    offsets = np.zeros(len(texts.offsets), np.int64)
    single = np.empty(1, np.uint16)
    letters = gaps[0] = 0
    signs[0] = ord("\f")
    count = 1
    for row in range(len(offsets) - 1):
        at = texts.offsets[row]
        end = texts.offsets[row + 1]
        depth = 0
        fractions = 0  # a bit for each depth of braces at which a numerator is open
        while at < end:
            start = at
            at = gloss_end(data, at, end, codes[letters - 1] if letters > offsets[row] else 0)
            if at > start:
                continue
            state, at = spelling_at(known, data, at, end)
            first = known.offsets[state]
            last = known.offsets[state + 1]
            if not state:
                code = code_at(data, at)
                single[0] = table[code] or (ord(" ") if code in (32, 92, 0x3000) else ord(","))
                at += width_of(data[at])
                last = first + 1
            ends_operand = opens_fraction = False
            for place in range(first, last):
                read = known.readings[place] if state else single[0]
                letter = table[read] if state or read < 128 else read
                if letter:
                    codes[letters] = letter
                    places[letters] = start
                    letters += 1
                    gaps[letters] = count
                elif read == _FRACTION:
                    opens_fraction = True
                else:
                    signs[count] = read
                    count += 1
                    depth += (read == ord("{")) - (read == ord("}") and depth > 0)
                ends_operand |= letter != 0 or read == ord("}")
            bit = 1 << min(depth, _DEEPEST)
            if opens_fraction:
                fractions |= bit
            elif ends_operand and fractions & bit:
                fractions ^= bit
                signs[count] = ord("/")
                count += 1
        signs[count] = ord("\f")
        count += 1
        offsets[row + 1] = letters
    gaps[letters + 1] = count
    in_formula = np.zeros(letters + 1, np.bool_)
    text = Signed(
        codes[:letters], offsets, places[:letters], signs[:count], gaps[: letters + 2], in_formula
    )
    _mark_formulas(text)
    return text


def with_signs(texts: Texts) -> Signed:
    return _read(texts, fold_table(), spellings())


@inline
def _is_variable(text: Signed, first: int, end: int) -> bool:
    """Whether a word of Latin letters is part of a formula: `x + 1`, `2ab` or `\\sin`."""
    before = kinds_before(text, first)
    after = kinds_before(text, end)
    left = text.signs[text.gaps[first + 1] - 1] if before else text.codes[first - 1]
    right = text.signs[text.gaps[end]] if after else text.codes[end]
    if right == ord("@") or right == ord("$"):
        return True
    if end - first == 1 and (before | after) & (OPERATOR | JOINT | GROUP):
        return True
    touching = (kind_of(left) if before else 0) | (kind_of(right) if after else 0)
    is_joined = touching & (JOINT | GROUP | FORMULA_END) != 0 or is_digit(left) or is_digit(right)
    return is_joined and end - first <= _LONGEST_VARIABLE


@inline
def _mark_formulas(text: Signed) -> None:
    marks = text.in_formula
    end = 0
    while end < len(text.codes):
        first = end
        end += 1
        if text.codes[first] >= 128:
            marks[first] = is_digit(text.codes[first])
            continue
        while end < len(text.codes) and text.codes[end] < 128 and not kinds_before(text, end):
            end += 1
        follows_formula = marks[first - 1] and kinds_before(text, first) == SPACE
        marks[first:end] = _is_variable(text, first, end) or (end - first == 1 and follows_formula)


def fold_with_places(text: str) -> tuple[str, I64]:
    """One text folded, and at which character each of its letters stood."""
    texts = Texts.of([text])
    signed = with_signs(texts)
    characters = np.cumsum(texts.data & 0xC0 != 0x80) - 1
    return as_string(signed.codes), characters[signed.places]

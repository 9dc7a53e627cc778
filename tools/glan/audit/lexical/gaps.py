"""Whether two gaps between the same letters say the same.

A gap's signs are summed up first, so that spacing and spelling no longer show:

    }/{  and  )/(     one operator, /. The braces stand for the round brackets.
    ␣-␣  and  +       another operator
"""

from typing import NamedTuple

from glan.kernels.compiling import inline
from glan.text.folding import is_digit, is_hangul
from glan.text.signs import (
    BRACKET,
    FORMULA_END,
    GROUP,
    JOINT,
    LINE_END,
    OPERATOR,
    QUOTE,
    SPACE,
    TEXT_END,
    Signed,
    kind_of,
)

_LINE = LINE_END | TEXT_END
_OPENING_MARKS = tuple(b":([<>")
_CLOSING_MARKS = tuple(b"?)]<>")
_STOPS_BEFORE = tuple(b".?!")
_STOPS_AFTER = tuple(b".!$")


class Gap(NamedTuple):
    kinds: int
    operators: int
    """A hash of them in their order, with any decimal point. It is 0 for none, as are the next."""
    marks: int
    """The same for its operators, brackets and braces."""
    other_brackets: int
    """Those that are not round."""
    opened: int
    closed: int
    """Counts of round brackets."""
    opened_braces: int
    closed_braces: int
    """Those before its first operator."""
    joints: int
    """A bit for each of times, power and index."""
    primes: int
    has_minus: bool
    negates: bool
    """Whether a minus stands right before the next letter."""
    is_lone_operator: bool
    """Whether it is one operator between spaces."""


@inline
def _summary(text: Signed, letter: int, start: int, end: int) -> Gap:
    """Of some of the signs before a letter."""
    kinds = operators = marks = other_brackets = joints = primes = 0
    opened = closed = opened_braces = closed_braces = 0
    has_minus = negates = False
    is_inside = 0 < letter < len(text.codes) and end == text.gaps[letter + 1]
    is_in_number = is_inside and is_digit(text.codes[letter - 1]) and is_digit(text.codes[letter])
    follows_latin = letter > 0 and text.codes[letter - 1] < 128
    for place in range(start, end):
        sign = int(text.signs[place])
        kind = kind_of(sign)
        if kind == OPERATOR or (sign == ord(".") and is_in_number):
            operators = operators * 31 + sign
        if kind & (OPERATOR | BRACKET | GROUP):
            marks = marks * 31 + sign
        if kind == BRACKET and sign != ord("(") and sign != ord(")"):
            other_brackets = other_brackets * 31 + sign
        opened += sign == ord("(")
        closed += sign == ord(")")
        opened_braces += sign == ord("{")
        closed_braces += sign == ord("}") and not operators
        joints |= 1 << (sign & 15) if kind == JOINT else 0
        primes += kind == QUOTE and follows_latin and not operators
        has_minus |= sign == ord("-")
        negates = sign == ord("-") or (negates and kind & (GROUP | FORMULA_END) != 0)
        kinds |= kind
    is_lone = end - start == 3 and kinds == SPACE | OPERATOR and text.signs[start + 1] == operators
    return Gap(
        kinds,
        operators,
        marks,
        other_brackets,
        opened,
        closed,
        opened_braces,
        closed_braces,
        joints,
        primes,
        has_minus,
        negates,
        is_lone,
    )


@inline
def gap_between(text: Signed, letter: int) -> Gap:
    return _summary(text, letter, text.gaps[letter], text.gaps[letter + 1])


@inline
def gap_before(text: Signed, letter: int) -> Gap:
    """From the start of the letter's line."""
    start = text.gaps[letter + 1]
    while start > text.gaps[letter] and not kind_of(text.signs[start - 1]) & _LINE:
        start -= 1
    return _summary(text, 0, start, text.gaps[letter + 1])


@inline
def gap_after(text: Signed, end: int, stops: int) -> Gap:
    """After the letters before `end`, up to a sign of these kinds or the end of the line."""
    stop = text.gaps[end]
    while stop < text.gaps[end + 1]:
        stop += 1
        if kind_of(text.signs[stop - 1]) & (_LINE | stops):
            break
    return _summary(text, end, text.gaps[end], stop)


@inline
def changes_marks(own: Gap, other: Gap) -> bool:
    """A new line may start with a bullet or a comment's mark."""
    return own.marks != other.marks and not (other.kinds & LINE_END and not own.marks)


@inline
def changes_sign(own: Gap, other: Gap) -> bool:
    """At the start of a line, where a minus that stands apart may be a bullet."""
    return (own.negates and not other.has_minus) or (other.negates and not own.has_minus)


@inline
def changes_formula(
    own: Gap, other: Gap, left: bool, right: bool, has_same_braces: bool, follows_group: bool
) -> bool:
    """`left` and `right` say whether the letters beside the item's gap belong to a formula.

    `has_same_braces` says that both texts have opened the same braces so far, and `follows_group`
    that one has opened a round bracket where the other has a group.
    """
    is_on_one_line = not (own.kinds | other.kinds) & _LINE
    if own.operators != other.operators:
        if own.operators and other.operators and is_on_one_line:
            return True
        if not is_on_one_line:
            return right and changes_sign(own, other)
        # Without a free-standing operator, there is no formula rather than another one.
        return (left or right) and not (own.is_lone_operator and not other.joints)
    if not (left or right):
        return False
    if own.joints and other.joints and not own.joints & other.joints:
        return True
    if left and own.primes != other.primes:
        return True
    if own.operators and has_same_braces and own.closed_braces != other.closed_braces:
        return True  # 2^{n+1} and 2^{n}+1
    return is_on_one_line and _changes_brackets(own, other, left and right, follows_group)


@inline
def _changes_brackets(own: Gap, other: Gap, is_inside: bool, follows_group: bool) -> bool:
    """Inside a formula, any bracket counts. At its edge, only one that replaces another."""
    if (own.kinds | other.kinds) & GROUP or not (is_inside or own.kinds & other.kinds & BRACKET):
        return False
    if own.other_brackets != other.other_brackets:
        return True
    return is_inside and (
        own.opened != other.opened or (own.closed != other.closed and not follows_group)
    )


@inline
def _sets_apart(text: Signed, letter: int, marks: tuple[int, ...], stops: tuple[int, ...]) -> bool:
    """Whether the gap before a letter has a line's end, a quote, a mark, or a stop and a space."""
    follows_stop = False
    for sign in text.signs[text.gaps[letter] : text.gaps[letter + 1]]:
        if kind_of(sign) & (_LINE | QUOTE) or sign in marks or (follows_stop and sign == ord(" ")):
            return True
        follows_stop = sign in stops
    return False


@inline
def opens_quotation(text: Signed, letter: int) -> bool:
    """Korean text also sets English apart."""
    if _sets_apart(text, letter, _OPENING_MARKS, _STOPS_BEFORE):
        return True
    return is_hangul(text.codes[letter - 1]) and text.codes[letter] < 128


@inline
def closes_quotation(text: Signed, end: int) -> bool:
    if _sets_apart(text, end, _CLOSING_MARKS, _STOPS_AFTER):
        return True
    is_apart = text.gaps[end] < text.gaps[end + 1]
    return is_apart and text.codes[end - 1] < 128 and is_hangul(text.codes[end])

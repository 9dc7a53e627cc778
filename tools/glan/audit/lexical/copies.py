"""The signs of a part against those of a row that has all its letters.

    item   Solve $7-3$.
    row    Solve 7+3.       another sign between the letters
    row    Solve 7-3x.      the same signs, but the formula goes on

differences.py says what is counted.
"""

from typing import NamedTuple

from glan.audit.lexical.gaps import (
    Gap,
    changes_formula,
    changes_marks,
    changes_sign,
    closes_quotation,
    gap_after,
    gap_before,
    gap_between,
    opens_quotation,
)
from glan.kernels.compiling import inline
from glan.text.folding import is_digit
from glan.text.signs import (
    BREAKS,
    FORMULA_END,
    GROUP,
    LINE_END,
    OPERATOR,
    PUNCTUATION,
    SPACE,
    TEXT_END,
    Signed,
    kinds_before,
)

_ENDS = PUNCTUATION | FORMULA_END


class Compared(NamedTuple):
    """Of one part."""

    changes: int
    breaks: int
    edits: int
    marks: int
    runs_on: int
    sides: int
    ends_field: int


@inline
def compare_run(item: Signed, at: int, row: Signed, there: int, length: int) -> tuple[int, int]:
    """The changes and the marks between letters that both have."""
    changes = marks = 0
    has_same_braces = True
    follows_group = False
    for step in range(1, length):
        kinds = kinds_before(item, at + step) | kinds_before(row, there + step)
        if not kinds & ~SPACE:
            continue
        own = gap_between(item, at + step)
        other = gap_between(row, there + step)
        left = item.in_formula[at + step - 1]
        right = item.in_formula[at + step]
        has_same_braces &= own.opened_braces == other.opened_braces
        follows_group |= (own.kinds | other.kinds) & GROUP != 0 and own.opened != other.opened
        changes += changes_formula(own, other, left, right, has_same_braces, follows_group)
        marks += not (left or right) and changes_marks(own, other)
    return changes, marks


@inline
def _changes_start(item: Signed, at: int, row: Signed, there: int) -> bool:
    """`8 apples` is not in `48 apples`, nor `3x` in `-3x`."""
    if not item.in_formula[at]:
        return False
    if not kinds_before(row, there):
        return is_digit(row.codes[there - 1]) and is_digit(item.codes[at])
    return changes_sign(gap_before(item, at), gap_before(row, there))


@inline
def _changes_end(own: Gap, other: Gap, goes_on_as_formula: bool) -> bool:
    """After a formula's last letter: `7-3` is not in `7-3x`, nor `y'` in `y''`."""
    if own.kinds & _ENDS and other.kinds & _ENDS:
        return changes_formula(own, other, True, False, False, True)
    if own.operators and not other.operators:
        return not own.kinds & SPACE
    is_joined = not other.kinds & SPACE or other.operators != own.operators
    return goes_on_as_formula and not other.kinds & _ENDS and is_joined


@inline
def compare_ends(
    item: Signed, at: int, end: int, row: Signed, there: int, row_end: int
) -> Compared:
    """Of a part whose first and last letters the row has."""
    own = gap_after(item, end, _ENDS)
    other = gap_after(row, row_end, _ENDS)
    goes_on = not other.kinds & (LINE_END | TEXT_END | _ENDS)
    changes = int(_changes_start(item, at, row, there))
    marks = 0
    if item.in_formula[end - 1]:
        changes += _changes_end(own, other, goes_on and row.in_formula[row_end])
    else:
        rest = gap_after(item, end, 0)
        marks += rest.marks != 0 and changes_marks(rest, gap_after(row, row_end, 0))
    runs_on = own.kinds & PUNCTUATION != 0 and goes_on and other.kinds == SPACE
    sides = int(opens_quotation(row, there)) + int(closes_quotation(row, row_end))
    ends_field = kinds_before(row, row_end) & TEXT_END != 0
    return Compared(changes, 0, 0, marks, int(runs_on), sides, int(ends_field))


@inline
def _has_no_signs(text: Signed, start: int, end: int) -> bool:
    kinds = 0
    for letter in range(start + 1, end + 1):
        kinds |= kinds_before(text, letter)
    return not kinds & ~BREAKS


@inline
def compare_copy(
    item: Signed, start: int, end: int, row: Signed, there: int, is_option: bool
) -> Compared:
    row_end = there + end - start
    ends = compare_ends(item, start, end, row, there, row_end)
    has_last_stop = gap_after(item, end, _ENDS).kinds & _ENDS
    if has_last_stop and _has_no_signs(row, there, row_end):
        # All its punctuation was stripped, even the last.
        return Compared(0, 0, 0, 0, ends.runs_on, ends.sides, ends.ends_field)
    changes, marks = compare_run(item, start, row, there, end - start)
    if is_option:  # any other text may follow it, but `third` is not `third-to-last`
        is_cut = not kinds_before(row, row_end) & ~OPERATOR
        changes += _changes_start(item, start, row, there)
        return Compared(changes, 0, 0, int(is_cut), 0, 2, 0)
    changes += ends.changes
    return Compared(changes, 0, 0, marks + ends.marks, ends.runs_on, ends.sides, ends.ends_field)

"""What stands in the places where a row's letters differ from a part's.

    item   a farmer has 48 apples and x^2 pears
    row    a grower has 72 apples and x   pears
             an edit    a change      a break

differences.py says what these count for.
"""

import numpy as np

from glan.audit.lexical.copies import Compared, compare_ends, compare_run
from glan.kernels.arrays import I64
from glan.kernels.compiling import inline, routine
from glan.text.folding import is_digit
from glan.text.signs import (
    BREAKS,
    LINE_END,
    TEXT_END,
    Signed,
    kinds_before,
)

_CHANGE, _BREAK, _EDIT = range(3)


@inline
def _number_in(text: Signed, start: int, end: int) -> int:
    """A hash of the digits in a span, with any number that it cuts taken whole. 0 for none."""
    while is_digit(text.codes[start - 1]) and not kinds_before(text, start) & BREAKS:
        start -= 1
    while not kinds_before(text, end) & BREAKS and is_digit(text.codes[end]):
        end += 1
    digits = 0
    for code in text.codes[start:end]:
        digits = digits * 31 + code if is_digit(code) else digits
    return digits


@inline
def _content_of(text: Signed, start: int, end: int) -> tuple[int, int, int]:
    """Hashes of a span's variables and of its prose, and the letters of that prose."""
    variables = prose = letters = 0
    for place in range(start, end):
        code = text.codes[place]
        if not text.in_formula[place]:
            prose = prose * 31 + code
            letters += 1
        elif not is_digit(code):
            variables = variables * 31 + code
    return variables, prose, letters


@inline
def _is_change(
    item: Signed, start: int, end: int, row: Signed, row_start: int, row_end: int
) -> bool:
    """Whether two spans differ in their numbers or variables, and at most in a particle besides."""
    number = _number_in(item, start, end)
    other_number = _number_in(row, row_start, row_end)
    variables, prose, letters = _content_of(item, start, end)
    other_variables, other_prose, other_letters = _content_of(row, row_start, row_end)
    both_have = (number or variables) and (other_number or other_variables)
    differs = number != other_number or variables != other_variables
    return bool(
        both_have and differs and (prose == other_prose or max(letters, other_letters) <= 1)
    )


@inline
def _is_glued(text: Signed, letter: int) -> bool:
    """Whether a letter and the one before it are in one formula."""
    are_in_formula = letter > 0 and text.in_formula[letter - 1] and text.in_formula[letter]
    return bool(are_in_formula and not kinds_before(text, letter) & TEXT_END)


@inline
def _is_break(text: Signed, start: int, end: int, is_first: bool, is_last: bool) -> bool:
    """Whether a span is part of a formula that goes on in the letters that both texts have."""
    on_left = not is_first and _is_glued(text, start)
    on_right = not is_last and _is_glued(text, end)
    return start < end and (on_left or on_right)


@inline
def _line_end(text: Signed, start: int, end: int) -> int:
    while start < end and not kinds_before(text, start) & (LINE_END | TEXT_END):
        start += 1
    return start


@routine
def compare_chain(
    item: Signed, start: int, end: int, row: Signed, runs: I64, bounds: I64, has_options: bool
) -> Compared:
    """`runs` has the place in the item, the place in the row and the length of each run.

    Past either end of the chain, the text that stands in the part's place is compared. Without
    options to vouch for the rest, a number in place of another is a change, whatever is around it.
    """
    counts = np.zeros(3, np.int64)
    marks = 0
    done = start
    row_done = max(runs[0, 1] - (runs[0, 0] - start), bounds[0])
    for run in range(len(runs) + 1):
        is_last = run == len(runs)
        if is_last:
            at = end
            there = min(row_done + end - done, bounds[1])
            there = _line_end(row, row_done, there) if has_options else there
        else:
            at = runs[run, 0]
            there = runs[run, 1]
        if done < at or row_done < there:
            number = _number_in(item, done, at)
            other_number = _number_in(row, row_done, there)
            is_renumbered = number != 0 and other_number != 0 and number != other_number
            is_break = _is_break(item, done, at, run == 0, is_last)
            is_break |= _is_break(row, row_done, there, run == 0, is_last)
            if _is_change(item, done, at, row, row_done, there) or (
                is_renumbered and not has_options
            ):
                counts[_CHANGE] += 1
            else:
                counts[_BREAK if is_break else _EDIT] += 1
        if not is_last:
            changes, marks_in_run = compare_run(item, at, row, there, runs[run, 2])
            counts[_CHANGE] += changes
            marks += marks_in_run
            done = at + runs[run, 2]
            row_done = there + runs[run, 2]
    if done == end:
        counts[_CHANGE] += compare_ends(item, runs[0, 0], end, row, runs[0, 1], row_done).changes
    return Compared(counts[_CHANGE], counts[_BREAK], counts[_EDIT], marks, 0, 0, 0)

"""What a row changes of an item's numbers and signs, where their letters match.

In go an item's parts and a row, both with their signs. Out come counts of the places that differ.

    item   x^{2} - 7x + 12         item   \\frac{x+1}{2}
    row    x² + 7x - 12            row    (x+1)/2
           two changes                    none

A *change* puts one number, variable or sign for another, and so makes another problem. A *break*
drops or adds a piece of a formula, which an accident may also do. A *mark* is a bracket or a sign
that differs in prose. It is only layout, unless little else tells the item from its siblings.
"""

from typing import NamedTuple

import numpy as np

from glan.audit.lexical.alignment import Workspace, chain_of, workspace_for
from glan.audit.lexical.gaps import (
    Gap,
    changes_formula,
    changes_marks,
    closes_quotation,
    gap_after,
    gap_before,
    gap_between,
    opens_quotation,
)
from glan.audit.lexical.probes import Probes
from glan.kernels.arrays import I64, Bools, offsets_of, spans_of
from glan.kernels.compiling import inline, kernel, routine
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
    formula_letters,
    kinds_before,
    with_signs,
)
from glan.text.texts import Texts, longest, texts_at

_COPIES_TRIED = 32
"""Of one part in one row. A row may hold both an item and a sibling with the same letters."""
_REACH = 12_000
"""Letters on either side of a pair's match."""
_ENDS = PUNCTUATION | FORMULA_END
_BEFORE = 1
_AFTER = 2


class Differences(NamedTuple):
    """An element for each pair of a probe and a row."""

    stem_changes: I64
    stem_breaks: I64
    stem_edits: I64
    """The other places where the stem's letters differ."""
    option_changes: I64
    """In the signs of those whose letters are all there."""
    passage_changes: I64
    passage_edits: I64
    marks: I64
    runs_on: I64
    """1 if the stem ends its sentence, and the row's sentence goes on."""
    sides: I64
    """On how many sides a line's end, a quote or a colon bounds the stem."""
    ends_field: I64
    """1 if nothing follows the stem in its field."""

    @classmethod
    def none(cls, count: int) -> "Differences":
        return cls(*np.zeros((len(cls._fields), count), np.int64))


class _Text(NamedTuple):
    signed: Signed
    in_formula: Bools


class _Compared(NamedTuple):
    """Of one part."""

    changes: int
    breaks: int
    edits: int
    marks: int
    runs_on: int
    sides: int
    ends_field: int


@inline
def _compare_run(item: _Text, at: int, row: _Text, there: int, length: int) -> tuple[int, int]:
    """The changes and the marks between letters that both have."""
    changes = marks = 0
    has_same_braces = True
    follows_group = False
    for step in range(1, length):
        if (
            not (kinds_before(item.signed, at + step) | kinds_before(row.signed, there + step))
            & ~SPACE
        ):
            continue
        own = gap_between(item.signed, at + step)
        other = gap_between(row.signed, there + step)
        left = item.in_formula[at + step - 1]
        right = item.in_formula[at + step]
        has_same_braces &= own.opened_braces == other.opened_braces
        follows_group |= (own.kinds | other.kinds) & GROUP != 0 and own.opened != other.opened
        changes += changes_formula(own, other, left, right, has_same_braces, follows_group)
        marks += not (left or right) and changes_marks(own, other)
    return changes, marks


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
def _content_of(text: _Text, start: int, end: int) -> tuple[int, int, int]:
    """Hashes of a span's variables and of its prose, and the letters of that prose."""
    variables = prose = letters = 0
    for place in range(start, end):
        code = text.signed.codes[place]
        if not text.in_formula[place]:
            prose = prose * 31 + code
            letters += 1
        elif not is_digit(code):
            variables = variables * 31 + code
    return variables, prose, letters


@inline
def _is_change(item: _Text, start: int, end: int, row: _Text, row_start: int, row_end: int) -> bool:
    """Whether two spans differ in their numbers or variables, and at most in a particle besides."""
    number = _number_in(item.signed, start, end)
    other_number = _number_in(row.signed, row_start, row_end)
    variables, prose, letters = _content_of(item, start, end)
    other_variables, other_prose, other_letters = _content_of(row, row_start, row_end)
    both_have = (number or variables) and (other_number or other_variables)
    differs = number != other_number or variables != other_variables
    return bool(
        both_have and differs and (prose == other_prose or max(letters, other_letters) <= 1)
    )


@inline
def _is_glued(text: _Text, letter: int) -> bool:
    """Whether a letter and the one before it are in one formula."""
    are_in_formula = letter > 0 and text.in_formula[letter - 1] and text.in_formula[letter]
    return bool(are_in_formula and not kinds_before(text.signed, letter) & TEXT_END)


@inline
def _weigh_place(
    item: _Text, start: int, end: int, row: _Text, row_start: int, row_end: int, sides: int
) -> tuple[int, int, int]:
    """A place where the letters differ, as a change, a break or an edit.

    `sides` says whether the texts agree before it, and after it.
    """
    if _is_change(item, start, end, row, row_start, row_end):
        return 1, 0, 0
    number = _number_in(item.signed, start, end)
    other_number = _number_in(row.signed, row_start, row_end)
    if number and other_number and number != other_number:
        return 0, 2, 0  # one number is dropped, and another added
    breaks = False
    if start < end:
        breaks |= sides & _BEFORE != 0 and _is_glued(item, start)
        breaks |= sides & _AFTER != 0 and _is_glued(item, end)
    if row_start < row_end:
        breaks |= sides & _BEFORE != 0 and _is_glued(row, row_start)
        breaks |= sides & _AFTER != 0 and _is_glued(row, row_end)
    return 0, int(breaks), int(not breaks)


@inline
def _changes_start(item: _Text, at: int, row: _Text, there: int) -> bool:
    """`8 apples` is not in `48 apples`, nor `3x` in `-3x`."""
    if not item.in_formula[at]:
        return False
    if not kinds_before(row.signed, there):
        return is_digit(row.signed.codes[there - 1]) and is_digit(item.signed.codes[at])
    own = gap_before(item.signed, at)
    other = gap_before(row.signed, there)
    return (own.negates and not other.kinds & OPERATOR) or (other.negates and not own.operators)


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
def _compare_ends(
    item: _Text, at: int, end: int, row: _Text, there: int, row_end: int
) -> _Compared:
    """Of a part whose first and last letters the row has."""
    own = gap_after(item.signed, end, _ENDS)
    other = gap_after(row.signed, row_end, _ENDS)
    goes_on = not other.kinds & (LINE_END | TEXT_END | _ENDS)
    changes = int(_changes_start(item, at, row, there))
    marks = 0
    if item.in_formula[end - 1]:
        changes += _changes_end(own, other, goes_on and row.in_formula[row_end])
    else:
        rest = gap_after(item.signed, end, 0)
        marks += rest.marks != 0 and changes_marks(rest, gap_after(row.signed, row_end, 0))
    runs_on = own.kinds & PUNCTUATION != 0 and goes_on and other.kinds == SPACE
    sides = int(opens_quotation(row.signed, there)) + int(closes_quotation(row.signed, row_end))
    ends_field = kinds_before(row.signed, row_end) & TEXT_END != 0
    return _Compared(changes, 0, 0, marks, int(runs_on), sides, int(ends_field))


@inline
def _has_no_signs(text: Signed, start: int, end: int) -> bool:
    kinds = 0
    for letter in range(start + 1, end + 1):
        kinds |= kinds_before(text, letter)
    return not kinds & ~BREAKS


@inline
def _compare_copy(
    item: _Text, start: int, end: int, row: _Text, there: int, is_option: bool
) -> _Compared:
    row_end = there + end - start
    ends = _compare_ends(item, start, end, row, there, row_end)
    if (
        _has_no_signs(row.signed, there, row_end)
        and gap_after(item.signed, end, _ENDS).kinds & _ENDS
    ):
        # All its punctuation was stripped, even the last.
        return _Compared(0, 0, 0, 0, ends.runs_on, ends.sides, ends.ends_field)
    changes, marks = _compare_run(item, start, row, there, end - start)
    # Anything may follow an option.
    changes += _changes_start(item, start, row, there) if is_option else ends.changes
    return _Compared(changes, 0, 0, marks + ends.marks, ends.runs_on, ends.sides, ends.ends_field)


@inline
def _rank(compared: _Compared) -> tuple[int, int, int, int]:
    return compared.changes, compared.marks, compared.runs_on, -compared.sides


@inline
def _is_at(item: Signed, start: int, end: int, row: Signed, there: int) -> bool:
    for step in range(end - start):  # noqa: SIM110
        if item.codes[start + step] != row.codes[there + step]:
            return False
    return True


@routine
def _compare_chain(
    item: _Text, start: int, end: int, row: _Text, runs: I64, bounds: I64
) -> _Compared:
    """`runs` has the place in the item, the place in the row and the length of each run."""
    counts = np.zeros(3, np.int64)
    marks = 0
    # Past either end of the chain, the text that stands in the part's place is compared.
    done = start
    row_done = max(runs[0, 1] - (runs[0, 0] - start), bounds[0])
    for at, there, length in runs:
        if done < at or row_done < there:
            sides = _AFTER | _BEFORE * (done > start)
            for kind, count in enumerate(_weigh_place(item, done, at, row, row_done, there, sides)):
                counts[kind] += count
        changes, marks_in_run = _compare_run(item, at, row, there, length)
        counts[0] += changes
        marks += marks_in_run
        done = at + length
        row_done = there + length
    if done < end:
        row_end = row_done
        while row_end < min(row_done + end - done, bounds[1]):
            if kinds_before(row.signed, row_end) & (LINE_END | TEXT_END):
                break
            row_end += 1
        for kind, count in enumerate(
            _weigh_place(item, done, end, row, row_done, row_end, _BEFORE)
        ):
            counts[kind] += count
    else:
        counts[0] += _compare_ends(item, runs[0, 0], end, row, runs[0, 1], row_done).changes
    return _Compared(counts[0], counts[1], counts[2], marks, 0, 0, 0)


@routine
def _compare_part(
    item: _Text, part: int, row: _Text, bounds: I64, room: Workspace, is_option: bool
) -> _Compared:
    """With the row's most faithful copy of the part, or else with what it has of a stem."""
    start = item.signed.offsets[part]
    end = item.signed.offsets[part + 1]
    best = _Compared(0, 0, 0, 0, 0, 2, 0)
    copies = 0
    for there in range(bounds[0], bounds[1] - (end - start) + 1 if end > start else 0):
        if _is_at(item.signed, start, end, row.signed, there):
            compared = _compare_copy(item, start, end, row, there, is_option)
            best = compared if not copies or _rank(compared) < _rank(best) else best
            copies += 1
            if _rank(best) == (0, 0, 0, -2) or copies == _COPIES_TRIED:
                break
    if copies or is_option or end == start:
        return best
    runs = chain_of(item.signed.codes[start:end], row.signed.codes[bounds[0] : bounds[1]], room)
    if 3 * runs[:, 2].sum() < end - start:
        return _Compared(0, 0, 1, 0, 0, 0, 0)
    runs[:, 0] += start
    runs[:, 1] += bounds[0]
    return _compare_chain(item, start, end, row, runs, bounds)


@kernel
def _compare_pairs(item: _Text, layouts: I64, row: _Text, bounds: I64, out: Differences) -> None:
    """A layout has a probe's first part, its first option, the end of those, and its passage."""
    room = workspace_for(longest(item.signed.offsets), (bounds[:, 1] - bounds[:, 0]).max())
    for pair, (first, first_option, end, passage) in enumerate(layouts):
        most_letters = -1
        for part in range(first, end):
            compared = _compare_part(item, part, row, bounds[pair], room, part >= first_option)
            if part >= first_option:
                out.option_changes[pair] += compared.changes
                continue
            out.stem_changes[pair] += compared.changes
            out.stem_breaks[pair] += compared.breaks
            out.stem_edits[pair] += compared.edits
            out.marks[pair] += compared.marks
            out.runs_on[pair] = compared.runs_on
            out.ends_field[pair] = compared.ends_field
            letters = item.signed.offsets[part + 1] - item.signed.offsets[part]
            if letters > most_letters:
                most_letters = letters
                out.sides[pair] = compared.sides
        if passage >= 0:
            compared = _compare_part(item, passage, row, bounds[pair], room, passage < 0)
            out.passage_changes[pair] = compared.changes
            out.passage_edits[pair] = compared.edits + compared.breaks


def _read(texts: Texts) -> _Text:
    signed = with_signs(texts)
    return _Text(signed, formula_letters(signed))


def differences_of(
    probes: Probes, written: Texts, wanted: I64, fields: Texts, spans: I64, places: I64
) -> Differences:
    """Each wanted probe against a row. `written` has the text of every part of the probes.

    For each pair, `spans` has its row's first field and the end of its fields, and `places` the
    letter of the row at which its match starts.
    """
    distinct, which = np.unique(wanted, return_inverse=True)
    stems, passages = probes.stems[distinct], probes.passage[distinct]
    sizes = stems + probes.options[distinct]
    has_passage = passages >= 0
    parts = np.append(spans_of(probes.parts[distinct], sizes), passages[has_passage])
    firsts = offsets_of(sizes)
    passages = np.where(has_passage, firsts[-1] + np.cumsum(has_passage) - 1, -1)
    layouts = np.column_stack((firsts[:-1], firsts[:-1] + stems, firsts[1:], passages))
    item, row = _read(texts_at(written, parts)), _read(fields)
    starts, ends = row.signed.offsets[spans.T]
    reach = _REACH + 2 * np.diff(item.signed.offsets).max()
    bounds = np.column_stack(
        (np.maximum(starts, starts + places - reach), np.minimum(ends, starts + places + reach))
    )
    differences = Differences.none(len(wanted))
    _compare_pairs(item, layouts[which], row, bounds, differences)
    return differences

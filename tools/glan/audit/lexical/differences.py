r"""What a row changes of an item's numbers and signs, where their letters match.

In go an item's parts and a row, both with their signs. Out come counts of the places that differ.

    item   x^{2} - 7x + 12         item   \frac{x+1}{2}
    row    x² + 7x - 12            row    (x+1)/2
           two changes                    none

A *change* puts one number, variable or sign for another, and so makes another problem. A *break*
drops or adds a piece of a formula, which an accident may also do. A *mark* is a bracket or a sign
that differs in prose. It is only layout, unless little else tells the item from its siblings.
"""

from typing import NamedTuple

import numpy as np

from glan.audit.lexical.alignment import Workspace, chain_of, workspace_for
from glan.audit.lexical.copies import Compared, compare_copy
from glan.audit.lexical.edits import compare_chain
from glan.audit.lexical.probes import Probes
from glan.kernels.arrays import I64, offsets_of, spans_of
from glan.kernels.compiling import inline, kernel, routine
from glan.text.signs import (
    Signed,
    with_signs,
)
from glan.text.texts import Texts, longest, texts_at

_COPIES_TRIED = 32
"""Of one part in one row. A row may hold both an item and a sibling with the same letters."""
_REACH = 12_000
"""Letters on either side of a pair's match."""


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


@inline
def _rank(compared: Compared) -> tuple[int, int, int, int]:
    return compared.changes, compared.marks, compared.runs_on, -compared.sides


@inline
def _is_at(item: Signed, start: int, end: int, row: Signed, there: int) -> bool:
    for step in range(end - start):  # noqa: SIM110
        if item.codes[start + step] != row.codes[there + step]:
            return False
    return True


@routine
def _compare_part(
    item: Signed,
    part: int,
    row: Signed,
    bounds: I64,
    room: Workspace,
    is_option: bool,
    has_options: bool,
) -> Compared:
    """With the row's most faithful copy of the part, or else with what it has of a stem."""
    start = item.offsets[part]
    end = item.offsets[part + 1]
    best = Compared(0, 0, 0, 0, 0, 2, 0)
    copies = 0
    for there in range(bounds[0], bounds[1] - (end - start) + 1 if end > start else 0):
        if _is_at(item, start, end, row, there):
            compared = compare_copy(item, start, end, row, there, is_option)
            best = compared if not copies or _rank(compared) < _rank(best) else best
            copies += 1
            if _rank(best) == (0, 0, 0, -2) or copies == _COPIES_TRIED:
                break
    if copies or is_option or end == start:
        return best
    runs = chain_of(item.codes[start:end], row.codes[bounds[0] : bounds[1]], room)
    if 3 * runs[:, 2].sum() < end - start:
        return Compared(0, 0, 1, 0, 0, 0, 0)
    runs[:, 0] += start
    runs[:, 1] += bounds[0]
    return compare_chain(item, start, end, row, runs, bounds, has_options)


@kernel
def _compare_pairs(item: Signed, layouts: I64, row: Signed, bounds: I64, out: Differences) -> None:
    """A layout has a probe's first part, its first option, the end of those, and its passage."""
    room = workspace_for(longest(item.offsets), (bounds[:, 1] - bounds[:, 0]).max())
    for pair, (first, first_option, end, passage) in enumerate(layouts):
        most_letters = -1
        for index in range(first, end + (passage >= 0)):
            part = index if index < end else passage
            is_option = first_option <= index < end
            has_options = index < first_option < end
            compared = _compare_part(item, part, row, bounds[pair], room, is_option, has_options)
            if index == end:
                out.passage_changes[pair] = compared.changes
                out.passage_edits[pair] = compared.edits + compared.breaks
                continue
            out.marks[pair] += compared.marks
            if is_option:
                out.option_changes[pair] += compared.changes
                continue
            out.stem_changes[pair] += compared.changes
            out.stem_breaks[pair] += compared.breaks
            out.stem_edits[pair] += compared.edits
            out.runs_on[pair] = compared.runs_on
            out.ends_field[pair] = compared.ends_field
            letters = item.offsets[part + 1] - item.offsets[part]
            if letters > most_letters:
                most_letters = letters
                out.sides[pair] = compared.sides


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
    item, row = with_signs(texts_at(written, parts)), with_signs(fields)
    starts, ends = row.offsets[spans.T]
    letters = np.diff(item.offsets[firsts]) + np.diff(item.offsets)[passages] * has_passage
    reach = _REACH + 2 * letters[which]
    bounds = np.column_stack(
        (np.maximum(starts, starts + places - reach), np.minimum(ends, starts + places + reach))
    )
    differences = Differences.none(len(wanted))
    _compare_pairs(item, layouts[which], row, bounds, differences)
    return differences

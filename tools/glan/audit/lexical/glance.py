"""A glance at a candidate, which spares most of them the cost of being weighed.

A row's runs of three syllables or six letters are marked in a small table. An item's letters that
lie in a marked run are about the most that the row can hold of it, wherever they stand.

    stem   위원장은회의를소집한다      위원장 and 집한다 are marked: six of eleven syllables
    row    …위원장이자료를수집한다…

A copy with one word in ten changed keeps nearly all its runs, and the shares asked for here
follow from the verdict's thresholds.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from glan.audit.lexical.grams import SYLLABLE, size_of
from glan.audit.lexical.probes import Probes
from glan.audit.lexical.thresholds import LIMITS
from glan.kernels.arrays import U8, U16
from glan.kernels.compiling import inline, routine
from glan.kernels.words import GOLDEN, Word, u64

_RUN = 3 * SYLLABLE
_SLOT_BITS = 15
_SPOILT = 0.05
"""The share of a text that its runs may miss, in the words around an edit."""


class Bounds(NamedTuple):
    """The shares of a probe that must lie in marked runs."""

    stem_beside_options: float
    item: float
    stem_alone: float
    whole_stem: float
    own_of_stem_alone: int
    """With less own wording, only the whole stem is worth weighing."""


BOUNDS = Bounds(
    stem_beside_options=LIMITS.weakest_stem_share + _SPOILT,
    item=LIMITS.edited_share - _SPOILT,
    stem_alone=LIMITS.review_stem_share,
    whole_stem=1 - _SPOILT,
    own_of_stem_alone=LIMITS.own_in_edited,
)


class Worth(IntEnum):
    """What is worth weighing."""

    NOTHING = 0
    STEM = 1
    ALL = 2


@routine
def marks_for_runs() -> U8:
    return np.zeros(1 << _SLOT_BITS, np.uint8)


@inline
def _roll(run: Word, code: int) -> Word:
    return (run << u64(11 * size_of(code))) + u64(code)


@inline
def _slot(run: Word) -> Word:
    return run * GOLDEN >> u64(64 - _SLOT_BITS)


@inline
def mark_runs(text: U16, marks: U8) -> None:
    marks[:] = 0
    run = u64(0)
    for code in text:
        run = _roll(run, code)
        marks[_slot(run)] = 1


@inline
def _covered(probes: Probes, first_part: int, end_part: int, marks: U8) -> tuple[int, int]:
    """The size of these parts that lies in marked runs, and their whole size."""
    covered = total = 0
    for part in range(first_part, end_part):
        run = u64(0)
        size = counted = 0
        for code in probes.codes[probes.offsets[part] : probes.offsets[part + 1]]:
            run = _roll(run, code)
            size += size_of(code)
            is_marked = (size >= _RUN) & (marks[_slot(run)] != 0)
            covered += is_marked * min(size - counted, _RUN)
            counted = size if is_marked else counted
        covered += size * (size < _RUN)  # too short to tell
        total += size
    return covered, total


@inline
def glance_at(probes: Probes, probe: int, marks: U8, bounds: Bounds) -> Worth:
    first_option = probes.parts[probe] + probes.stems[probe]
    stem, stem_size = _covered(probes, probes.parts[probe], first_option, marks)
    if probes.passage[probe] >= 0:  # the passage can make up for much
        return Worth.ALL
    if stem + _RUN < bounds.stem_beside_options * stem_size:
        return Worth.NOTHING
    options, size = _covered(probes, first_option, first_option + probes.options[probe], marks)
    if stem + options >= bounds.item * (stem_size + size):
        return Worth.ALL
    own = probes.own_sizes[probes.parts[probe] : first_option].sum()
    least = bounds.stem_alone if own >= bounds.own_of_stem_alone else bounds.whole_stem
    return Worth.STEM if stem >= least * stem_size else Worth.NOTHING

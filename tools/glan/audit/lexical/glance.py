"""A glance at a candidate, which spares most of them the cost of being weighed.

A row's runs of three syllables or six letters are marked in a small table. An item's letters that
lie in a marked run are about the most that the row can hold of it, wherever they stand.

    stem   위원장은회의를소집한다      위원장 and 집한다 are marked: six of eleven syllables
    row    …위원장이자료를수집한다…

A copy with one word in ten changed keeps nearly all its runs, and the shares asked for here are
below those that the verdict needs.
"""

from enum import IntEnum

import numpy as np

from glan.audit.lexical.grams import SYLLABLE, size_of
from glan.audit.lexical.probes import Probes
from glan.audit.lexical.verdict import OWN_IN_EDITED
from glan.kernels.arrays import U8, U16
from glan.kernels.compiling import inline, kernel
from glan.kernels.words import GOLDEN, Word, u64

_RUN = 3 * SYLLABLE
_SLOT_BITS = 15
_LEAST_OF_STEM = 0.75
_LEAST_BESIDE_OPTIONS = 0.45
"""Of the stem, with one run to spare."""
_LEAST_OF_ITEM = 0.6


class Worth(IntEnum):
    """What is worth weighing."""

    NOTHING = 0
    STEM = 1
    ALL = 2


@kernel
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
def glance_at(probes: Probes, probe: int, marks: U8) -> Worth:
    first_option = probes.parts[probe] + probes.stems[probe]
    stem, stem_size = _covered(probes, probes.parts[probe], first_option, marks)
    if probes.passage[probe] >= 0:  # the passage can make up for much
        return Worth.ALL
    if stem + _RUN < _LEAST_BESIDE_OPTIONS * stem_size:
        return Worth.NOTHING
    options, size = _covered(probes, first_option, first_option + probes.options[probe], marks)
    if stem + options >= _LEAST_OF_ITEM * (stem_size + size):
        return Worth.ALL
    is_telling = probes.own_sizes[probes.parts[probe] : first_option].sum() >= OWN_IN_EDITED
    return (
        Worth.STEM
        if stem >= (_LEAST_OF_STEM if is_telling else 0.95) * stem_size
        else Worth.NOTHING
    )

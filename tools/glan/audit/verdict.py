"""How much of an item one window of text holds, and whether that proves a leak."""

import numpy as np

from glan.audit.probes import (
    FIRST_OPTION,
    GRAM_BITS,
    MIN_ITEM,
    MIN_STEM_ALONE,
    MIN_STEM_PART,
    ROLES,
    STEM,
    STOCK,
    Probes,
    bits_of,
    roll,
    size_roles,
)
from glan.kernel import Array, inline, kernel, popcount, power_of_two, slot_of, u64

ITEM_SHARE = 0.6
STEM_SHARE = 0.7
"""The share of a stem that is evidence without options."""
PART_SHARE = 0.5
_WHOLE = 0.9

UNPROVEN, NEEDS_PASSAGE, LEAK = 0, 1, 2


@inline
def window_of(probes: Probes, probe: int) -> int:
    """A worked answer explains each option before the next, so options get more room."""
    length = probes.offsets[probe + 1] - probes.offsets[probe]
    return 2 * length + 400 if probes.usable_options[probe] >= 2 else length * 3 // 2 + 50  # type: ignore[no-any-return]


def stem_is_evidence(probes: Probes) -> Array:
    """Stems that prove a leak when they are a whole question."""
    return probes.owns_stem & (probes.stem_size >= MIN_ITEM)


@inline
def _judge(
    held: Array, sizes: Array, roles: int, owns_stem: bool, supplied: int
) -> tuple[float, int]:
    size, found, options = sizes[STEM], held[STEM], 0
    for role in range(FIRST_OPTION, roles):
        size, found = size + sizes[role], found + held[role]
        options += sizes[role] >= 4 and held[role] >= PART_SHARE * sizes[role]
    score, stem = found / max(size, 1), held[STEM] / max(sizes[STEM], 1)
    # What a statute or a textbook shares with an item, it shares without the exam's own wording.
    worded = (held[STEM] + held[STOCK]) / max(sizes[STEM] + sizes[STOCK], 1)
    if (
        owns_stem
        and sizes[STEM] >= MIN_STEM_ALONE
        and (min(stem, worded) >= STEM_SHARE or stem >= _WHOLE)
    ):
        return score, LEAK
    if (
        size >= MIN_ITEM
        # Options may differ in a word, and then one of them alone would cover them all.
        and min(found, supplied) >= ITEM_SHARE * size
        and options >= 2
        and (sizes[STEM] < MIN_STEM_PART or stem >= PART_SHARE)
        and (found >= MIN_STEM_ALONE or worded >= PART_SHARE)
    ):
        return score, LEAK
    return score, NEEDS_PASSAGE if sizes[STEM] >= MIN_STEM_PART and stem >= STEM_SHARE else UNPROVEN


@kernel
def _verdicts_of_copies(probes: Probes) -> Array:
    verdicts, sizes = np.empty(len(probes.passage), np.int64), np.empty(ROLES, np.int64)
    for probe in range(len(verdicts)):
        start, end = probes.offsets[probe], probes.offsets[probe + 1]
        size_roles(probes.roles, probes.widths, start, end, sizes)
        verdicts[probe] = _judge(sizes, sizes, ROLES, probes.owns_stem[probe], sizes.sum())[1]
    return verdicts


def overlap_can_judge(probes: Probes) -> Array:
    """Probes that would be flagged if a row held them whole."""
    verdicts = _verdicts_of_copies(probes)
    has_passage = (probes.passage >= 0) & (verdicts[probes.passage] == LEAK)
    return (verdicts == LEAK) | ((verdicts == NEEDS_PASSAGE) & has_passage)  # type: ignore[no-any-return]


@inline
def _cover(
    probes: Probes, first: int, end: int, after: Array, depth: Array, held: Array, step: int
) -> None:
    """Lay a gram over every place where the item has it, or lift it off."""
    while end >= 0:
        for i in range(end + 1 - probes.spans[first + end], end + 1):
            if (depth[i] == 0) | (depth[i] + step == 0):
                held[probes.roles[first + i]] += step * probes.widths[first + i]
            depth[i] += step
        end = after[end]


@kernel
def best_window(probes: Probes, probe: int, codes: Array) -> tuple[float, int, float]:
    """The highest score, verdict and share of the stem of any window of folded text.

    The window slides once over the text, so the time is linear in its length.
    """
    first, length = probes.offsets[probe], probes.offsets[probe + 1] - probes.offsets[probe]
    table = np.zeros(power_of_two(4 * length + 1), np.uint64)
    ends, after = np.full(len(table), -1, np.int32), np.empty(length, np.int32)
    sizes, held = np.zeros(ROLES, np.int64), np.zeros(ROLES, np.int64)
    gram_bits, kinds, roles = np.full(GRAM_BITS, GRAM_BITS), 1, FIRST_OPTION
    for i in range(length):
        role, gram, span = probes.roles[first + i], probes.grams[first + i], probes.spans[first + i]
        sizes[role] += probes.widths[first + i]
        roles = max(roles, role + 1)
        if gram != 0:
            slot = slot_of(table, gram)
            table[slot], after[i], ends[slot] = gram, ends[slot], i
            bits = 0
            for at in range(first + i + 1 - span, first + i + 1):
                bits += bits_of(probes.codes[at])
            if bits < GRAM_BITS and bits not in gram_bits[:kinds]:  # a whole short stem or option
                gram_bits[kinds], kinds = bits, kinds + 1

    hits = np.empty((len(codes) * kinds, 3), np.int32)  # place, slot, and bytes that it adds
    counts, depth = np.zeros(len(table), np.int32), np.zeros(length, np.int32)
    window, gram, seen, dropped = window_of(probes, probe), u64(0), 0, 0
    score, verdict, stem, supplied = 0.0, UNPROVEN, 0, 0
    unmatched = u64(0)  # for each of the last characters, a bit per byte that no hit has added
    for place in range(len(codes)):
        gram = roll(gram, codes[place])
        unmatched = unmatched << u64(2) | u64(1 if codes[place] < 128 else 3)
        for kind in range(kinds):
            slot = slot_of(table, gram & (~u64(0) >> u64(GRAM_BITS - gram_bits[kind])))
            if table[slot] == 0:
                continue
            while dropped < seen and hits[dropped, 0] <= place - window:
                old, supplied = hits[dropped, 1], supplied - hits[dropped, 2]
                counts[old] -= 1
                if counts[old] == 0:
                    _cover(probes, first, ends[old], after, depth, held, -1)
                dropped += 1
            added = unmatched & ~(~u64(0) << u64(2 * probes.spans[first + ends[slot]]))
            hits[seen, 0], hits[seen, 1], hits[seen, 2] = place, slot, popcount(added)
            supplied, unmatched, seen = supplied + hits[seen, 2], unmatched ^ added, seen + 1
            counts[slot] += 1
            if counts[slot] == 1:
                _cover(probes, first, ends[slot], after, depth, held, 1)
            here, proof = _judge(held, sizes, roles, probes.owns_stem[probe], supplied)
            score, verdict, stem = max(score, here), max(verdict, proof), max(stem, held[STEM])
    return score, verdict, stem / max(sizes[STEM], 1)

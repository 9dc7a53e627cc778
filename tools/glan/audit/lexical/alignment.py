"""Where in a text one part of an item stands, whole or with some words changed.

In go a part and a text, both folded. Out comes the best chain of *runs*: stretches that the two
share, in the same order and close together.

    part  물의끓는점은몇도인가
    text  …물의어는점은몇도인가요…     runs 물의 and 는점은몇도인가: nine of ten syllables

A run starts where two syllables or four letters agree. A chain scores the size of its runs, less
a little for each gap, so scattered words that the text happens to share do not add up.
"""

from typing import NamedTuple

import numpy as np

from glan.audit.lexical.grams import size_of
from glan.audit.lexical.probes import Probes
from glan.kernels.arrays import I32, I64, U16, U64
from glan.kernels.compiling import inline, routine
from glan.kernels.hash_tables import power_of_two
from glan.kernels.words import GOLDEN, Word, u64

_LONGEST_GAP = 80
"""Letters of text between two runs: a few long words."""
_OVERLAP = 12
"""Letters by which two runs may overlap, where a changed word ends like the one it replaces."""
_STRAY_RUN = 8
"""Letters."""
_GAIN = 4
"""A matched letter is worth this many letters of gap."""
_PLACES_TRIED = 12
"""Of a pair of syllables that a part repeats. It bounds the work on text such as 0000000."""
_PART_END, _LENGTH, _SCORE, _BEFORE = range(4)


class Found(NamedTuple):
    held: int
    """The size of the part that the text holds."""
    own: int
    """The same without stock wording."""
    start: int
    end: int
    gaps: int
    """The places where some of the part is missing, or the text has more."""
    words: int
    """How many of the part's words it holds whole."""
    runs: int


class Workspace(NamedTuple):
    heads: I32
    earlier: I32
    keys: U64
    runs: I32
    """A row for each place where a run ends, with the columns named above."""
    run_ending_at: I32
    grown_to: I32
    """For each offset between text and part, where its last run ended."""
    chain: I64


@routine
def workspace_for(longest_part: int, longest_text: int) -> Workspace:
    return Workspace(
        np.empty(power_of_two(8 * longest_part + 256), np.int32),
        np.empty(longest_part + 1, np.int32),
        np.empty(longest_part + 1, np.uint64),
        np.empty((longest_text + 2, 4), np.int32),
        np.empty(longest_text + 2, np.int32),
        np.empty(longest_text + longest_part, np.int32),
        np.empty((longest_part + 1, 3), np.int64),
    )


@inline
def nothing(gaps: int = 1) -> Found:
    return Found(0, 0, 0, 0, gaps, 0, 0)


@inline
def find_whole(probes: Probes, part: int, text: U16, start: int, end: int) -> Found:
    """The first exact copy within `text[start:end]`."""
    wanted = probes.codes[probes.offsets[part] : probes.offsets[part + 1]]
    last = len(wanted) - 1
    for at in range(start, end - last if last >= 0 else start):
        if (text[u64(at)] == wanted[0]) & (text[u64(at + last)] == wanted[u64(last)]):
            same = 1
            while same < last and text[u64(at + same)] == wanted[u64(same)]:
                same += 1
            if same >= last:
                return Found(
                    probes.sizes[part],
                    probes.own_sizes[part],
                    at,
                    at + last + 1,
                    0,
                    probes.words[part],
                    1,
                )
    return nothing()


@inline
def _roll(key: Word, code: int) -> Word:
    """The last two syllables or four letters, exactly."""
    return key << u64(16 * size_of(code)) | u64(code)


@inline
def _slot(key: Word, slots: int) -> Word:
    return (key * GOLDEN >> u64(32)) & u64(slots - 1)


@inline
def _index_part(wanted: U16, room: Workspace) -> int:
    """Chain the places of each of the part's keys, and return the number of slots."""
    slots = power_of_two(8 * len(wanted) + 256)
    for slot in range(slots):
        room.heads[slot] = -1
    key = u64(0)
    size = 0
    for i in range(len(wanted)):
        key = _roll(key, wanted[i])
        size += size_of(wanted[i])
        room.keys[i] = key if size >= 4 else u64(0)
        if size >= 4:
            room.earlier[i] = room.heads[_slot(key, slots)]
            room.heads[_slot(key, slots)] = i
    return slots


@inline
def _add_run(wanted: U16, text: U16, i: int, at: int, room: Workspace) -> int:
    """Grow the run through `wanted[i]` and `text[at]`, and put it on the best chain before it.

    Returns where it ends in the text. Only the best run that ends at each place is kept.
    """
    back = ahead = 1
    while back <= min(i, at) and wanted[i - back] == text[at - back]:
        back += 1
    while (
        i + ahead < len(wanted) and at + ahead < len(text) and wanted[i + ahead] == text[at + ahead]
    ):
        ahead += 1
    part_start = i + 1 - back
    text_start = at + 1 - back
    length = back + ahead - 1
    best = _GAIN * length
    before = -1
    kept = length
    for end in range(max(text_start - _LONGEST_GAP, 1), text_start + min(length, _OVERLAP)):
        if room.run_ending_at[end]:
            shared = max(end - text_start, room.runs[end, _PART_END] - part_start, 0)
            score = room.runs[end, _SCORE] + _GAIN * (length - shared) - (text_start + shared - end)
            if shared < length and score > best:
                best = score
                before = end
                kept = length - shared
    end = at + ahead
    if not room.run_ending_at[end] or best > room.runs[end, _SCORE]:
        room.run_ending_at[end] = 1
        room.runs[end, _PART_END] = i + ahead
        room.runs[end, _LENGTH] = kept
        room.runs[end, _SCORE] = best
        room.runs[end, _BEFORE] = before
    return end


@inline
def _best_chain(wanted: U16, text: U16, room: Workspace) -> int:
    """Where in the text it ends, or 0. The time is linear in the text's length."""
    slots = _index_part(wanted, room)
    room.run_ending_at[: len(text) + 1] = 0
    room.grown_to[: len(text) + len(wanted)] = 0
    key = u64(0)
    for at in range(len(text)):
        key = _roll(key, text[at])
        i = room.heads[_slot(key, slots)]
        tried = 0
        while i >= 0 and tried < _PLACES_TRIED:
            diagonal = at - i + len(wanted)
            if room.keys[i] == key and room.grown_to[diagonal] <= at:
                room.grown_to[diagonal] = _add_run(wanted, text, int(i), at, room)
            i = room.earlier[i]
            tried += 1
    last = 0
    for place in range(1, len(text) + 1):
        if room.run_ending_at[place] and (
            not last or room.runs[place, _SCORE] > room.runs[last, _SCORE]
        ):
            last = place
    return last


@routine
def chain_of(wanted: U16, text: U16, room: Workspace) -> I64:
    """A row for each run of the best chain: where it starts in both, and its length.

    The rows are part of `room`, and last until the next call.
    """
    first = len(room.chain)
    end = _best_chain(wanted, text, room)
    while end > 0:
        first -= 1
        length = room.runs[end, _LENGTH]
        room.chain[first, 0] = room.runs[end, _PART_END] - length
        room.chain[first, 1] = end - length
        room.chain[first, 2] = length
        end = room.runs[end, _BEFORE]
    return room.chain[first:]


@routine
def find_nearly(probes: Probes, part: int, text: U16, room: Workspace) -> Found:
    """What the text's best chain holds of a part."""
    first = probes.offsets[part]
    wanted = probes.codes[first : probes.offsets[part + 1]]
    runs = chain_of(wanted, text, room)
    if not len(runs):
        return nothing()
    held = own = gaps = words = done = 0
    text_done = runs[0, 1]
    is_whole = False  # so far, the word that is being read
    for start, text_start, length in runs:
        gaps += done < start or text_done < text_start
        is_whole &= done == start
        for i in range(start, start + length):
            is_whole |= probes.starts_word[first + i]
            words += is_whole and (i + 1 == len(wanted) or probes.starts_word[first + i + 1])
            held += size_of(wanted[i])
            own += 0 if probes.stock[first + i] else size_of(wanted[i])
        done = start + length
        text_done = text_start + length
    # A short last run that stands apart may be the next option's, which must not be blanked.
    if len(runs) > 1 and runs[-1, 2] <= _STRAY_RUN and runs[-2, 1] + runs[-2, 2] < runs[-1, 1]:
        text_done = runs[-2, 1] + runs[-2, 2]
    return Found(held, own, runs[0, 1], text_done, gaps + (done < len(wanted)), words, len(runs))

"""The filter that tells which few items a row is worth weighing against.

Each stem is cut into stretches, and the rarest gram of each stretch is a *seed*. Where a stem is
short or stock, the options get seeds too. A row that has a seed is compared with the item on both
sides of it, and the item becomes a candidate once such runs add up to a third of its stem.

    stem   삼투현상이일어나는막은     seeds 삼투현상이 and 일어나는막
    row    …세포에서삼투현상이일어나는…     the first seed, in a run of nine syllables

An exact copy of a part has all its seeds in one run, so it is never missed. An edited copy is
missed only if edits fall on nearly every seed. Seeds depend on the item's own benchmark alone.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glan.audit.grams import SYLLABLE, roll, size_of
from glan.audit.probes import Indexed, Probes
from glan.audit.stock import SHARED_BY
from glan.kernels.arrays import I32, I64, U8, U16, U64, offsets_of
from glan.kernels.compiling import inline, kernel
from glan.kernels.hash_tables import number_keys, power_of_two, slot_of
from glan.kernels.words import GOLDEN, Word, i64, u64

_STRETCH = 4 * SYLLABLE
_MOST_IN_STEM = 12
_MOST_IN_OPTION = 2
_STRONG_STEM = 7
"""With fewer rare seeds than this, one changed word could hide a stem, so options help out."""
_STEM_SHARE = 0.35
"""Far below what a verdict needs, so that edits cannot hide a leak from the filter."""
_LEAST_NEEDED = 6 * SYLLABLE
_MOST_NEEDED = 20 * SYLLABLE
_PROBE, _PLACE, _PART_START, _PART_END = range(4)


class Seeds(NamedTuple):
    grams: U64
    postings: I32
    """A row for each seed: its probe, where it ends, and the bounds of its part."""
    needed: I64
    """For each probe, the size of runs that makes it a candidate. 0 if it has no seed."""


class SeedTable(NamedTuple):
    filter: U64
    """Two bits in one word for each seed, small enough to stay in the cache."""
    keys: U64
    numbers: I32
    starts: I32
    """Where each distinct gram's postings begin."""
    postings: I32
    needed: I64


@inline
def _seed_part(probes: Probes, part: int, grams: U64, others: U8, most: int, out: I64) -> int:
    """Write the place of the rarest gram of each of a part's stretches, and count them."""
    first = probes.offsets[part]
    end = probes.offsets[part + 1]
    while first < end and grams[first] == 0:
        first += 1
    stretches = min(max(probes.sizes[part] // _STRETCH, 2), most, end - first)
    for stretch in range(stretches):
        start = first + (end - first) * stretch // stretches
        stop = first + (end - first) * (stretch + 1) // stretches
        # Among equals the outermost, so that one changed word spares a seed on one side.
        best = start if 2 * stretch < stretches else stop - 1
        for place in range(start, stop):
            best = place if others[place] < others[best] else best
        out[stretch] = best
    return stretches


@kernel
def _choose(probes: Probes, grams: U64, others: U8) -> tuple[I32, I64]:
    count = 0
    postings = np.empty((len(probes.sizes) * _MOST_IN_STEM, 4), np.int32)
    needed = np.zeros(len(probes.stems), np.int64)
    places = np.empty(_MOST_IN_STEM, np.int64)
    for probe in range(len(needed)):
        first_part = probes.parts[probe]
        first_option = first_part + probes.stems[probe]
        first_seed = count
        rare = 0
        for part in range(first_part, first_option + probes.options[probe]):
            if part == first_option and rare >= _STRONG_STEM:
                break
            most = _MOST_IN_STEM if part < first_option else _MOST_IN_OPTION
            for place in places[: _seed_part(probes, part, grams, others, most, places)]:
                postings[count] = probe, place, probes.offsets[part], probes.offsets[part + 1]
                rare += others[place] < SHARED_BY - 1
                count += 1
        count = first_seed + _drop_commonest(postings[first_seed:count], others)
        supplied = 0  # by an exact copy of the stem, or failing that of the first seeded option
        for seed in range(first_seed, count):
            start = postings[seed, _PART_START]
            is_new = seed == first_seed or start != postings[seed - 1, _PART_START]
            if is_new and (not supplied or start < probes.offsets[first_option]):
                supplied += probes.sizes[np.searchsorted(probes.offsets, start, "right") - 1]
        share = int(_STEM_SHARE * probes.sizes[first_part:first_option].sum())
        needed[probe] = min(max(share, _LEAST_NEEDED), _MOST_NEEDED, supplied)
    return postings[:count].copy(), needed


@inline
def _drop_commonest(postings: I32, others: U8) -> int:
    """Keep the seeds that are not far commoner than the probe's rarest, and count them.

    A stock seed would send every row that has its phrase to hundreds of items.
    """
    rarest = 255
    for seed in range(len(postings)):
        rarest = min(rarest, others[postings[seed, _PLACE]])
    kept = 0
    for seed in range(len(postings)):
        if others[postings[seed, _PLACE]] <= max(2 * rarest, 4 * SHARED_BY):
            for column in range(4):
                postings[kept, column] = postings[seed, column]
            kept += 1
    return kept


def choose_seeds(indexed: Indexed) -> Seeds:
    postings, needed = _choose(indexed.probes, indexed.grams, indexed.others)
    return Seeds(indexed.grams[postings[:, _PLACE]], postings, needed)


def seed_table(every: Sequence[Seeds], letters: Sequence[int]) -> SeedTable:
    """One table for several benchmarks, whose probes have so many letters each."""
    probes = offsets_of([len(seeds.needed) for seeds in every])
    shifts = zip(probes, offsets_of(list(letters)), strict=True)
    postings = np.concatenate(
        [
            seeds.postings + np.array([probe, letter, letter, letter], np.int32)
            for seeds, (probe, letter) in zip(every, shifts, strict=False)
        ]
    )
    grams = np.concatenate([seeds.grams for seeds in every])
    keys, numbers, numbered = number_keys(grams)
    return SeedTable(
        _fill_filter(grams),
        keys,
        numbers,
        offsets_of(np.bincount(numbered, minlength=1)).astype(np.int32),
        postings[np.argsort(numbered, stable=True)],
        np.concatenate([seeds.needed for seeds in every]),
    )


@inline
def _filter_bits(gram: Word, words: int) -> tuple[Word, Word]:
    spread = gram * GOLDEN
    one = u64(1)
    bits = one << (spread >> u64(58)) | one << (spread >> u64(52) & u64(63))
    return (spread >> u64(32)) & u64(words - 1), bits


@kernel
def _fill_filter(grams: U64) -> U64:
    words = np.zeros(power_of_two(len(grams) // 4 + 512), np.uint64)
    for gram in grams:
        word, bits = _filter_bits(gram, len(words))
        words[word] |= bits
    return words


class Tallies(NamedTuple):
    """Scratch for `candidates_in`."""

    places: I64
    grams: U64
    states: I64
    """A row for each probe: the text that it was last seen in, its runs' size, its last run."""


_SEEN_IN, _SIZE, _RUN_START, _RUN_END = range(4)


@kernel
def tallies_for(table: SeedTable, longest_text: int) -> Tallies:
    states = np.full((len(table.needed), 4), -1, np.int64)
    return Tallies(
        np.empty(longest_text + 1, np.int64), np.empty(longest_text + 1, np.uint64), states
    )


@inline
def _filter_hits(table: SeedTable, text: U16, room: Tallies) -> int:
    gram = count = u64(0)
    for place in range(len(text)):
        gram = roll(gram, i64(text[u64(place)]))
        word, bits = _filter_bits(gram, len(table.filter))
        room.places[count] = place
        room.grams[count] = gram
        count += u64(table.filter[word] & bits == bits)
    return count  # type: ignore[no-any-return]


@inline
def _run_through(codes: U16, posting: I32, text: U16, at: int) -> tuple[int, int, int]:
    """The bounds in the item of the run through a seed, and its size, up to what is needed."""
    shift = at - posting[_PLACE]
    start = end = posting[_PLACE] + 1
    size = 0
    while (
        start > max(posting[_PART_START], -shift)
        and size < _MOST_NEEDED
        and codes[start - 1] == text[start - 1 + shift]
    ):
        start -= 1
        size += size_of(codes[start])
    while (
        end < min(posting[_PART_END], len(text) - shift)
        and size < _MOST_NEEDED
        and codes[end] == text[end + shift]
    ):
        size += size_of(codes[end])
        end += 1
    return start, end, size


@kernel
def candidates_in(
    codes: U16, table: SeedTable, text: U16, text_number: int, room: Tallies
) -> list[tuple[int, int]]:
    """Each candidate with the place of every seed that it has in the text from then on.

    `text_number` must differ from call to call, so that no tally needs clearing.
    """
    found = [(0, 0)][:0]
    states = room.states
    for hit in range(_filter_hits(table, text, room)):
        number = table.numbers[slot_of(table.keys, room.grams[hit])]
        if number < 0:
            continue
        for seed in range(table.starts[number], table.starts[number + 1]):
            probe = table.postings[seed, _PROBE]
            start, end, size = _run_through(codes, table.postings[seed], text, room.places[hit])
            if states[probe, _SEEN_IN] != text_number:
                states[probe, _SIZE] = size
            elif start < states[probe, _RUN_END] and states[probe, _RUN_START] < end:
                states[probe, _SIZE] = max(states[probe, _SIZE], size)  # the same words again
            else:
                states[probe, _SIZE] += size
            states[probe, _SEEN_IN] = text_number
            states[probe, _RUN_START] = start
            states[probe, _RUN_END] = end
            if states[probe, _SIZE] >= table.needed[probe]:
                found.append((int(probe), room.places[hit]))
    return found

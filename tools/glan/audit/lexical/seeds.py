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

from glan.audit.lexical.grams import SYLLABLE, roll, size_of
from glan.audit.lexical.probes import Indexed, Probes
from glan.audit.lexical.thresholds import LIMITS, Thresholds
from glan.kernels.arrays import I32, I64, U8, U16, U64, offsets_of
from glan.kernels.compiling import inline, kernel, routine
from glan.kernels.hash_tables import power_of_two
from glan.kernels.words import GOLDEN, Word, i64, mix, prefetch, u64

_STRETCH = 4 * SYLLABLE
_MOST_IN_STEM = 12
_MOST_IN_OPTION = 2
_STRONG_STEM = 7
"""With fewer rare seeds than this, one changed word could hide a stem, so options help out."""
_IN_RUNS = 0.55
"""Of what a verdict needs, the share that must lie in runs through seeds. Edits break the rest."""
_MOST_NEEDED = 20 * SYLLABLE
_PROBE, _PLACE, _PART_START, _PART_END, _CHECK = range(5)


class Seeds(NamedTuple):
    grams: U64
    postings: I32
    """A row for each seed: its probe, where it ends, and the bounds of its part."""
    needed: I64
    """For each probe, the size of runs that makes it a candidate. 0 if it has no seed."""


class SeedTable(NamedTuple):
    filter: U64
    """Two bits in one word for each seed, small enough to stay in the cache."""
    starts: I32
    """Where each bucket's postings begin. The top bits of a gram's hash give its bucket."""
    postings: I32
    """As in `Seeds`, with a fifth column for the low bits of the hash."""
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
def _choose(probes: Probes, grams: U64, others: U8, limits: Thresholds) -> tuple[I32, I64]:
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
                rare += others[place] < limits.stock_shared_by - 1
                count += 1
        count = first_seed + _drop_commonest(postings[first_seed:count], others, limits)
        supplied = 0  # by an exact copy of the stem, or failing that of the first seeded option
        for seed in range(first_seed, count):
            start = postings[seed, _PART_START]
            is_new = seed == first_seed or start != postings[seed - 1, _PART_START]
            if is_new and (not supplied or start < probes.offsets[first_option]):
                supplied += probes.sizes[np.searchsorted(probes.offsets, start, "right") - 1]
        share = int(_IN_RUNS * limits.edited_share * probes.sizes[first_part:first_option].sum())
        needed[probe] = min(max(share, limits.telling), _MOST_NEEDED, supplied)
    return postings[:count].copy(), needed


@inline
def _drop_commonest(postings: I32, others: U8, limits: Thresholds) -> int:
    """Keep the seeds that are not far commoner than the probe's rarest, and count them.

    A stock seed would send every row that has its phrase to hundreds of items.
    """
    rarest = 255
    for seed in range(len(postings)):
        rarest = min(rarest, others[postings[seed, _PLACE]])
    kept = 0
    for seed in range(len(postings)):
        if others[postings[seed, _PLACE]] <= max(2 * rarest, 4 * limits.stock_shared_by):
            for column in range(4):
                postings[kept, column] = postings[seed, column]
            kept += 1
    return kept


def choose_seeds(indexed: Indexed) -> Seeds:
    postings, needed = _choose(indexed.probes, indexed.grams, indexed.others, LIMITS)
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
    needed = np.concatenate([seeds.needed for seeds in every])
    return SeedTable(_fill_filter(grams), *_by_bucket(grams, postings), needed)


@inline
def _bucket(gram: Word, buckets: int) -> tuple[Word, int]:
    """A gram's bucket, and the bits that tell it from the bucket's other grams."""
    spread = mix(gram)
    return (spread >> u64(32)) & u64(buckets - 1), i64(spread & u64(0x7FFFFFFF))


@kernel
def _by_bucket(grams: U64, postings: I32) -> tuple[I32, I32]:
    buckets = power_of_two(len(grams) + 1)
    ends = np.zeros(buckets + 1, np.int32)
    for gram in grams:
        ends[_bucket(gram, buckets)[0]] += 1
    starts = np.cumsum(ends).astype(np.int32)  # each moves down to its bucket's start
    ordered = np.empty((len(grams), 5), np.int32)
    for seed in range(len(grams) - 1, -1, -1):
        bucket, check = _bucket(grams[seed], buckets)
        starts[bucket] -= 1
        for column in range(4):
            ordered[starts[bucket], column] = postings[seed, column]
        ordered[starts[bucket], _CHECK] = check
    return starts, ordered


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
    spans: I32
    """For each hit of the filter, its bucket's postings."""
    states: I32
    """A row for each probe: the text that it was last seen in, its runs' size, its last run."""


_SEEN_IN, _SIZE, _RUN_START, _RUN_END = range(4)


@routine
def tallies_for(table: SeedTable, longest_text: int) -> Tallies:
    return Tallies(
        np.empty(longest_text, np.int64),
        np.empty(longest_text, np.uint64),
        np.empty((longest_text, 2), np.int32),
        np.full((len(table.needed), 4), -1, np.int32),
    )


@inline
def _filter_hits(table: SeedTable, text: U16, room: Tallies) -> int:
    """Write the grams that pass the filter, their places and their buckets, and count them."""
    gram = u64(0)
    count = 0
    for place in range(len(text)):
        gram = roll(gram, i64(text[u64(place)]))
        word, bits = _filter_bits(gram, len(table.filter))
        if table.filter[word] & bits == bits:
            room.places[count] = place
            room.grams[count] = gram
            count += 1
    # Loops of their own, so that the reads from memory overlap.
    for hit in range(count):
        bucket = _bucket(room.grams[hit], len(table.starts) - 1)[0]
        room.spans[hit, 0] = table.starts[bucket]
        room.spans[hit, 1] = table.starts[bucket + u64(1)]
    for hit in range(count):
        prefetch(table.postings, room.spans[hit, 0] * table.postings.shape[1])
    return count


@inline
def _run_through(codes: U16, posting: I32, text: U16, at: int) -> tuple[int, int, int]:
    """The bounds in the item of the run through a seed, and its size, up to what is needed."""
    shift = at - posting[_PLACE]
    start = end = posting[_PLACE] + 1
    lowest = max(posting[_PART_START], -shift, start - _MOST_NEEDED)
    highest = min(posting[_PART_END], len(text) - shift, end + _MOST_NEEDED)
    size = 0
    while start > lowest and codes[u64(start - 1)] == text[u64(start - 1 + shift)]:
        start -= 1
        size += size_of(codes[start])
    while end < highest and codes[u64(end)] == text[u64(end + shift)]:
        size += size_of(codes[end])
        end += 1
    return start, end, size


@inline
def _tally(state: I32, text_number: int, start: int, end: int, size: int) -> int:
    """Add a run to a probe's tally, and return the new total."""
    if state[_SEEN_IN] != text_number:
        state[_SIZE] = size
    elif start < state[_RUN_END] and state[_RUN_START] < end:
        state[_SIZE] = max(state[_SIZE], size)  # the same words again
    else:
        state[_SIZE] += size
    state[_SEEN_IN] = text_number
    state[_RUN_START] = start
    state[_RUN_END] = end
    return i64(state[_SIZE])


@inline
def candidates_in(
    codes: U16, table: SeedTable, text: U16, text_number: int, room: Tallies, out: I64
) -> int:
    """Write `probe << 32 | place` for each seed of a candidate, and count them.

    The count may pass the length of `out`. `text_number` must differ from call to call, so that no
    tally needs clearing.
    """
    count = 0
    hits = _filter_hits(table, text, room)
    for hit in range(hits):
        for seed in range(room.spans[hit, 0], min(room.spans[hit, 1], room.spans[hit, 0] + 4)):
            prefetch(codes, table.postings[seed, _PLACE])
    for hit in range(hits):
        check = _bucket(room.grams[hit], 1)[1]
        for seed in range(room.spans[hit, 0], room.spans[hit, 1]):
            posting = table.postings[seed]
            if posting[_CHECK] != check:
                continue
            probe = i64(posting[_PROBE])
            start, end, size = _run_through(codes, posting, text, room.places[hit])
            if _tally(room.states[probe], text_number, start, end, size) >= table.needed[probe]:
                out[min(count, len(out) - 1)] = probe << 32 | room.places[hit]
                count += 1
    return count

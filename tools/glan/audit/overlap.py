"""The overlap layer: an item inside any question or answer.

Each item's distinctive text is cut into up to 64 stretches, whose grams are its seeds; in a large
benchmark, only the rarest of each. Text is scored against an item only where seeds of enough
stretches fall close together.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from glan.audit.matches import Matches, Tally
from glan.audit.probes import GRAM_BITS, MIN_STEM_ALONE, MIN_STEM_PART, STEM, Probes, bits_of, roll
from glan.audit.verdict import LEAK, NEEDS_PASSAGE, best_window, overlap_can_judge, window_of
from glan.corpus.batch import FIELDS, Batch
from glan.kernel import (
    GOLDEN,
    Array,
    i64,
    inline,
    kernel,
    number_keys,
    offsets_of,
    popcount,
    power_of_two,
    slot_of,
    u64,
)
from glan.text.normalise import fold_all, fold_table, folded
from glan.text.utf8 import Texts, longest

_SEED_SHARE = 0.35
"""Far below the share that a verdict needs, so that edits cannot hide a leak from the seeds."""
_SEED_SPREAD = 0.17
"""Characters that the hits must span, per byte of the item, so one phrase is not enough."""
_STRIDE = 6
_FEWEST = 4
_COUNT_BITS = 23
_SEEN = 64
_FORGIVEN = 2
_FEW_GRAMS = 100_000
"""Up to here, about 700 items, every gram can be a seed at little cost."""
_LONG_PROBE = 1000
_SHORTEST_SEED = 4
_WINDOW, _TO_FIND, _STEM_BITS, _STEM_TO_FIND, _SPREAD = range(5)
_FIRST, _LAST, _FOUND, _IS_ENOUGH = range(4)


class _Seeds(NamedTuple):
    filter: Array
    """Two bits in one word for each seed, small enough to stay in the cache."""
    keys: Array
    numbers: Array
    starts: Array
    postings: Array
    """`probe << 6 | stretch`."""
    rules: Array
    """Per probe: window, stretches to find, the stem's as bits, those to find, and spread."""


@inline
def _count_slot(gram: int) -> int:
    return (gram * GOLDEN) >> u64(64 - _COUNT_BITS)  # type: ignore[no-any-return]


@kernel
def _commonness(probes: Probes, sample: Array) -> Array:
    """A gram's count in the sample, and below that in the items, by its hash.

    The first few in the sample do not count, or an edited leak there would steer its own item's
    seeds onto the edits.
    """
    counts, gram = np.zeros(1 << _COUNT_BITS, np.uint16), u64(0)
    for code in sample:
        gram = roll(gram, code)
        counts[_count_slot(gram)] += counts[_count_slot(gram)] < 1000
    for slot in range(len(counts)):
        counts[slot] = max(counts[slot] - _FORGIVEN, 0) * _SEEN
    for code in probes.codes:
        gram = roll(gram, code)
        counts[_count_slot(gram)] += counts[_count_slot(gram)] % _SEEN < _SEEN - 1
    return counts


@inline
def _is_usable(probes: Probes, end: int) -> bool:
    """Whether the gram that ends here is whole and at least half distinctive."""
    bits = distinctive = 0
    for i in range(end + 1 - probes.spans[end], end + 1):
        bits += bits_of(probes.codes[i])
        distinctive += bits_of(probes.codes[i]) * (probes.roles[i] >= STEM)
    return bits >= GRAM_BITS and 2 * distinctive >= bits


@kernel
def _pick(probes: Probes, ends: Array, counts: Array, thrifty: bool) -> tuple[Array, Array, int]:
    """Of the grams that end here: the seeds' ends, the stretch of each, and how many stretches.

    To be thrifty, take the rarest gram of each stretch, less the commoner half if the sample has
    them. Only half, since grams are also common when the item has leaked many times.
    """
    stretches = min(max(len(ends) // _STRIDE, min(len(ends), _FEWEST)), 32)
    owners = np.arange(len(ends)) * stretches // max(len(ends), 1)
    if not thrifty or not stretches:
        return ends.copy(), owners, stretches
    rarest, found = np.empty(stretches, np.int64), np.full(stretches, 1 << 16)
    for i, end in enumerate(ends):
        count = counts[_count_slot(probes.grams[end])]
        if count < found[owners[i]]:
            rarest[owners[i]], found[owners[i]] = end, count
    middle = np.sort(found)[max((stretches - 1) // 2, min(stretches, _FEWEST) - 1)]
    kept = rarest[found <= max(middle, _SEEN - 1)]
    return kept, np.arange(len(kept)), len(kept)


@inline
def _reach(probes: Probes, ends: Array) -> int:
    """The least that these seeds span in a whole copy, in whatever order its options come."""
    reach = 0
    for i in range(1, len(ends)):
        one_part = max(probes.roles[ends[i - 1]], STEM) == max(probes.roles[ends[i]], STEM)
        reach += ends[i] - ends[i - 1] if one_part else _SHORTEST_SEED
    return reach


@kernel
def _choose_seeds(probes: Probes, counts: Array, thrifty: bool) -> tuple[Array, Array, Array]:
    total, chosen = len(probes.offsets) - 1, 0
    ends, postings = np.empty(len(probes.grams), np.int64), np.empty(len(probes.grams), np.int32)
    rules, usable = np.zeros((total, 5), np.int64), np.empty(longest(probes.offsets) + 1, np.int64)
    for probe in range(total):
        count, in_stem, first = 0, 0, chosen
        for i in range(probes.offsets[probe], probes.offsets[probe + 1]):
            if _is_usable(probes, i):
                usable[count] = i
                count, in_stem = count + 1, in_stem + (probes.roles[i] <= STEM)
        sparing = thrifty or count > _LONG_PROBE
        stem = _pick(probes, usable[:in_stem], counts, sparing)
        options = _pick(probes, usable[in_stem:count], counts, sparing)
        for (seeds, stretches, _), before in ((stem, 0), (options, stem[2])):
            for i, end in enumerate(seeds):
                ends[chosen], postings[chosen] = end, probe << 6 | before + stretches[i]
                chosen += 1
        least = MIN_STEM_PART if probes.passage[probe] >= 0 else MIN_STEM_ALONE
        by_stem = probes.stem_size[probe] >= least and stem[2] > 0
        if by_stem:
            size, extent, reach = probes.stem_size[probe], in_stem, _reach(probes, stem[0])
        else:
            size = probes.stem_size[probe] + probes.option_size[probe]
            extent = usable[count - 1] - usable[0] if count else 0
            reach = _reach(probes, ends[first:chosen])
        rules[probe, _WINDOW] = window_of(probes, probe)
        rules[probe, _TO_FIND] = _seeds_to_find(stem[2] + options[2])
        rules[probe, _STEM_BITS] = by_stem * ((1 << stem[2]) - 1)
        rules[probe, _STEM_TO_FIND] = _seeds_to_find(stem[2])
        rules[probe, _SPREAD] = min(int(_SEED_SPREAD * size), extent // 3, reach)
    return probes.grams[ends[:chosen]], postings[:chosen], rules


@inline
def _seeds_to_find(seeds: int) -> int:
    return max(int(np.ceil(_SEED_SHARE * seeds)), 1 + (seeds >= 4))


@inline
def _filter_bits(gram: int, words: int) -> tuple[int, int]:
    spread = gram * GOLDEN
    bits = u64(1) << (spread >> u64(58)) | u64(1) << (spread >> u64(52) & u64(63))
    return (spread >> u64(32)) & u64(words - 1), bits


@kernel
def _fill_filter(grams: Array) -> Array:
    words = np.zeros(power_of_two(len(grams) // 6 + 512), np.uint64)
    for gram in grams:
        word, bits = _filter_bits(gram, len(words))
        words[word] |= bits
    return words


@inline
def _is_enough(runs: Array, rules: Array, probe: int) -> bool:
    found = runs[probe, _FOUND]
    return i64(runs[probe, _LAST] - runs[probe, _FIRST]) >= i64(rules[probe, _SPREAD]) and (
        popcount(u64(found)) >= i64(rules[probe, _TO_FIND])
        or popcount(u64(found & rules[probe, _STEM_BITS])) >= i64(rules[probe, _STEM_TO_FIND])
    )


@kernel
def _search(texts: Texts, probes: Probes, seeds: _Seeds, table: Array) -> tuple[Array, Array]:
    """Rows of (probe, text, verdict), and their scores."""
    size, found = longest(texts.offsets) + 1, []
    codes, hits, hit_grams = (
        np.empty(size, np.uint32),
        np.empty(size, np.int64),
        np.empty(size, np.uint64),
    )
    # Per probe, its run of nearby hits: first and last place, seeds as bits, and if it is enough.
    runs, base = np.full((len(seeds.rules), 4), -(1 << 40)), 0
    runs[:, _IS_ENOUGH] = 0
    for row in range(len(texts.offsets) - 1):
        length, gram, count = folded(texts, row, table, codes), u64(0), u64(0)
        for i in range(length):
            gram = roll(gram, codes[i])
            word, bits = _filter_bits(gram, len(seeds.filter))
            hits[count], hit_grams[count] = i, gram
            count += u64(seeds.filter[word] & bits == bits)
        spans, open_runs = [(0, 0, 0)][:0], [0][:0]
        for hit in range(count):
            number, place = seeds.numbers[slot_of(seeds.keys, hit_grams[hit])], base + hits[hit]
            for at in range(seeds.starts[max(number, 0)], seeds.starts[number + 1]):
                probe = i64(seeds.postings[at] >> 6)
                if runs[probe, _LAST] < max(place - seeds.rules[probe, _WINDOW], base):
                    if runs[probe, _IS_ENOUGH]:
                        spans.append((probe, runs[probe, _FIRST], runs[probe, _LAST]))
                    runs[probe, _FIRST], runs[probe, _FOUND], runs[probe, _IS_ENOUGH] = place, 0, 0
                runs[probe, _LAST] = place
                runs[probe, _FOUND] |= 1 << (seeds.postings[at] & 63)
                if not runs[probe, _IS_ENOUGH] and _is_enough(runs, seeds.rules, probe):
                    runs[probe, _IS_ENOUGH] = 1
                    open_runs.append(probe)
        for probe in open_runs:
            if runs[probe, _IS_ENOUGH]:
                spans.append((probe, runs[probe, _FIRST], runs[probe, _LAST]))
                runs[probe, _IS_ENOUGH] = 0
        for probe, first, last in spans:
            window = seeds.rules[probe, _WINDOW]
            around = codes[max(first - base - window, 0) : min(last - base + window, length)]
            score, verdict, _ = best_window(probes, probe, around)
            found.append((probe, row, verdict, score))
        base += length
    columns, scores = np.empty((3, len(found)), np.int64), np.empty(len(found))
    for i, match in enumerate(found):
        columns[0, i], columns[1, i], columns[2, i], scores[i] = match
    return columns, scores


def _scan(probes: Probes, seeds: _Seeds, items: int, batch: Batch) -> tuple[Matches, Matches]:
    """Matches of items, and of passages with the passage's probe in place of an item."""
    parts, verdicts = [], []
    for index, field in enumerate(FIELDS):
        turns = batch.turns(field)
        (probe, text, verdict), scores = _search(turns.texts, probes, seeds, fold_table())
        parts.append(
            Matches(probe, turns.rows[text], np.full(len(probe), index), scores, verdict == LEAK)
        )
        verdicts.append(verdict)
    found = Matches.join(parts)
    passages = found.where((found.items >= items) & found.flagged)
    if len(passages.items):  # a short stem is evidence in a row that also holds its passage
        beside = np.isin(
            probes.passage[found.items] * batch.rows + found.rows,
            passages.items * batch.rows + passages.rows,
        )
        found.flagged[beside & (np.concatenate(verdicts) == NEEDS_PASSAGE)] = True
    return found.where(found.items < items), passages


class OverlapLayer:
    def __init__(self, items: int, probes: Probes, head: Batch) -> None:
        sample = np.concatenate(
            [fold_all(head.composed(field), fold_table())[0] for field in FIELDS]
        )
        thrifty = len(probes.grams) > _FEW_GRAMS
        grams, postings, rules = _choose_seeds(probes, _commonness(probes, sample), thrifty)
        keys, numbers, numbered = number_keys(grams)
        starts = offsets_of(np.bincount(numbered, minlength=1)).astype(np.int32)
        seeds = _Seeds(
            _fill_filter(grams),
            keys,
            numbers,
            starts,
            postings[np.argsort(numbered, stable=True)],
            rules,
        )
        has_seeds = np.bincount(postings >> 6, minlength=len(rules)) > 0
        self.can_judge = (overlap_can_judge(probes) & has_seeds)[:items]
        self.scanner = partial(_scan, probes, seeds, items)
        self.tally, self._passages, self._passage_of = (
            Tally(items),
            Tally(len(rules)),
            probes.passage[:items],
        )

    def merge(self, partial: tuple[Matches, Matches], first_row: int) -> None:
        found, passages = partial
        self.tally.add(found, first_row)
        self._passages.add(passages._replace(flagged=~passages.flagged), first_row)

    def detect(self, batch: Batch) -> Matches:
        return self.scanner(batch)[0]

    def passage_matches(self) -> Matches:
        """For each item whose passage was found, the row that holds most of it. None is flagged."""
        best = self._passages.best.where(self._passage_of)._replace(items=self.tally.best.items)
        return best.where((self._passage_of >= 0) & (best.scores > 0))

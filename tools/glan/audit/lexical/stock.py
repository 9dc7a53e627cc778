"""Stock wording: what so many items say that it is no evidence for any one of them.

A large benchmark shows its own by repeating it. A small one cannot, so stock.yaml lists the phrases
that exams share. Only an item's own benchmark counts, so adding another one changes nothing.
"""

import re
from functools import cache

import numpy as np

from glan.audit.lexical.grams import gram_start
from glan.audit.lexical.listing import Listing
from glan.files import bundled_yaml
from glan.kernels.arrays import I32, I64, U8, U16, U64, Bools, marks_of, offsets_of, spans_of
from glan.kernels.compiling import kernel
from glan.kernels.words import GOLDEN, i64, u64
from glan.text.folding import as_string, fold_all
from glan.text.normalise import readable
from glan.text.texts import Texts

_SHOWS_ITS_OWN_STOCK = 5000
"""Items. An exam with more repeats every phrase of stock.yaml often enough to find it."""
_PLACE_BITS = 30


@cache
def _patterns(kind: str) -> list[re.Pattern[str]]:
    return list(map(re.compile, bundled_yaml("glan.audit.lexical", "stock.yaml")[kind]))


def _in_phrases(kind: str, codes: U16, offsets: I64, parts: I64) -> I64:
    """The positions in these parts that lie in one of stock.yaml's phrases."""
    sizes = np.diff(offsets)[parts] + 1
    places = spans_of(offsets[parts], sizes)
    lines = np.append(codes, np.uint16(0))[places]
    lines[offsets_of(sizes)[1:] - 1] = ord("\n")
    text = as_string(lines)
    spans = [found.span() for phrase in _patterns(kind) for found in phrase.finditer(text)]
    starts, ends = np.array(spans, np.int64).reshape(-1, 2).T
    return places[spans_of(starts, ends - starts)]


def listed_stock(listing: Listing, codes: U16, offsets: I64) -> Bools:
    """Which letters lie in one of stock.yaml's phrases."""
    is_small = listing.of_item.max() < _SHOWS_ITS_OWN_STOCK
    is_searched = listing.is_problem & (is_small | (listing.options == 0))
    stems = np.flatnonzero(listing.is_stem & is_searched[listing.probe_of_part])
    follow_ups = listing.parts[:-1][listing.is_follow_up]
    is_listed = marks_of(_in_phrases("phrases", codes, offsets, stems), len(codes))
    is_listed[_in_phrases("follow_ups", codes, offsets, follow_ups)] = True
    return is_listed


def _letters_in(texts: list[str]) -> I64:
    distinct = list(dict.fromkeys(texts))
    letters = dict(zip(distinct, np.diff(fold_all(readable(Texts.of(distinct)))[1]), strict=True))
    return np.array([letters[text] for text in texts], np.int64)


def wrapped_letters(listing: Listing, stem_starts: I64, stem_ends: I64) -> I64:
    """The positions that lie in an instruction around a problem."""
    wrapped, wrappings = list(listing.wrappings), listing.wrappings.values()
    starts, ends = stem_starts[wrapped], stem_ends[wrapped]
    openings = np.minimum(_letters_in([each.opening for each in wrappings]), ends - starts)
    closings = np.minimum(_letters_in([each.closing for each in wrappings]), ends - starts)
    return np.append(spans_of(starts, openings), spans_of(ends - closings, closings))


@kernel
def _sort_keys(grams: U64) -> U64:
    """For each gram, a hash of it above its place."""
    keys = np.empty(len(grams), np.uint64)
    count = 0
    for place, gram in enumerate(grams):
        keys[count] = (gram * GOLDEN) >> u64(_PLACE_BITS) << u64(_PLACE_BITS) | u64(place)
        count += gram != 0
    return keys[:count]


@kernel
def _count_groups(keys: U64, groups: I32) -> U8:
    counts = np.zeros(len(groups), np.uint8)
    last_seen = np.full(groups.max() + 1, -1, np.int64)
    place_mask = u64((1 << _PLACE_BITS) - 1)
    end = 0
    while end < len(keys):
        start = end
        while end < len(keys) and keys[end] | place_mask == keys[start] | place_mask:
            end += 1
        if end - start > 1:
            sharers = 0
            for key in keys[start:end]:
                group = groups[key & place_mask]
                sharers += last_seen[group] != start
                last_seen[group] = start
            for key in keys[start:end]:
                counts[key & place_mask] = min(sharers - 1, 255)
    return counts


def count_others(grams: U64, groups: I32) -> U8:
    """For the gram at each place, how many other groups have it, up to 255.

    `groups` gives each place's group. Items that are repeats of each other form one.
    """
    keys = _sort_keys(grams)
    keys.sort()
    return _count_groups(keys, groups) if len(keys) else np.zeros(len(grams), np.uint8)


@kernel
def shared_stock(codes: U16, others: U8, shared_by: int) -> Bools:
    """The positions that lie in a gram that so many groups have."""
    stock = np.zeros(len(codes), np.bool_)
    for end in range(len(codes)):
        if others[end] >= shared_by - 1:
            follows = end > 0 and others[end - 1] >= shared_by - 1
            stock[end if follows else i64(gram_start(codes, end)) : end + 1] = True
    return stock

"""Stock wording: what so many items say that it is no evidence for any one of them.

A large benchmark shows its own by repeating it. A small one cannot, so stock.yaml lists the phrases
that exams share. Only an item's own benchmark counts, so adding another one changes nothing.
"""

import re
from functools import cache

import numpy as np

from glan.audit.lexical.grams import gram_start
from glan.files import bundled_yaml
from glan.kernels.arrays import I32, I64, U8, U16, U64, Bools, offsets_of, spans_of
from glan.kernels.compiling import kernel
from glan.kernels.words import GOLDEN, i64, u64

SHARED_BY = 8
"""Wording that this many different items share is stock. Fewer are often one topic's items."""
_PLACE_BITS = 30


@cache
def _patterns(kind: str) -> list[re.Pattern[str]]:
    return list(map(re.compile, bundled_yaml("glan.audit.lexical", "stock.yaml")[kind]))


def listed_stock(kind: str, codes: U16, offsets: I64, parts: I64) -> I64:
    """The positions in these parts that lie in one of stock.yaml's phrases."""
    sizes = np.diff(offsets)[parts] + 1
    places = spans_of(offsets[parts], sizes)
    lines = np.append(codes, np.uint16(0))[places].astype("<u4")
    lines[offsets_of(sizes)[1:] - 1] = ord("\n")
    text = lines.tobytes().decode("utf-32-le", "surrogatepass")
    spans = [found.span() for phrase in _patterns(kind) for found in phrase.finditer(text)]
    starts, ends = np.array(spans, np.int64).reshape(-1, 2).T
    return places[spans_of(starts, ends - starts)]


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
def shared_stock(codes: U16, others: U8) -> Bools:
    """The positions that lie in a gram that `SHARED_BY` groups have."""
    stock = np.zeros(len(codes), np.bool_)
    for end in range(len(codes)):
        if others[end] >= SHARED_BY - 1:
            follows = end > 0 and others[end - 1] >= SHARED_BY - 1
            stock[end if follows else i64(gram_start(codes, end)) : end + 1] = True
    return stock

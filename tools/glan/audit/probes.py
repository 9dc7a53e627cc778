"""Items as folded text, with each character marked for what it can prove.

Sizes here are in bytes of information: a Hangul syllable, an ideograph or a digit has two, and a
Latin letter one. A gram is four syllables or thirteen letters: unrelated English shares most runs
of eight.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from glan.audit.items import Item
from glan.audit.stock import FoldedParts
from glan.kernel import (
    Array,
    inline,
    kernel,
    mix,
    offsets_of,
    owners_of,
    power_of_two,
    slot_of,
    u64,
)
from glan.text.normalise import composed, fold_all, fold_table
from glan.text.utf8 import Texts

IGNORED, STOCK, STEM, FIRST_OPTION = 0, 1, 2, 3
ROLES = 32
GRAM_BITS = 64
SHARED_BY = 5
"""Wording that this many different items of a benchmark share is stock."""

# Bytes of distinctive text that a verdict needs.
MIN_ITEM = 24
MIN_STEM_ALONE = 60
MIN_STEM_PART = 16


class Probes(NamedTuple):
    """What the audit looks for: every item, then every distinct passage."""

    offsets: Array
    # Per character:
    codes: Array
    widths: Array
    roles: Array
    grams: Array
    """The gram that ends here, or 0. A stem or option shorter than a gram has one short gram."""
    spans: Array
    """The characters that it covers."""
    # Per probe:
    stem_size: Array
    option_size: Array
    usable_options: Array
    owns_stem: Array
    """No different item of the benchmark has the same stem."""
    passage: Array
    """The probe of its passage, or -1."""


@inline
def bits_of(code: Any) -> int:
    return 5 if code < 128 else 16


@inline
def roll(gram: Any, code: Any) -> Any:
    return (gram << u64(bits_of(code))) | u64(code & 31 if code < 128 else code)


@kernel
def _grams(codes: Array, parts: Array) -> tuple[Array, Array, Array]:
    """Each character's gram and span, and each part's hash. No gram crosses between parts."""
    grams, spans = np.zeros(len(codes), np.uint64), np.zeros(len(codes), np.uint8)
    hashes = np.zeros(len(parts) - 1, np.uint64)
    for part in range(len(hashes)):
        gram, first, size, end = u64(0), parts[part], 0, parts[part + 1]
        for i in range(parts[part], end):
            gram, size = roll(gram, codes[i]), size + bits_of(codes[i])
            # A part's first gram takes in the few letters before it, which no gram would hold.
            while i > parts[part] and grams[i - 1] and size - bits_of(codes[first]) >= GRAM_BITS:
                first, size = first + 1, size - bits_of(codes[first])
            if size >= GRAM_BITS or i == end - 1:
                grams[i], spans[i] = gram, i + 1 - first
            hashes[part] = mix(hashes[part] + u64(codes[i]))
    return grams, spans, hashes


@kernel
def _count_sharers(keys: Array, identities: Array) -> Array:
    """For each key, how many different identities have it, up to SHARED_BY. Zero is no key."""
    table = np.zeros(power_of_two(len(keys) * 4 // 3 + 2), np.uint64)
    counts, slots = np.zeros(len(table), np.uint8), np.empty(len(keys), np.int32)
    latest, before = np.full(len(table), -1, np.int32), np.empty(len(keys), np.int32)
    for i, key in enumerate(keys):
        slot = slots[i] = slot_of(table, key)
        if key != 0 and counts[slot] < SHARED_BY:
            other = latest[slot]
            while other >= 0 and identities[other] != identities[i]:
                other = before[other]
            if other < 0:
                table[slot], before[i], latest[slot] = key, latest[slot], i
                counts[slot] += 1
    return counts[slots]


@kernel
def _mark_stock(roles: Array, ends: Array, spans: Array) -> None:
    for end in ends:
        roles[end - 1 - spans[end - 2] : end + 1] = STOCK


@kernel
def _ignore_passage_text(
    roles: Array, grams: Array, spans: Array, offsets: Array, passage: Array
) -> None:
    """A passage is often public, so what an item repeats from it proves nothing."""
    table, held = np.zeros(1, np.uint64), -1
    for probe in np.flatnonzero(passage >= 0):
        if held != passage[probe]:
            held = passage[probe]
            table = np.zeros(power_of_two(2 * (offsets[held + 1] - offsets[held]) + 1), np.uint64)
            for gram in grams[offsets[held] : offsets[held + 1]]:
                table[slot_of(table, gram)] = gram
        for i in range(offsets[probe], offsets[probe + 1]):
            if grams[i] != 0 and table[slot_of(table, grams[i])] != 0:
                roles[i + 1 - spans[i] : i + 1] = IGNORED


@inline
def size_roles(roles: Array, widths: Array, start: int, end: int, sizes: Array) -> None:
    """Fill `sizes` with the bytes of each role among these characters."""
    for role in range(ROLES):
        sizes[role] = 0
    for i in range(start, end):
        sizes[roles[i]] += widths[i]


@kernel
def _sizes(offsets: Array, roles: Array, widths: Array) -> tuple[Array, Array, Array]:
    found, sizes = np.zeros((3, len(offsets) - 1), np.int64), np.empty(ROLES, np.int64)
    for probe in range(len(offsets) - 1):
        size_roles(roles, widths, offsets[probe], offsets[probe + 1], sizes)
        found[0, probe] = sizes[STEM]
        for size in sizes[FIRST_OPTION:]:
            found[1, probe] += size
            found[2, probe] += size >= 4
    return found[0], found[1], found[2]


def _sum_by(values: Array, offsets: Array) -> Array:
    return np.diff(np.concatenate([np.zeros(1, values.dtype), np.cumsum(values)])[offsets])


@kernel
def _six_grams(
    roles: Array, grams: Array, offsets: Array, salts: Array
) -> tuple[Array, Array, Array]:
    """Every pair of stem grams two characters apart: its key, its end and its item."""
    keys, ends, owners = (
        np.empty(len(roles), np.uint64),
        np.empty(len(roles), np.int64),
        np.empty(len(roles), np.int64),
    )
    count = 0
    for probe in np.flatnonzero(salts):
        for i in range(offsets[probe] + 2, offsets[probe + 1]):
            if roles[i] == STEM and grams[i - 2] != 0:
                keys[count] = mix(grams[i]) + grams[i - 2] + salts[probe]
                ends[count], owners[count] = i, probe
                count += 1
    return keys[:count], ends[:count], owners[:count]


def make_probes(items: Sequence[Item], benchmark_of: Array) -> Probes:
    distinct = dict.fromkeys(item.passage for item in items if item.passage)
    passages = {text: probe for probe, text in enumerate(distinct, len(items))}
    passage = np.array([passages.get(item.passage, -1) for item in items] + [-1] * len(passages))
    texts = [text for item in items for text in (item.stem, *item.options)] + list(passages)
    first_parts = offsets_of(
        np.array([1 + len(item.options) for item in items] + [1] * len(passages))
    )
    probe_of = owners_of(first_parts)
    part_roles = np.minimum(STEM + np.arange(len(texts)) - first_parts[probe_of], ROLES - 1).astype(
        np.uint8
    )
    codes, parts = fold_all(composed(Texts.of(texts)), fold_table())
    grams, spans, hashes = _grams(codes, parts)
    offsets, lengths, is_option = parts[first_parts], np.diff(parts), part_roles > STEM

    # Copies of one item count once, and each benchmark has its own stock.
    salts = np.pad(benchmark_of + 1, (0, len(passages))).astype(np.uint64)
    stems, option_sets = hashes[first_parts[:-1]], _sum_by(hashes * is_option, first_parts)
    identities = stems * 3 + option_sets * 5 + (passage + 1).astype(np.uint64)
    owns_stem = _count_sharers((stems + salts) * (salts > 0), identities) <= 1
    stock_options = (
        _count_sharers((option_sets + salts) * (option_sets > 0), identities) >= SHARED_BY
    )

    phrases = FoldedParts(codes, parts)
    useless = is_option & (stock_options[probe_of] | (lengths < 2) | phrases.labels())
    roles = np.repeat(np.where(useless, IGNORED, part_roles).astype(np.uint8), lengths)
    keys, ends, owners = _six_grams(roles, grams, offsets, salts)
    _mark_stock(roles, ends[_count_sharers(keys, identities[owners]) >= SHARED_BY], spans)
    roles[phrases.stock(first_parts[: len(items)])] = STOCK
    _ignore_passage_text(roles, grams, spans, offsets, passage)
    widths = (1 + (codes >= 128)).astype(np.uint8)
    return Probes(
        offsets,
        codes,
        widths,
        roles,
        grams,
        spans,
        *_sizes(offsets, roles, widths),
        owns_stem,
        passage,
    )

"""A benchmark's probes as folded text in flat arrays, with what a kernel needs to look for them.

listing.py says what a probe and its parts are.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glan.audit.benchmarks.items import Item
from glan.audit.lexical.grams import part_grams
from glan.audit.lexical.listing import Listing
from glan.audit.lexical.parts import count_in, describe_parts, measure_parts
from glan.audit.lexical.repeats import groups_of_repeats, has_fixed_options, shares_stem
from glan.audit.lexical.stock import count_others, listed_stock, shared_stock, wrapped_letters
from glan.audit.lexical.templates import Wording, likeness_of
from glan.audit.lexical.thresholds import LIMITS
from glan.errors import require
from glan.kernels.arrays import I8, I64, U8, U16, U64, Bools, offsets_of, spans_of
from glan.text.signs import with_signs
from glan.text.texts import Texts

MAX_LETTERS = 1 << 30


class Probes(NamedTuple):
    # For each letter:
    codes: U16
    stock: Bools
    starts_word: Bools
    # For each part, and one past the last:
    offsets: I64
    # For each probe, and for `parts` one past the last:
    parts: I64
    """Its first part."""
    stems: I64
    """How many of its parts are stems."""
    options: I64
    answer: I64
    """The part that is its right answer, or -1."""
    passage: I64
    """The part that is its passage, or -1."""
    shares_stem: Bools
    """Whether a different item of the benchmark has the same stem."""
    is_follow_up: Bools
    is_listed: Bools
    """Whether its stem has nothing but phrases of stock.yaml."""
    is_templated: Bools
    must_be_exact: Bools
    """templates.py explains both."""
    has_marks_for_options: Bools
    """Whether they only point to other text, as `ㄱ, ㄴ` does."""
    has_telling_options: Bools
    """False without options, for marks, and for options that most items have."""
    form: I8
    owner: I64
    """The probe of the item that it is a form of. An item and a passage are their own."""
    # For each part:
    sizes: I64
    own_sizes: I64
    """Without stock wording."""
    words: I64
    signs: I64
    """The size of the operators and brackets that a copy must have too."""


class Indexed(NamedTuple):
    """One benchmark's probes."""

    probes: Probes
    of_item: I64
    """Each item's probe. Other forms and passages come after all of those."""
    written: Texts
    """Each part as it was written."""
    grams: U64
    others: U8
    """For each letter's gram, how many other items have it."""


def make_probes(items: Sequence[Item]) -> Indexed:
    listing = Listing(items)
    signed = with_signs(listing.written)
    codes, offsets = signed.codes, signed.offsets
    require(len(codes) < MAX_LETTERS, f"A benchmark may have {MAX_LETTERS:,} letters at most.")
    parts = describe_parts(signed)
    groups = groups_of_repeats(listing, parts.hashes)
    grams = part_grams(codes, offsets)
    others = count_others(grams, np.repeat(groups[listing.probe_of_part], np.diff(offsets)))

    first_options = listing.parts[:-1] + listing.stems
    starts, stem_ends = offsets[listing.parts[:-1]], offsets[first_options]
    is_listed = listed_stock(listing, codes, offsets)
    is_layout = is_listed.copy()
    labels = np.flatnonzero((parts.is_number | parts.is_marks) & ~listing.is_stem)
    is_layout[spans_of(offsets[labels], np.diff(offsets)[labels])] = True
    is_layout[wrapped_letters(listing, starts, stem_ends)] = True
    stock = is_layout | shared_stock(codes, others, LIMITS.stock_shared_by)
    sizes, own_sizes, words = measure_parts(codes, stock, parts.starts_word, offsets)

    ends = offsets[first_options + listing.options]
    # Short options have no gram, by which it would show that every item has them.
    is_fixed = has_fixed_options(listing, parts.hashes, groups)
    is_layout[spans_of(stem_ends[is_fixed], (ends - stem_ends)[is_fixed])] = True
    wording = Wording(codes, grams, others, is_layout, starts, ends, groups)
    likeness = likeness_of(listing, wording, parts.hashes, own_sizes)
    has_words = listing.sums(~listing.is_stem & ~parts.is_marks) > 0
    passages = listing.passage_probe
    probes = Probes(
        codes=codes,
        stock=stock,
        starts_word=parts.starts_word,
        offsets=offsets,
        parts=listing.parts,
        stems=listing.stems,
        options=listing.options,
        answer=listing.answer,
        passage=np.where(passages >= 0, listing.parts[passages], -1),
        shares_stem=shares_stem(listing, parts.hashes, groups),
        is_follow_up=listing.is_follow_up,
        is_listed=count_in(is_listed, starts, stem_ends) == stem_ends - starts,
        is_templated=likeness.is_templated,
        must_be_exact=likeness.must_be_exact,
        has_marks_for_options=(listing.options > 0) & ~has_words,
        has_telling_options=(listing.options > 0) & has_words & ~is_fixed,
        form=listing.form,
        owner=listing.owner,
        sizes=sizes,
        own_sizes=own_sizes,
        words=words,
        signs=np.where(
            likeness.is_templated[listing.probe_of_part], parts.signs, parts.formula_signs
        ),
    )
    return Indexed(probes, listing.of_item, listing.written, grams, others)


def join_probes(every: Sequence[Probes]) -> Probes:
    """Several benchmarks' probes, numbered through them in turn."""
    letters = offsets_of([len(probes.codes) for probes in every])
    parts = offsets_of([len(probes.sizes) for probes in every])
    firsts = offsets_of([len(probes.stems) for probes in every])
    shifted = [
        probes._replace(
            offsets=probes.offsets[:-1] + letter,
            parts=probes.parts[:-1] + part,
            answer=np.where(probes.answer >= 0, probes.answer + part, -1),
            passage=np.where(probes.passage >= 0, probes.passage + part, -1),
            owner=probes.owner + first,
        )
        for probes, letter, part, first in zip(every, letters, parts, firsts, strict=False)
    ]
    joined = Probes(*map(np.concatenate, zip(*shifted, strict=True)))
    return joined._replace(
        offsets=np.append(joined.offsets, letters[-1]), parts=np.append(joined.parts, parts[-1])
    )

"""How much there is of each probe, and how much of that is its own."""

from typing import NamedTuple

import numpy as np

from glan.audit.lexical.probes import Probes
from glan.audit.lexical.thresholds import LIMITS
from glan.kernels.arrays import I8, I64, Bools, chosen_from, offsets_of


class Extent(NamedTuple):
    """Whole sizes, under the names that `Held` gives to what a row holds of them."""

    stem: I64
    own_stem: I64
    stem_words: I64
    options: I64
    own_options: I64
    option_words: I64
    answer: I64
    own_answer: I64
    passage: I64
    signs: I64
    """The size of the stem's operators and brackets."""
    form: I8
    has_options: Bools
    has_own_stem: Bools
    """False for a stem that other items have too, a stock follow-up, and a stock phrase."""
    needs_passage: Bools
    """Whether only its passage tells it from other items."""
    is_templated: Bools
    must_be_exact: Bools
    has_marks_for_options: Bools
    has_telling_options: Bools
    """These are as in `Probes`."""

    def of(self, probes: I64) -> "Extent":
        return chosen_from(self, probes)

    @property
    def size(self) -> I64:
        return self.stem + self.options

    @property
    def own(self) -> I64:
        return self.own_stem + self.own_options


def _sums_between(values: I64, starts: I64, ends: I64) -> I64:
    sums = offsets_of(values)
    return sums[ends] - sums[starts]


def extent_of(probes: Probes) -> Extent:
    first = probes.parts[:-1]
    middle = first + probes.stems
    last = middle + probes.options

    def in_stem(by_part: I64) -> I64:
        return _sums_between(by_part, first, middle)

    def in_options(by_part: I64) -> I64:
        return _sums_between(by_part, middle, last)

    def in_part(by_part: I64, part: I64) -> I64:
        return np.where(part >= 0, by_part[part], 0)

    stem, own_stem = in_stem(probes.sizes), in_stem(probes.own_sizes)
    options, own_options = in_options(probes.sizes), in_options(probes.own_sizes)
    passage = in_part(probes.sizes, probes.passage)
    has_options = probes.options > 0
    is_stock = np.where(
        probes.is_follow_up,
        own_stem < LIMITS.telling,
        (own_stem == 0) & (stem < LIMITS.stem_alone) & (has_options | probes.is_listed),
    )
    has_own_stem = ~probes.shares_stem & ~is_stock
    telling = own_stem * has_own_stem + own_options
    return Extent(
        stem=stem,
        own_stem=own_stem,
        stem_words=in_stem(probes.words),
        options=options,
        own_options=own_options,
        option_words=in_options(probes.words),
        answer=in_part(probes.sizes, probes.answer),
        own_answer=in_part(probes.own_sizes, probes.answer),
        passage=passage,
        signs=in_stem(probes.signs),
        form=probes.form,
        has_options=has_options,
        has_own_stem=has_own_stem,
        needs_passage=(passage > 0) & (telling < LIMITS.own_in_edited),
        is_templated=probes.is_templated,
        must_be_exact=probes.must_be_exact,
        has_marks_for_options=probes.has_marks_for_options,
        has_telling_options=probes.has_telling_options,
    )

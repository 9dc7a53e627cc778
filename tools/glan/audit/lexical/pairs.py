"""What the verdict knows of each pair of an item and a row."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from glan.audit.lexical.differences import Differences
from glan.audit.lexical.evidence import Held
from glan.audit.lexical.extent import Extent
from glan.audit.lexical.thresholds import LIMITS
from glan.kernels.arrays import F64, I64, Bools


class Replies(Protocol):
    """Questions about what a row gives as its answer. Each takes the pairs to ask about."""

    def state_answer(self, asked: Bools) -> Bools:
        """Whether it gives the item's answer as its answer, rather than only having that word."""
        ...

    def state_other_answer(self, asked: Bools) -> Bools:
        """Whether it gives one of its own options as the answer, and that is not the item's."""
        ...


def _is_light_edit(words: I64, held: I64, gaps: I64, spare: float = 0) -> Bools:
    """Few places differ, and each by about a word. The rest allows for chance in a short text."""
    lost = words - held
    has_few_places = gaps <= LIMITS.edits_per_word * words + LIMITS.edits_by_chance + spare
    by_chance = LIMITS.lost_by_chance * (np.sqrt(words) + 1)
    has_lost_few = lost <= LIMITS.lost_per_word * words + by_chance + spare
    has_short_gaps = lost <= LIMITS.lost_per_edit * gaps + LIMITS.lost_in_one_place
    return has_few_places & has_lost_few & has_short_gaps  # type: ignore[no-any-return]


class Pairs:
    """Every array has an element for each pair."""

    def __init__(
        self,
        held: Held,
        whole: Extent,
        wrapped_otherwise: Bools,
        compare: Callable[[Bools], Differences],
        replies: Replies,
    ) -> None:
        """`compare` gives the differences of the pairs that it is asked about, and 0 for others."""
        self.held = held
        self.whole = whole
        self.replies = replies
        self.wrapped_otherwise = wrapped_otherwise
        """Whether the row has a bare problem and its wrapping too, but not in one piece."""
        self.scores: F64 = held.size / np.maximum(whole.size, LIMITS.copy_set_apart)
        """The share of the stem and options that is held. A few syllables cannot reach 1."""
        is_unbroken = (held.stem_gaps == 0) | ~whole.must_be_exact
        self.has_stem: Bools = (held.stem == whole.stem) & is_unbroken
        """Every letter of it. Outside a template, the row may have more words between them."""
        is_unbroken = (held.option_gaps == 0) | ~whole.must_be_exact
        self.has_options: Bools = (held.options == whole.options) & is_unbroken
        self.has_every_stem = held.weakest_stem >= 100 * LIMITS.weakest_stem_share
        self.stem_is_near = self.has_every_stem & _is_light_edit(
            whole.stem_words, held.stem_words, held.stem_gaps, LIMITS.spare_in_stem
        )
        self.all_is_near = self.stem_is_near & _is_light_edit(
            whole.stem_words + whole.option_words,
            held.stem_words + held.option_words,
            held.stem_gaps + held.option_gaps,
        )
        has_most = held.passage >= LIMITS.passage_share * whole.passage
        self.has_passage = has_most & (whole.passage > 0)
        self.has_passage_if_needed = has_most | ~whole.needs_passage
        self.has_answer = (held.answer == whole.answer) & (whole.answer > 0)
        has_more = whole.has_own_stem | self.has_options | self.has_answer
        may_be_flagged = (self.has_stem & has_more) | (self.has_passage & self.stem_is_near)
        may_be_flagged |= self.all_is_near & (held.size >= LIMITS.edited_share * whole.size)
        is_nearly_whole = self.stem_is_near & (held.stem >= LIMITS.long_stem_share * whole.stem)
        may_be_flagged |= is_nearly_whole & (held.own_stem >= LIMITS.stem_alone)
        self.differences = compare(may_be_flagged)


class _RightReplies:
    def state_answer(self, asked: Bools) -> Bools:
        return asked

    def state_other_answer(self, asked: Bools) -> Bools:
        return np.zeros_like(asked)


def exact_copies(whole: Extent) -> Pairs:
    """Each probe with a row that is its exact copy."""
    zeros = np.zeros(len(whole.stem), np.int64)
    same = {name: getattr(whole, name) for name in Held._fields if name in Extent._fields}
    held = Held.nothing(len(zeros))._replace(**same)
    held = held._replace(weakest_stem=zeros + 100, options_follow=zeros + 1)
    set_apart = Differences.none(len(zeros))._replace(sides=zeros + 2)
    return Pairs(held, whole, zeros > 0, lambda _: set_apart, _RightReplies())

"""Whether the evidence for a pair of an item and a row proves a leak.

In comes how much of each part the row holds, and out comes one `Reason` for each pair. The rules
below are tried in order. None looks beyond the item, its own benchmark and the row, so repeating
an item or adding a benchmark cannot remove a flag.

    item   삼투 현상이 일어나는 막은?  ① 선택적 투과성을 지닌 반투막  ② …
    row    삼투 현상이 일어나는 막은? / 선택적 투과성을 지닌 반투막입니다.    ->  WITH_ANSWER

An exact copy is judged by its length alone, since common phrases make a rare sentence. Only a copy
with changes must also hold wording that is the item's own.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from glan.audit.lexical.evidence import Evidence
from glan.audit.lexical.grams import SYLLABLE
from glan.audit.lexical.probes import Probes
from glan.audit.reasons import Reason
from glan.kernels.arrays import F64, I8, I64, Bools, chosen_from, offsets_of

# Sizes of exact text. Sixteen syllables of an exam hit nothing in 36,000 model answers and 20,000
# statutes; less will do where more is known, such as that the text is a line of its own.
ANYWHERE = 16 * SYLLABLE
WITH_ITS_ANSWER = 12 * SYLLABLE
SET_APART = 8 * SYLLABLE
# Sizes of an item's own wording.
STEM_ALONE = 30 * SYLLABLE
STEM_AS_QUESTION = 12 * SYLLABLE
OWN_IN_EDITED = 14 * SYLLABLE
TELLING = 6 * SYLLABLE
"""With less of its own, a stem does not tell its item from others."""

_EDITS_PER_WORD = 0.12
"""One word in ten, with room for chance. Sister items of one exam differ in more places."""
_OWN_SHARE = 0.55
_PASSAGE_SHARE = 0.7
_REVIEW_SHARE = 0.7
_STRONG_SCORE = 0.8


class Extent(NamedTuple):
    """Each probe's whole sizes, under the names that `Evidence` gives to what is held of them."""

    stem: I64
    own_stem: I64
    stem_words: I64
    options: I64
    own_options: I64
    option_words: I64
    answer: I64
    own_answer: I64
    passage: I64
    has_options: Bools
    shares_stem: Bools
    is_follow_up: Bools

    def of(self, probes: I64) -> "Extent":
        return chosen_from(self, probes)

    @property
    def has_own_stem(self) -> Bools:
        """False for a stem that other items have too, a stock follow-up, and a stock phrase."""
        is_stock = np.where(
            self.is_follow_up,
            self.own_stem < TELLING,
            (self.own_stem == 0) & (self.stem < STEM_ALONE),
        )
        return ~self.shares_stem & ~is_stock


def extent_of(probes: Probes) -> Extent:
    first, middle = probes.parts[:-1], probes.parts[:-1] + probes.stems
    last = middle + probes.options
    sizes, own, words = map(offsets_of, (probes.sizes, probes.own_sizes, probes.words))
    return Extent(
        sizes[middle] - sizes[first],
        own[middle] - own[first],
        words[middle] - words[first],
        sizes[last] - sizes[middle],
        own[last] - own[middle],
        words[last] - words[middle],
        np.where(probes.answer >= 0, probes.sizes[probes.answer], 0),
        np.where(probes.answer >= 0, probes.own_sizes[probes.answer], 0),
        np.where(probes.passage >= 0, probes.sizes[probes.passage], 0),
        probes.options > 0,
        probes.shares_stem,
        probes.is_follow_up,
    )


class Surroundings(NamedTuple):
    """Questions about the row's unfolded text. Each takes the pairs to ask about, as a mask."""

    set_apart: Callable[[Bools], I8]
    """On how many sides a line's end, a quote or a colon bounds the stem."""
    states_answer: Callable[[Bools], Bools]
    """Whether the row gives the answer as its answer, rather than only having that word."""
    states_other_answer: Callable[[Bools], Bools]
    """Whether the row gives one of its own options as the answer, and that is not the item's."""


def _is_light_edit(words: I64, held: I64, gaps: I64, spare: float = 0) -> Bools:
    """Few places differ, and each by about a word. The root allows for chance in a short text."""
    lost = words - held
    return (
        (gaps <= _EDITS_PER_WORD * words + 0.8 + spare)
        & (lost <= 0.16 * words + 0.3 * np.sqrt(words) + 0.3 + spare)
        & (lost <= 2.2 * gaps + 3)
    )


def judge(held: Evidence, whole: Extent, around: Surroundings) -> I8:
    """A `Reason` for each pair."""
    size, own_size = whole.stem + whole.options, whole.own_stem + whole.own_options
    found, own = held.stem + held.options, held.own_stem + held.own_options
    has_stem = held.stem == whole.stem
    is_own_stem = whole.has_own_stem
    has_passage = (whole.passage > 0) & (held.passage >= _PASSAGE_SHARE * whole.passage)
    is_bare = ~whole.has_options & is_own_stem

    is_copy = has_stem & (held.options == whole.options)
    is_copy &= np.where(whole.has_options, size >= SET_APART, is_bare & (size >= ANYWHERE))

    is_answered = has_stem & (whole.answer > 0) & (held.answer == whole.answer)
    is_answered &= whole.stem + whole.answer >= WITH_ITS_ANSWER
    # A short answer is in any long text by chance, so beside a common stem it must be stated.
    is_telling = (is_own_stem & (whole.own_stem >= TELLING)) | (whole.own_answer >= TELLING)
    is_answered &= is_telling | around.states_answer(is_answered & ~is_telling & ~is_copy)

    # Other numbers make another problem, unless they are one change among many.
    is_renumbered = held.stem_renumbered >= np.where(held.stem_gaps <= 2, 1, 2)
    stem_is_near = _is_light_edit(whole.stem_words, held.stem_words, held.stem_gaps, spare=2.2)
    stem_is_near &= held.weakest_stem >= 40
    all_is_near = (
        stem_is_near
        & (own >= _OWN_SHARE * own_size - 4 * SYLLABLE)
        & _is_light_edit(
            whole.stem_words + whole.option_words,
            held.stem_words + held.option_words,
            held.stem_gaps + held.option_gaps,
        )
    )
    is_edited = (
        all_is_near
        & (found >= 0.65 * size)
        & np.where(
            whole.has_options,
            (found >= OWN_IN_EDITED) & (held.options >= 0.4 * whole.options),
            is_bare & (own >= OWN_IN_EDITED),
        )
    )
    with_passage = has_passage & stem_is_near & (held.stem >= np.minimum(whole.stem, 5 * SYLLABLE))
    with_passage &= (held.stem > 0) & (has_stem | (held.options >= 0.6 * whole.options))
    is_long_stem = is_own_stem & (held.own_stem >= STEM_ALONE)
    is_long_stem &= has_stem | (held.stem >= 0.9 * whole.stem) & stem_is_near & ~is_renumbered & (
        held.options < 0.3 * whole.options
    )

    # Exams change a word or an option to make a sister item. Its answer gives it away.
    is_near = ~is_copy & ~is_answered & whole.has_options & (is_edited | is_long_stem & ~has_stem)
    is_sister = around.states_other_answer(is_near & (whole.answer > 0))

    is_settled = is_copy | is_answered | with_passage | is_long_stem
    may_stand_alone = np.where(whole.has_options, whole.own_stem >= STEM_AS_QUESTION, True)
    sides = around.set_apart(has_stem & is_own_stem & may_stand_alone & ~is_settled)
    rules = {
        Reason.COPY: is_copy,
        Reason.WITH_ANSWER: is_answered,
        Reason.WITH_PASSAGE: with_passage,
        Reason.OTHER_ANSWER: is_sister,
        Reason.EDITED: is_edited & ~is_renumbered,
        Reason.STEM: is_long_stem | (sides == 2) & (whole.stem >= SET_APART),
        Reason.OTHER_NUMBERS: is_edited,
        Reason.SHORT: has_stem & is_bare & ((sides > 0) | (whole.stem >= WITH_ITS_ANSWER)),
        Reason.STEM_ONLY: is_own_stem
        & (held.stem >= np.where(stem_is_near, 0.75, 0.85) * whole.stem)
        & (held.own_stem >= OWN_IN_EDITED),
        Reason.PARTLY: (found >= _REVIEW_SHARE * size)
        & (held.weakest_stem >= 50)
        & (own >= OWN_IN_EDITED)
        & (own >= _OWN_SHARE * own_size),
    }
    rules[Reason.PARTLY] |= (
        (score(held, whole) >= _STRONG_SCORE) & (own >= TELLING) & (own >= _OWN_SHARE * own_size)
    )
    return np.select(list(rules.values()), list(rules), Reason.NONE).astype(np.int8)


def score(held: Evidence, whole: Extent) -> F64:
    """The share of the stem and options that is held. A few syllables alone cannot reach 1."""
    return (held.stem + held.options) / np.maximum(whole.stem + whole.options, SET_APART)  # type: ignore[no-any-return]


def reasons_for_copies(whole: Extent) -> I8:
    """What each probe would get if a row were its exact copy."""
    zeros = np.zeros(len(whole.stem), np.int64)
    same = {name: getattr(whole, name) for name in Evidence._fields if name in Extent._fields}
    held = Evidence(**dict.fromkeys(Evidence._fields, zeros) | same | {"weakest_stem": zeros + 100})
    return judge(
        held, whole, Surroundings(lambda asked: asked * np.int8(2), np.copy, np.zeros_like)
    )

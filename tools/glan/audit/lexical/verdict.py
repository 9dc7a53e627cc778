"""Whether the evidence for a pair of an item and a row proves a leak.

In come `Pairs`, and out comes one `Reason` for each. The first of `FLAGS` that holds flags a pair,
unless one of `DOUBTS` sends it to review. Of the other pairs, `REVIEWS` picks those to show.

    item   삼투 현상이 일어나는 막은?  ① 선택적 투과성을 지닌 반투막  ② …
    row    삼투 현상이 일어나는 막은? / 선택적 투과성을 지닌 반투막입니다.    ->  WITH_ANSWER

An item is what tells it from its siblings. An exact copy is judged by its length alone, since
common phrases make a rare sentence. A copy with changes must keep the wording that is the item's
own. No rule looks beyond the item, its benchmark and the row, so repeating an item or adding a
benchmark cannot remove a flag.
"""

from collections.abc import Callable

import numpy as np

from glan.audit.lexical.forms import Form
from glan.audit.lexical.pairs import Pairs
from glan.audit.lexical.thresholds import LIMITS
from glan.audit.reasons import Reason
from glan.kernels.arrays import I8, Bools

Rule = Callable[[Pairs], Bools]


def is_copy(pairs: Pairs) -> Bools:
    """The whole item, with any spacing and its options in any order.

    `옳은 것은? ① ㄱ,ㄴ ② ㄱ,ㄷ` has nothing of its own, so no statements may stand inside it.
    """
    whole = pairs.whole
    least = np.where(whole.signs > 0, LIMITS.copy_of_formula, LIMITS.copy_anywhere)
    is_long = np.where(
        whole.has_options,
        whole.size >= LIMITS.copy_set_apart,
        whole.has_own_stem & (whole.stem + whole.signs >= least),
    )
    has_all = pairs.has_stem & pairs.has_options & pairs.has_passage_if_needed
    is_telling = whole.has_own_stem | whole.has_telling_options | pairs.has_passage
    adds_nothing = (pairs.held.options_follow > 0) | (pairs.differences.ends_field > 0)
    return has_all & is_long & (is_telling | adds_nothing)


def is_answered(pairs: Pairs) -> Bools:
    """The stem and the right answer. Beside a common stem, `3` must be stated as the answer."""
    whole = pairs.whole
    has_both = pairs.has_stem & pairs.has_answer
    has_both &= whole.stem + whole.answer >= LIMITS.stem_with_answer
    has_both &= pairs.has_passage_if_needed | (pairs.differences.ends_field > 0)
    is_telling = whole.has_own_stem & (whole.own_stem >= LIMITS.telling)
    is_telling |= whole.own_answer >= LIMITS.telling
    must_state = has_both & ~is_telling & ~is_copy(pairs)
    return (has_both & is_telling) | pairs.replies.state_answer(must_state)  # type: ignore[no-any-return]


def is_beside_passage(pairs: Pairs) -> Bools:
    """Most of the passage, and the stem: `윗글의 주제는?` under the text that it asks about."""
    held, whole = pairs.held, pairs.whole
    has_enough = held.stem >= np.clip(whole.stem, 1, LIMITS.stem_beside_passage)
    has_options = held.options >= LIMITS.options_beside_passage * whole.options
    has_most = held.size >= LIMITS.question_beside_passage * whole.size
    may_differ = has_options & has_most & ~whole.must_be_exact
    return pairs.has_passage & pairs.stem_is_near & has_enough & (pairs.has_stem | may_differ)


def is_edited(pairs: Pairs) -> Bools:
    """The item with about one word in ten changed, but not `Bob and Eve` for `Bob and Ann`."""
    held, whole = pairs.held, pairs.whole
    spare = LIMITS.own_to_spare * ~whole.has_marks_for_options
    keeps_its_own = held.own >= LIMITS.own_share * whole.own - spare
    has_own = held.own >= LIMITS.own_in_edited
    has_enough = np.where(
        whole.has_options,
        (held.size >= LIMITS.own_in_edited)
        & (held.options >= LIMITS.edited_options_share * whole.options)
        & (~whole.has_marks_for_options | has_own | (held.stem >= LIMITS.stem_alone)),
        whole.has_own_stem & has_own,
    )
    return (
        pairs.all_is_near
        & (held.size >= LIMITS.edited_share * whole.size)
        & keeps_its_own
        & has_enough
        & ~whole.must_be_exact
        & pairs.has_passage_if_needed
    )


def is_long_stem(pairs: Pairs) -> Bools:
    """A stem with so much of its own that it needs no options: a case of law, a word problem."""
    held, whole = pairs.held, pairs.whole
    is_nearly_whole = pairs.stem_is_near & (held.stem >= LIMITS.long_stem_share * whole.stem)
    is_nearly_whole &= held.options < LIMITS.other_options_share * whole.options
    is_long = whole.has_own_stem & (held.own_stem >= LIMITS.stem_alone) & ~whole.must_be_exact
    return is_long & (pairs.has_stem | is_nearly_whole)


def is_quoted_stem(pairs: Pairs) -> Bools:
    """A short stem that stands by itself: `감정을 분류하세요: "배송이 빠르고 포장이 꼼꼼해요"`."""
    whole = pairs.whole
    may_stand_alone = ~whole.has_options | (
        (whole.own_stem >= LIMITS.stem_as_question) & ~whole.is_templated
    )
    is_long = whole.stem + whole.signs >= LIMITS.copy_set_apart
    is_set_apart = pairs.differences.sides == 2
    return pairs.has_stem & whole.has_own_stem & may_stand_alone & is_long & is_set_apart  # type: ignore[no-any-return]


def has_other_numbers(pairs: Pairs) -> Bools:
    """`x² + 7x - 12` for `x² - 7x + 12`. More changes never make a pair more like its item.

    Only options can vouch that a broken formula, or one number among several edits, is an accident.
    """
    whole, found = pairs.whole, pairs.differences
    edits = found.stem_edits + found.stem_breaks + pairs.held.option_gaps
    forgiven = whole.has_options & (edits >= LIMITS.edits_per_changed_number)
    is_broken = found.stem_breaks > found.stem_edits // LIMITS.edits_per_changed_number
    in_stem = (found.stem_changes > forgiven) | (is_broken & ~whole.has_telling_options)
    in_options = (found.option_changes > edits) & pairs.has_options
    in_options &= whole.own_stem < LIMITS.stem_as_question
    in_options &= whole.options >= LIMITS.own_in_edited  # any text has a short option's letters
    in_passage = found.passage_changes > found.passage_edits
    return in_stem | in_options | in_passage


def has_other_marks(pairs: Pairs) -> Bools:
    """`not ( a or b )` for `not a or ( b )`, in an item that has no wording of its own."""
    return (pairs.differences.marks > 0) & pairs.whole.is_templated


def says_more(pairs: Pairs) -> Bools:
    """A template's table, then `We add a penguin`, and only then the item's question."""
    return pairs.wrapped_otherwise & pairs.whole.is_templated


def asks_more(pairs: Pairs) -> Bools:
    """`Sort a list of tuples by their last element.` starts like `Sort a list of tuples.`"""
    whole = pairs.whole
    is_short = ~whole.has_options & (whole.own_stem < LIMITS.stem_alone)
    return (pairs.differences.runs_on > 0) & is_short & ~pairs.has_passage


def has_other_answer(pairs: Pairs) -> Bools:
    """Exams change a word or an option to make a sister item. Its answer gives it away."""
    is_near = is_edited(pairs) | (is_long_stem(pairs) & ~pairs.has_stem)
    is_near &= pairs.whole.has_options & (pairs.whole.answer > 0) & ~is_beside_passage(pairs)
    return pairs.replies.state_other_answer(is_near & ~is_copy(pairs) & ~is_answered(pairs))


def is_short(pairs: Pairs) -> Bools:
    """The whole item, but so short that it may be there by chance: `배송이 빨라요`."""
    whole = pairs.whole
    stands_out = (pairs.differences.sides > 0) | (whole.stem >= LIMITS.stem_with_answer)
    return pairs.has_stem & ~whole.has_options & whole.has_own_stem & stands_out


def is_stem_only(pairs: Pairs) -> Bools:
    """Most of a stem of its own, with neither its options nor its answer."""
    held, whole = pairs.held, pairs.whole
    share = np.where(pairs.stem_is_near, LIMITS.review_stem_share, LIMITS.long_stem_share)
    has_own = held.own_stem >= LIMITS.own_in_edited
    return whole.has_own_stem & has_own & (held.stem >= share * whole.stem)


def is_partly_held(pairs: Pairs) -> Bools:
    """Much of the item and of its own wording, but with more than a few words changed."""
    held, whole = pairs.held, pairs.whole
    has_much = (held.size >= LIMITS.review_share * whole.size) & (held.own >= LIMITS.own_in_edited)
    has_much &= pairs.has_every_stem
    has_most = (pairs.scores >= LIMITS.strong_score) & (held.own >= LIMITS.telling)
    return (has_much | has_most) & (held.own >= LIMITS.own_share * whole.own)


FLAGS: list[tuple[Rule, Reason]] = [
    (is_copy, Reason.COPY),
    (is_answered, Reason.WITH_ANSWER),
    (is_beside_passage, Reason.WITH_PASSAGE),
    (is_edited, Reason.EDITED),
    (is_long_stem, Reason.STEM),
    (is_quoted_stem, Reason.STEM),
]
DOUBTS: list[tuple[Rule, Reason]] = [
    (has_other_numbers, Reason.OTHER_NUMBERS),
    (has_other_marks, Reason.OTHER_NUMBERS),
    (has_other_answer, Reason.OTHER_ANSWER),
    (says_more, Reason.PARTLY),
    (asks_more, Reason.PARTLY),
]
REVIEWS: list[tuple[Rule, Reason]] = [
    (is_short, Reason.SHORT),
    (is_stem_only, Reason.STEM_ONLY),
    (is_partly_held, Reason.PARTLY),
]
_NAMED_BY_FORM = {Form.DOCSTRING: Reason.DOCSTRING, Form.SOLUTION: Reason.SOLUTION}


def _first_that_holds(rules: list[tuple[Rule, Reason]], pairs: Pairs) -> I8:
    holds = [rule(pairs) for rule, _ in rules]
    return np.select(holds, [reason for _, reason in rules], Reason.NONE).astype(np.int8)


def judge(pairs: Pairs) -> I8:
    """A `Reason` for each pair."""
    flags = _first_that_holds(FLAGS, pairs)
    reviews = _first_that_holds(REVIEWS, pairs)
    if not flags.any():
        return reviews
    doubts = _first_that_holds(DOUBTS, pairs)
    for form, reason in _NAMED_BY_FORM.items():
        flags[(pairs.whole.form == form) & (flags != Reason.NONE)] = reason
    return np.where(flags == Reason.NONE, reviews, np.where(doubts == Reason.NONE, flags, doubts))

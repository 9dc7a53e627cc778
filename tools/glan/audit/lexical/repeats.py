"""Which of a benchmark's items are one question, and which only share a stem or options."""

import numpy as np

from glan.audit.lexical.listing import Listing
from glan.audit.lexical.thresholds import LIMITS
from glan.kernels.arrays import I32, U64, AnyArray, Bools

_MOST_REWORDINGS = 20
_FIXED_OPTIONS = 100
"""Items. So many with one set of options are a task of their own, in a benchmark of any size."""


def groups_of_repeats(listing: Listing, hashes: U64) -> I32:
    """A number for each probe, from each part's hash. An item's other forms are in its group.

    Exams reword a question over the years, so items with one right answer count as repeats. That
    does not hold for an answer that many stems have, such as "True" or "3".
    """
    has_options = listing.options > 0
    stem_keys = listing.sums(hashes * listing.is_stem)
    option_keys = listing.sums(hashes * ~listing.is_stem) * has_options
    answer_keys = np.where(has_options & (listing.answer >= 0), hashes[listing.answer], option_keys)
    _, answer_of = np.unique(answer_keys, return_inverse=True)
    _, firsts, pair_of = np.unique(stem_keys + answer_keys, return_index=True, return_inverse=True)
    stems_with_answer = np.bincount(answer_of[firsts], minlength=len(answer_of))[answer_of]
    goes_by_stem = (stems_with_answer > _MOST_REWORDINGS) | (answer_keys == 0)
    groups = np.where(goes_by_stem, len(firsts) + pair_of, answer_of)
    return groups[listing.owner].astype(np.int32)  # type: ignore[no-any-return]


def occurs_with_others(keys: U64, values: AnyArray) -> Bools:
    """Whether each key also occurs with another value."""
    _, firsts, key_of = np.unique(keys, return_index=True, return_inverse=True)
    has_several = np.bincount(key_of, values != values[firsts][key_of]) > 0
    return has_several[key_of]


def shares_stem(listing: Listing, hashes: U64, groups: I32) -> Bools:
    """For each probe, whether one of another group, or with another passage, has its stem."""
    stem_keys = listing.sums(hashes * listing.is_stem) * listing.is_problem
    identities = groups + (listing.passage_probe + 1) * 2 * len(groups)
    return occurs_with_others(stem_keys, identities) & listing.is_problem


def has_fixed_options(listing: Listing, hashes: U64, groups: I32) -> Bools:
    """For each probe, whether most items have the same options, such as Yes and No."""
    _, set_of = np.unique(listing.sums(hashes * ~listing.is_stem), return_inverse=True)
    firsts = np.unique(groups, return_index=True)[1]
    sharers = np.bincount(set_of[firsts], minlength=len(set_of))[set_of]
    return sharers >= np.clip(len(firsts) // 2, LIMITS.stock_shared_by, _FIXED_OPTIONS)  # type: ignore[no-any-return]

"""Which items are one template with its slots filled in.

    Alice and Bob swap books. Then Bob and Claire swap books. What has Bob?
    Claire and Bob swap books. Then Bob and Alice swap books. What has Bob?

Such siblings differ by less than a light edit, so only an exact copy of one is its own. One item
cannot show this, since an exam also repeats a question in other words. A *family* does: a subject,
or the items with one instruction. It is templated if its typical item has next to no wording
that its siblings lack.

Short problems come in looser families: "Find the largest element", "Find the smallest element".
Where those share most of their wording, one that has little of its own must be copied exactly too.
So must a short question or hypothesis, where each passage or premise has several.
"""

from typing import NamedTuple

import numpy as np

from glan.audit.lexical.forms import Form
from glan.audit.lexical.listing import Listing
from glan.audit.lexical.parts import count_in
from glan.audit.lexical.repeats import occurs_with_others
from glan.audit.lexical.stock import count_others, shared_stock
from glan.audit.lexical.thresholds import LIMITS
from glan.kernels.arrays import F64, I32, I64, U8, U16, U64, Bools, marks_of, offsets_of, spans_of


class Wording(NamedTuple):
    """A benchmark's letters, with the span of each probe's stem and options."""

    codes: U16
    grams: U64
    others: U8
    is_layout: Bools
    """The letters that are stock in any family, such as instructions and numeric options."""
    starts: I64
    ends: I64
    groups: I32
    """For each probe. The repeats of one item form a group."""


class Likeness(NamedTuple):
    """How like its siblings each probe is."""

    is_templated: Bools
    """Its letters alone do not tell it from them, so its brackets and signs count in prose too."""
    must_be_exact: Bools


def _shares(is_shared: Bools, starts: I64, ends: I64) -> F64:
    return count_in(is_shared, starts, ends) / np.maximum(ends - starts, 1)  # type: ignore[no-any-return]


def _typical_share(wording: Wording, family: I64) -> float:
    """Within the family: an exam's subject may share its wording with others, through the law."""
    sizes = (wording.ends - wording.starts)[family]
    letters = spans_of(wording.starts[family], sizes)
    others = count_others(wording.grams[letters], np.repeat(wording.groups[family], sizes))
    is_shared = shared_stock(wording.codes[letters], others, LIMITS.template_shared_by)
    bounds = offsets_of(sizes)
    return float(
        np.median(_shares(is_shared | wording.is_layout[letters], bounds[:-1], bounds[1:]))
    )


def _family_shares(listing: Listing, wording: Wording) -> F64:
    """For each probe, how much the typical item of its family shares, if that may matter.

    Each form is judged by itself, and so are the items with options and those without.
    """
    owners = listing.owner.tolist()
    subjects = [listing.items[owner].subject for owner in owners]
    opening_of = {owner: wrapping.opening for owner, wrapping in listing.wrappings.items()}
    openings = [opening_of.get(owner, "") for owner in owners]
    has_options = listing.options > 0
    kinds, count = listing.form * 2 + has_options, len(Form) * 2
    firsts = np.unique(wording.groups.astype(np.int64) * count + kinds, return_index=True)[1]
    counts = marks_of(firsts, len(kinds))  # repeats count once
    is_shared = shared_stock(wording.codes, wording.others, LIMITS.template_shared_by)
    least = np.where(has_options, LIMITS.templated_share, LIMITS.formulaic_share)
    is_suspect = _shares(is_shared | wording.is_layout, wording.starts, wording.ends) >= least
    shares = np.zeros(len(kinds))
    for names in (subjects, openings):
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
        families = np.array([numbers[name] for name in names]) * count + kinds
        members = np.bincount(families, counts)
        is_likely = 2 * np.bincount(families, counts & is_suspect) >= members
        for family in np.flatnonzero(is_likely & (members >= LIMITS.fewest_in_family)):
            is_member = families == family
            share = _typical_share(wording, np.flatnonzero(counts & is_member))
            shares[is_member] = np.maximum(shares[is_member], share)
    return shares


def _is_paired_with_several(listing: Listing, groups: I32, hashes: U64, own_sizes: I64) -> Bools:
    """Items with a short stem beside another or a passage, if they often share one of those."""
    has_passage = listing.passage_probe >= 0
    has_several = ((listing.stems > 1) | has_passage) & (listing.options == 0)
    stems = np.flatnonzero(listing.is_stem & has_several[listing.probe_of_part])
    with_passage = np.flatnonzero(has_several & has_passage)
    parts = np.append(stems, listing.parts[listing.passage_probe[with_passage]])
    owners = groups[np.append(listing.probe_of_part[stems], with_passage)]
    members = len(np.unique(owners))
    sharing = len(np.unique(owners[occurs_with_others(hashes[parts], owners)]))
    if members < LIMITS.fewest_in_family or sharing < LIMITS.paired_share * members:
        return np.zeros(len(has_several), np.bool_)
    short = stems[own_sizes[stems] < LIMITS.stem_alone]
    return marks_of(listing.probe_of_part[short], len(has_several))


def likeness_of(listing: Listing, wording: Wording, hashes: U64, own_sizes: I64) -> Likeness:
    """`hashes` and `own_sizes` have an element for each part."""
    shares = _family_shares(listing, wording)
    is_bare = listing.options == 0
    own = listing.sums(own_sizes * (listing.is_stem | ~is_bare[listing.probe_of_part]))
    has_little = own < LIMITS.stem_alone
    is_templated = (shares >= LIMITS.templated_share) | (is_bare & (own == 0))
    # A long prompt makes any item templated, but not the long problem inside it.
    is_templated |= is_templated[listing.owner] & (listing.form == Form.BARE) & has_little
    # Short programs are alike, and differ in an operator or a pattern.
    is_solution = listing.form == Form.SOLUTION
    is_templated |= is_solution & has_little
    must_be_exact = is_templated | (is_solution & (own < LIMITS.own_in_edited_solution))
    must_be_exact |= is_bare & has_little & (shares >= LIMITS.formulaic_share)
    must_be_exact |= _is_paired_with_several(listing, wording.groups, hashes, own_sizes)
    return Likeness(is_templated, must_be_exact)

"""Which items are one template with its slots filled in.

    Alice and Bob swap books. Then Bob and Claire swap books. What has Bob?
    Claire and Bob swap books. Then Bob and Alice swap books. What has Bob?

Such siblings differ by less than a light edit, so only an exact copy of one is its own. One item
cannot show this, since an exam also repeats a question in other words. A *family* does: a subject,
or the items with one instruction. It is templated if its typical item has next to no wording
that its siblings lack.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glan.audit.lexical.forms import Form
from glan.audit.lexical.listing import Listing
from glan.audit.lexical.parts import count_in
from glan.audit.lexical.stock import count_others, shared_stock
from glan.audit.lexical.thresholds import LIMITS
from glan.kernels.arrays import I8, I32, I64, U8, U16, U64, Bools, marks_of, offsets_of, spans_of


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


def _is_mostly_shared(is_shared: Bools, starts: I64, ends: I64) -> Bools:
    return count_in(is_shared, starts, ends) >= LIMITS.templated_share * (ends - starts)


def _shares_within_itself(wording: Wording, family: I64) -> bool:
    """An exam's subject may share its wording only with other subjects, through the law."""
    sizes = (wording.ends - wording.starts)[family]
    letters = spans_of(wording.starts[family], sizes)
    others = count_others(wording.grams[letters], np.repeat(wording.groups[family], sizes))
    is_shared = shared_stock(wording.codes[letters], others, LIMITS.template_shared_by)
    bounds = offsets_of(sizes)
    is_shared |= wording.is_layout[letters]
    return bool(_is_mostly_shared(is_shared, bounds[:-1], bounds[1:]).mean() >= 0.5)


def _in_templated_families(wording: Wording, forms: I8, *namings: Sequence[str]) -> Bools:
    """A naming gives each probe's family. Each form is judged by itself."""
    is_shared = shared_stock(wording.codes, wording.others, LIMITS.template_shared_by)
    is_suspect = _is_mostly_shared(is_shared | wording.is_layout, wording.starts, wording.ends)
    firsts = np.unique(wording.groups.astype(np.int64) * len(Form) + forms, return_index=True)[1]
    counts = marks_of(firsts, len(forms))  # repeats count once
    is_templated = np.zeros(len(forms), np.bool_)
    for names in namings:
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
        families = np.array([numbers[name] for name in names]) * len(Form) + forms
        members = np.bincount(families, counts)
        suspects = np.bincount(families, counts & is_suspect)
        is_likely = (members >= LIMITS.fewest_in_family) & (2 * suspects >= members)
        for family in np.flatnonzero(is_likely):
            if _shares_within_itself(wording, np.flatnonzero(counts & (families == family))):
                is_templated[families == family] = True
    return is_templated


def find_templated(listing: Listing, wording: Wording, own_sizes: I64) -> Bools:
    """For each probe. `own_sizes` has an element for each part."""
    owners = listing.owner.tolist()
    subjects = [listing.items[owner].subject for owner in owners]
    openings = {owner: wrapping.opening for owner, wrapping in listing.wrappings.items()}
    is_templated = _in_templated_families(
        wording, listing.form, subjects, [openings.get(owner, "") for owner in owners]
    )
    has_nothing = (listing.sums(own_sizes * listing.is_stem) == 0) & (listing.options == 0)
    is_templated |= has_nothing
    # A long prompt makes any item templated, but not the long problem inside it.
    has_little = (listing.form == Form.BARE) & (listing.sums(own_sizes) < LIMITS.stem_alone)
    return is_templated | (is_templated[listing.owner] & has_little)  # type: ignore[no-any-return]

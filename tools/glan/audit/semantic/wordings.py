"""Which of an item's text would prove a leak if a row said it in other words.

An item without options has one *wording*, its stem. One with options has the stem and the options
together, since "Which of these is right?" means nothing alone. If its stem is long and its own,
that is a second wording. A passage is often public, so it is in none.

*Anchors* are the texts by which the search finds a wording: the stem, its longest sentences, and
the longest option where the stem says little.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from glan.audit.benchmarks.items import Item
from glan.audit.lexical.extent import Extent
from glan.audit.lexical.thresholds import LIMITS
from glan.text.normalise import nfc
from glan.text.sentences import sentence_ends

_SENTENCE_ANCHORS = 4
_FEWEST_CHARS = 12


class Wording(NamedTuple):
    text: str
    items: list[int]
    anchors: list[str]
    can_flag: bool
    """False if it is too short or too common. Its item still gets a score."""
    is_partial: bool
    """Whether it is a stem without its options."""


def sentences_of(text: str) -> list[str]:
    bounds = [0, *sentence_ends(text, 0, len(text)), len(text)]
    sentences = (text[start:end] for start, end in pairwise(bounds))
    return [line.strip() for sentence in sentences for line in sentence.split("\n") if line.strip()]


def _anchors(stem: str, options: Sequence[str]) -> list[str]:
    sentences = sentences_of(stem)
    longest = sorted(sentences, key=len, reverse=True)[:_SENTENCE_ANCHORS]
    chosen = [stem, *(s for s in longest if len(s) >= _FEWEST_CHARS and len(sentences) > 1)]
    return chosen + sorted(options, key=len, reverse=True)[:1]


def plain_wording(stem: str, item: int) -> Wording:
    return Wording(stem, [item], _anchors(stem, []), True, False)


def wordings_of(
    items: Sequence[Item], extent: Extent, first_item: int, stems_only: bool
) -> list[Wording]:
    """For one benchmark. `extent` has an element for each item. Repeats share their wordings."""
    is_own = extent.has_own_stem
    enough = extent.own_stem + extent.own_options >= LIMITS.copy_set_apart
    stands_alone = is_own & (extent.own_stem >= LIMITS.stem_as_question)
    found: dict[tuple[str, bool], Wording] = {}
    for number, item in enumerate(items):
        stem, options = nfc("\n".join(item.stems)), [nfc(option) for option in item.options]
        options *= not stems_only
        anchors = _anchors(stem, [] if stands_alone[number] else options)
        can_flag = bool(enough[number] and (options or is_own[number]))
        own = [Wording("\n".join([stem, *options]), [], anchors, can_flag, False)]
        if options and stands_alone[number]:
            own.append(Wording(stem, [], anchors, True, True))
        for wording in own:
            key = (wording.text, wording.can_flag)
            found.setdefault(key, wording).items.append(first_item + number)
    return list(found.values())

"""The instruction that a benchmark puts around each of its problems.

In go the stems of one benchmark. Out come, for each, the opening and the closing that it shares
with many others:

    Solve this step by step. What is 2 + 3? Box your answer.
    Solve this step by step. Factor x² - 1. Box your answer.
    └────── opening ───────┘                └── closing ───┘

Sorted stems that open alike stand together, so each shared opening is a range of them. A closing
is an opening of the stems written backwards.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from os.path import commonprefix
from typing import NamedTuple

_FEWEST = 3
"""Stems. Two that open alike are more likely one story with two questions."""
_MOST = 0.5
"""The share of stems with which any sentence is an instruction."""
_NEARLY_ALL = 0.9
"""The share with which it need not even be a whole sentence."""
_LONG = 60
_LONG_SHARED_BY = (8, 50)
_LONG_SHARE = 0.1
"""A benchmark of several tasks has several instructions. A short one is part of its problem, as
in "Find the derivative:". One of `_LONG` characters is not, if this share of the stems have it,
counted within those bounds."""

_UP_TO_A_SENTENCE = re.compile(r".*(?:[\n\x1f]|[.?!:：]\s)", re.DOTALL)
_BACK_TO_A_SENTENCE = re.compile(r".*(?:[\n\x1f]|\s(?=[.?!:：]))", re.DOTALL)
_UP_TO_A_WORD = re.compile(r".*\s", re.DOTALL)


class Wrapping(NamedTuple):
    opening: str
    closing: str

    def inside(self, stem: str) -> str:
        return stem[len(self.opening) : max(len(stem) - len(self.closing), 0)]


def _branches(ordered: Sequence[str], group: range, length: int) -> Iterator[range]:
    """The ranges of a group's stems that agree in the character after so many."""
    start = group.start + (len(ordered[group.start]) == length)
    while start < group.stop:
        after = ordered[start][: length + 1] + "\U0010ffff"
        end = max(bisect_left(ordered, after, start, group.stop), start + 1)
        yield range(start, end)
        start = end


def _openings(stems: set[str], up_to_a_sentence: re.Pattern[str]) -> dict[str, tuple[str, str]]:
    """The outermost opening of each stem that has one, and its longest."""
    ordered = sorted(stems)
    most = max(_FEWEST, _MOST * len(ordered))
    many = min(max(_LONG_SHARED_BY[0], _LONG_SHARE * len(ordered)), _LONG_SHARED_BY[1])
    found: dict[str, tuple[str, str]] = {}
    pending = [(range(len(ordered)), "", "")]
    while pending:
        group, outermost, longest = pending.pop()
        if len(group) < min(most, many):
            continue
        shared = commonprefix([ordered[group[0]], ordered[group[-1]]])  # noqa: RUF071
        is_everywhere = len(group) >= _NEARLY_ALL * len(ordered)
        whole = (_UP_TO_A_WORD if is_everywhere else up_to_a_sentence).match(shared)
        added = len(whole[0]) - len(longest) if whole else 0
        if whole and added >= (1 if len(group) >= most else _LONG):
            longest = whole[0]
            outermost = outermost or longest[: longest.rfind("\n") + 1] or longest
            found |= dict.fromkeys(ordered[group.start : group.stop], (outermost, longest))
        pending += [(each, outermost, longest) for each in _branches(ordered, group, len(shared))]
    return found


def wrappings_of(stems: set[str]) -> dict[str, list[Wrapping]]:
    """For the stems that have one with something inside it.

    A prompt may wrap a task that has an instruction of its own. Then the prompt comes first.
    """
    openings = _openings(stems, _UP_TO_A_SENTENCE)
    backwards = _openings({stem[::-1] for stem in stems}, _BACK_TO_A_SENTENCE)
    closings = {stem[::-1]: (outer[::-1], own[::-1]) for stem, (outer, own) in backwards.items()}
    found = {}
    for stem in openings.keys() | closings.keys():
        levels = map(Wrapping, openings.get(stem, ("", "")), closings.get(stem, ("", "")))
        if wrappings := [each for each in dict.fromkeys(levels) if each.inside(stem).strip()]:
            found[stem] = wrappings
    return found

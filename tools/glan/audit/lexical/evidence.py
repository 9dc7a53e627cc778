"""How much of each part of an item one row holds.

In go a probe and the row's fields, folded and end to end. Out come sizes: of the stem, the options,
the right answer and the passage. Text that was matched to one part is blanked, so it cannot also
count for another. A passage thus never supplies its own question, nor one option its near twin.

The stem and the answer may stand anywhere in the row. The options must stand together: after the
stem, or else around the longest of them.
"""

from typing import NamedTuple

import numpy as np

from glan.audit.lexical.alignment import (
    Found,
    Workspace,
    find_nearly,
    find_whole,
    nothing,
    workspace_for,
)
from glan.audit.lexical.probes import Probes
from glan.audit.lexical.thresholds import LIMITS
from glan.kernels.arrays import I64, U16
from glan.kernels.compiling import inline, kernel, routine
from glan.text.texts import longest

_BLANKED_FROM = 10
"""The size from which an option blanks its text. A shorter one may match inside a neighbour."""
_EXPLANATION = 700
"""Letters that a worked answer may put between its options, in all."""
_LABEL = 8
"""Letters that a label such as "선택지 1" may take."""
_PLACES_TRIED = 16
"""Places of the longest option around which the others are sought."""


class Held(NamedTuple):
    """An element for each pair of a probe and a text. `own` leaves out stock wording."""

    stem: I64
    own_stem: I64
    weakest_stem: I64
    """The percentage held of the stem's least held part."""
    stem_words: I64
    """How many of the stem's words are there whole."""
    stem_gaps: I64
    stem_runs: I64
    options: I64
    own_options: I64
    option_words: I64
    option_gaps: I64
    options_follow: I64
    """1 if they stand right after the stem."""
    answer: I64
    passage: I64
    start: I64
    end: I64
    """Where in the text the largest match stands."""

    @classmethod
    def nothing(cls, pairs: int) -> "Held":
        return cls(*np.zeros((len(cls._fields), pairs), np.int64))

    @property
    def size(self) -> I64:
        return self.stem + self.options

    @property
    def own(self) -> I64:
        return self.own_stem + self.own_options


@inline
def _blank(text: U16, found: Found) -> None:
    for i in range(found.start, found.end):
        text[i] = 0


@routine
def _take(probes: Probes, part: int, text: U16, room: Workspace) -> Found:
    """Find a part anywhere, and blank it if at least half of it is there."""
    found = find_whole(probes, part, text, 0, len(text))
    if not found.held:
        found = find_nearly(probes, part, text, room)
    if 2 * found.held >= probes.sizes[part]:
        _blank(text, found)
    return found


@routine
def _options_in(probes: Probes, options: I64, window: U16, room: Workspace) -> Found:
    """The sums over the options, which come longest first.

    Whole options are placed first, then the least damaged, so that none takes its twin's text.
    """
    text = window.copy()
    total = nothing(0)
    damaged = []
    for part in options:
        found = find_whole(probes, part, text, 0, len(text))
        if found.held:
            total = _placed(probes, part, text, found, total)
        elif probes.sizes[part]:
            damaged.append(part)
    nearest = [find_nearly(probes, part, text, room) for part in damaged]
    while damaged:
        best = 0
        for index, part in enumerate(damaged):
            if (
                nearest[index].held * probes.sizes[damaged[best]]
                > nearest[best].held * probes.sizes[part]
            ):
                best = index
        found = nearest.pop(best)
        total = _placed(probes, damaged.pop(best), text, found, total)
        for index, part in enumerate(damaged):
            if nearest[index].start < found.end and found.start < nearest[index].end:
                nearest[index] = find_nearly(probes, part, text, room)
    return total


@inline
def _placed(probes: Probes, part: int, text: U16, found: Found, total: Found) -> Found:
    if _BLANKED_FROM <= probes.sizes[part] <= 2 * found.held:
        _blank(text, found)
    held, own = total.held + found.held, total.own + found.own
    return Found(
        held, own, 0, 0, total.gaps + found.gaps, total.words + found.words, total.runs + found.runs
    )


@routine
def _best_options(
    probes: Probes, probe: int, text: U16, stem_end: int, room: Workspace
) -> tuple[Found, Found]:
    """`_options_in` for the best window, and the longest option if the window is around that."""
    first = probes.parts[probe] + probes.stems[probe]
    last = first + probes.options[probe]
    options = np.empty(last - first, np.int64)
    for count, part in enumerate(range(first, last)):  # an insertion sort, longest first
        while count and probes.sizes[options[count - 1]] < probes.sizes[part]:
            options[count] = options[count - 1]
            count -= 1
        options[count] = part
    letters = probes.offsets[last] - probes.offsets[first]
    reach = 2 * letters + 60 + min(4 * letters, _EXPLANATION)
    if not probes.own_sizes[first:last].any():  # any text has numbers, so these must stand close
        reach = letters + _LABEL * len(options)
    best = _options_in(probes, options, text[stem_end : stem_end + reach], room)
    whole = probes.sizes[first:last].sum()
    largest = nothing()
    start = 0
    for _ in range(_PLACES_TRIED):
        if best.held == whole:
            break
        anchor = find_whole(probes, options[0], text, start, len(text))
        is_last = not anchor.held
        if is_last and not start:
            anchor = find_nearly(probes, options[0], text, room)
        if anchor.held:
            window = text[max(anchor.start - reach, 0) : anchor.end + reach]
            other = _options_in(probes, options, window, room)
            if other.held > best.held:
                best = other
                largest = anchor
        if is_last:
            break
        start = anchor.start + 1
    return best, largest


@routine
def weigh(
    probes: Probes, probe: int, row: U16, least: float, room: Workspace, out: Held, pair: int
) -> None:
    """Write one pair's element of `out`, which starts as zeros.

    Options are weighed only beside the share `least` of each stem, and an answer beside all of it.
    """
    text = row.copy()
    if probes.passage[probe] >= 0:
        out.passage[pair] = _take(probes, probes.passage[probe], text, room).held
    weakest = 100
    largest = found = nothing()
    for part in range(probes.parts[probe], probes.parts[probe] + probes.stems[probe]):
        found = _take(probes, part, text, room)
        out.stem[pair] += found.held
        out.own_stem[pair] += found.own
        out.stem_words[pair] += found.words
        out.stem_gaps[pair] += found.gaps
        out.stem_runs[pair] += found.runs
        if probes.sizes[part]:
            weakest = min(weakest, 100 * found.held // probes.sizes[part])
        largest = found if found.held > largest.held else largest
    out.weakest_stem[pair] = weakest
    if probes.options[probe] and weakest >= 100 * least:
        options, anchor = _best_options(probes, probe, text, found.end, room)
        out.options[pair] = options.held
        out.own_options[pair] = options.own
        out.option_words[pair] = options.words
        out.option_gaps[pair] = options.gaps
        out.options_follow[pair] = not anchor.held
        largest = anchor if anchor.own > largest.own else largest
    if probes.answer[probe] >= 0 and weakest == 100:
        answer = _take(probes, probes.answer[probe], text, room)
        out.answer[pair] = 0 if answer.gaps and probes.is_templated[probe] else answer.held
    out.start[pair] = largest.start
    out.end[pair] = largest.end


@kernel
def _weigh_pairs(
    probes: Probes, wanted: I64, texts: I64, codes: U16, offsets: I64, least: float, out: Held
) -> None:
    room = workspace_for(longest(probes.offsets), longest(offsets))
    for pair, text in enumerate(texts):
        weigh(
            probes, wanted[pair], codes[offsets[text] : offsets[text + 1]], least, room, out, pair
        )


def weigh_pairs(probes: Probes, wanted: I64, texts: I64, codes: U16, offsets: I64) -> Held:
    """Each wanted probe against the folded text of the same index in `texts`."""
    held = Held.nothing(len(wanted))
    _weigh_pairs(probes, wanted, texts, codes, offsets, LIMITS.weakest_stem_share, held)
    return held

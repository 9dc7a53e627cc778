r"""The spellings of spellings.yaml as a trie, which a kernel follows byte by byte.

In goes a place in UTF-8 text. Out comes the longest spelling that starts there, with its reading:

    \leq 5      \leq, read as ≤
    ㎝          ㎝, read as cm
"""

import unicodedata
from collections.abc import Iterator
from functools import cache, reduce
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glan.files import bundled_yaml
from glan.kernels.arrays import I64, U8, U16, Bools, offsets_of
from glan.kernels.compiling import inline

LONGEST_READING = 4
"""Letters or signs for each byte of a spelling, at most."""

_PLAIN_SIGNS = "+-*/^_=<>%!|()[]{}$'.:?"
_LIGATURES = (
    range(0xBC, 0xBF),
    range(0x2100, 0x2180),
    range(0x3380, 0x33E0),
    range(0xFB00, 0xFB07),
)
"""Single characters that stand for several: ½, Ⅲ, ㎝ and ﬁ."""
_FULL_WIDTH = 0xFEE0
_ENVIRONMENTS = (
    *("matrix", "pmatrix", "bmatrix", "vmatrix", "cases", "array", "tabular", "equation"),
    *("align", "align*", "aligned", "gathered", "eqnarray*"),
)
_TABLES = (r"\begin{array}{", r"\begin{tabular}{")
_ALIGNMENTS = b"lcr|"
"""Any number of these may follow the start of a table, up to a brace."""
_SPACE = ord(" ")


class Spellings(NamedTuple):
    """State 0 is the trie's root. A step to 0 means that no spelling goes on that way."""

    steps: NDArray[np.int16]
    """For each state and byte, the next state."""
    is_whole: Bools
    """Whether a spelling ends in this state."""
    ends_word: Bools
    r"""Whether no letter may follow it: `\nelse` is a line break and "else", and has no `\ne`."""
    offsets: I64
    readings: U16
    """Each state's reading, end to end."""


def _environments() -> Iterator[str]:
    for name in _ENVIRONMENTS:
        yield rf"\begin{{{name}}}"
        yield rf"\end{{{name}}}"
    yield from (start + "}" for start in _TABLES)


@cache
def readings() -> dict[str, str]:
    """Each spelling's reading."""
    found = {"\n": "\n", "\t": " ", "\r": " ", "\xa0": " "}
    for sign in _PLAIN_SIGNS:
        found[sign] = found[chr(ord(sign) + _FULL_WIDTH)] = sign
    for code in chain(*_LIGATURES):
        plain = unicodedata.normalize("NFKC", chr(code)).replace("⁄", "/").replace("∕", "/")
        if len(plain) > 1 or plain.isascii():
            found[chr(code)] = plain.replace("μ", "mu").replace("Ω", "omega").replace("°", ",")
    found |= dict.fromkeys(_environments(), "@")
    for reading, spellings in bundled_yaml("glan.text", "spellings.yaml").items():
        found |= dict.fromkeys(spellings.split(), reading)
        if len(reading) == 1 and not reading.isascii():
            found[reading] = reading
    return found


@cache
def spellings() -> Spellings:
    children: dict[tuple[int, int], int] = {}
    spelling_of: dict[int, str] = {}
    for spelling in readings():
        state = 0
        for byte in spelling.encode():
            state = children.setdefault((state, byte), len(children) + 1)
        spelling_of[state] = spelling
    steps = np.zeros((len(children) + 1, 256), np.int16)
    steps[tuple(np.array(list(children)).T)] = list(children.values())
    for start in _TABLES:
        state = reduce(lambda state, byte: children[state, byte], start.encode(), 0)
        steps[state, list(_ALIGNMENTS)] = state
    spelt = [spelling_of.get(state, "") for state in range(len(steps))]
    read = [readings().get(spelling, "") for spelling in spelt]
    return Spellings(
        steps,
        np.array([bool(spelling) for spelling in spelt]),
        np.array([s[:2] in (r"\n", r"\r", r"\t") and len(s) in (3, 4) for s in spelt]),
        offsets_of(list(map(len, read))),
        np.array(list(map(ord, "".join(read))), np.uint16),
    )


@inline
def spelling_at(known: Spellings, data: U8, at: int, end: int) -> tuple[int, int]:
    """The state of the longest spelling that starts at a byte, and where it ends. Or else 0."""
    state = known.steps[0, data[at]]
    best = 0
    best_end = at
    while state:
        at += 1
        is_inside_word = at < end and ord("a") <= data[at] <= ord("z")
        if known.is_whole[state] and not (known.ends_word[state] and is_inside_word):
            best = int(state)
            best_end = at
        while at < end and data[at] == _SPACE:
            at += 1
        state = known.steps[state, data[at]] if at < end else 0
    return best, best_end

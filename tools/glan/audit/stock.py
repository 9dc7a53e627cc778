"""The wording of stock.yaml, found in folded stems and options."""

import re
from functools import cache

import numpy as np

from glan.files import bundled_yaml
from glan.kernel import Array, offsets_of

_LONGEST_LABEL = 12


@cache
def _patterns() -> tuple[list[re.Pattern[str]], re.Pattern[str]]:
    stock = bundled_yaml("glan.audit", "stock.yaml")
    return list(map(re.compile, stock["phrases"])), re.compile(f"^(?:{stock['labels']})$", re.M)


class FoldedParts:
    def __init__(self, codes: Array, offsets: Array) -> None:
        self._codes, self._offsets = codes, offsets

    def _lines(self, parts: Array) -> tuple[str, Array]:
        """These parts, one to a line, and where each character of that string came from."""
        sizes = np.diff(self._offsets)[parts] + 1
        starts = offsets_of(sizes)
        places = np.arange(starts[-1]) + np.repeat(self._offsets[parts] - starts[:-1], sizes)
        codes = np.append(self._codes, 0)[places].astype("<u4")
        codes[starts[1:] - 1] = ord("\n")
        return codes.tobytes().decode("utf-32-le", "surrogatepass"), places

    def labels(self) -> Array:
        """Whether each part only points at something else, as "ㄱ, ㄴ" does."""
        sizes = np.diff(self._offsets)
        text, places = self._lines(np.flatnonzero((sizes > 0) & (sizes <= _LONGEST_LABEL)))
        starts = places[[found.start() for found in _patterns()[1].finditer(text)]]
        return np.isin(self._offsets[:-1], starts)

    def stock(self, stems: Array) -> Array:
        """The characters of these parts that lie in a stock phrase."""
        text, places = self._lines(stems)
        spans = [found.span() for phrase in _patterns()[0] for found in phrase.finditer(text)]
        starts, ends = np.array(spans, np.int64).reshape(-1, 2).T
        depth = np.bincount(starts, minlength=len(text)) - np.bincount(ends, minlength=len(text))
        return places[np.cumsum(depth) > 0]

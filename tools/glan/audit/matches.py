"""What a layer finds, and what is kept of it."""

from typing import NamedTuple

import numpy as np

from glan.audit.reasons import is_flag
from glan.errors import require
from glan.kernels.arrays import (
    F64,
    I8,
    I64,
    AnyArray,
    Bools,
    chosen_from,
    ranks_in_runs,
    starts_of_runs,
)

MAX_FLAGGED_PAIRS = 50_000_000
REVIEWED_PER_ITEM = 20
"""An item's best pairs for review. More are the same doubt again."""
_TYPES = (np.int64, np.int64, object, np.float64, np.int8, object)


class Matches(NamedTuple):
    items: I64
    rows: I64
    fields: AnyArray
    """Each field's name."""
    scores: F64
    reasons: I8
    passages: AnyArray
    """The matched words, where the item's own letters cannot find them again. Otherwise None."""

    @classmethod
    def join(cls, parts: "list[Matches]") -> "Matches":
        columns = zip([np.empty(0, kind) for kind in _TYPES], *parts, strict=True)
        return cls(*(np.concatenate(column).astype(column[0].dtype) for column in columns))

    @classmethod
    def of(cls, items: I64, rows: I64, fields: AnyArray, scores: F64, reasons: I8) -> "Matches":
        return cls(items, rows, fields, scores, reasons, np.full(len(items), None))

    @property
    def flagged(self) -> Bools:
        return is_flag(self.reasons)

    def where(self, chosen: AnyArray) -> "Matches":
        return chosen_from(self, chosen)

    def best_of_each_item(self, count: int = 1) -> "Matches":
        """Ties go to the lowest row."""
        ranked = self.where(np.lexsort((self.rows, -self.scores, self.items)))
        return ranked.where(ranks_in_runs(starts_of_runs(ranked.items)) < count)

    def one_for_each_pair(self) -> "Matches":
        """By item and row: the strongest reason with its field, and the highest score."""
        ranked = self.where(np.lexsort((-self.scores, -self.reasons, self.rows, self.items)))
        starts = np.flatnonzero(starts_of_runs(ranked.items, ranked.rows))
        scores = np.maximum.reduceat(ranked.scores, starts) if len(starts) else ranked.scores
        return ranked.where(starts)._replace(scores=scores)


class Tally:
    """Each item's best match so far, every flagged one, and its best for review.

    An item starts at row 0, with a score of 0.
    """

    def __init__(self, items: int) -> None:
        zeros = np.zeros(items, np.int64)
        self.best = Matches.of(
            np.arange(items),
            zeros,
            np.full(items, "question", object),
            np.zeros(items),
            zeros.astype(np.int8),
        )
        self._flagged: list[Matches] = []
        self._doubtful: list[Matches] = []
        self._flagged_count = self._doubtful_count = 0

    def add(self, found: Matches, first_row: int) -> None:
        """Call it in row order."""
        found = found._replace(rows=found.rows + first_row)
        better = found.where(found.scores > self.best.scores[found.items]).best_of_each_item()
        for name in Matches._fields:
            getattr(self.best, name)[better.items] = getattr(better, name)
        self._flagged.append(found.where(found.flagged))
        self._flagged_count += len(self._flagged[-1].items)
        require(
            self._flagged_count <= MAX_FLAGGED_PAIRS,
            f"Over {MAX_FLAGGED_PAIRS:,} pairs are flagged, which is the limit. "
            "Remove repeated rows and items first.",
        )
        self._doubtful.append(found.where((found.reasons > 0) & ~found.flagged))
        self._doubtful_count += len(self._doubtful[-1].items)
        if self._doubtful_count > 2 * REVIEWED_PER_ITEM * len(self.best.items):
            self._doubtful = [self._reviewed()]
            self._doubtful_count = len(self._doubtful[0].items)

    def _reviewed(self) -> Matches:
        return Matches.join(self._doubtful).one_for_each_pair().best_of_each_item(REVIEWED_PER_ITEM)

    def matches(self) -> Matches:
        return Matches.join([self.best, *self._flagged, self._reviewed()]).one_for_each_pair()

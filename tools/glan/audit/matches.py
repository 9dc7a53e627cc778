"""What a layer finds, and what is kept of it."""

from typing import NamedTuple, Protocol

import numpy as np

from glan.corpus.batch import Batch
from glan.errors import require
from glan.kernel import Array

MAX_FLAGGED_PAIRS = 50_000_000
_TYPES = (np.int64, np.int64, np.int8, np.float64, np.bool_)


class Matches(NamedTuple):
    items: Array
    rows: Array
    fields: Array
    """Indexes into FIELDS."""
    scores: Array
    flagged: Array

    @classmethod
    def join(cls, parts: "list[Matches]") -> "Matches":
        columns = zip([np.empty(0, kind) for kind in _TYPES], *parts, strict=True)
        return cls(*(np.concatenate(column).astype(column[0].dtype) for column in columns))

    def where(self, chosen: Array) -> "Matches":
        return Matches(*(column[chosen] for column in self))

    def best_of_each_item(self) -> "Matches":
        """Ties go to the lowest row, and then to its question."""
        ranked = self.where(np.lexsort((self.fields, self.rows, -self.scores, self.items)))
        return ranked.where(np.diff(ranked.items, prepend=-1) != 0)


class Tally:
    """Each item's best match so far, and every flagged one. An item starts at row 0, with 0."""

    def __init__(self, items: int) -> None:
        self.best = Matches(np.arange(items), *(np.zeros(items, kind) for kind in _TYPES[1:]))
        self._flagged: list[Matches] = []
        self._flagged_count = 0

    def add(self, found: Matches, first_row: int) -> None:
        """Call it in row order."""
        found = found._replace(rows=found.rows + first_row)
        better = found.where(found.scores > self.best.scores[found.items]).best_of_each_item()
        for column, values in zip(self.best, better, strict=True):
            column[better.items] = values
        self._flagged.append(found.where(found.flagged))
        self._flagged_count += len(self._flagged[-1].items)
        require(
            self._flagged_count <= MAX_FLAGGED_PAIRS,
            f"Over {MAX_FLAGGED_PAIRS:,} pairs are flagged, which is the limit. "
            "Remove repeated rows and items first.",
        )

    def matches(self) -> Matches:
        """One match for each item, row and field, in that order."""
        every = Matches.join([self.best, *self._flagged])
        every = every.where(
            np.lexsort((-every.scores, ~every.flagged, every.fields, every.rows, every.items))
        )
        is_new = [np.diff(key, prepend=-1) != 0 for key in (every.items, every.rows, every.fields)]
        kept = every.where(np.logical_or.reduce(is_new))
        is_best = (kept.rows == self.best.rows[kept.items]) & (
            kept.fields == self.best.fields[kept.items]
        )
        return kept._replace(scores=np.where(is_best, self.best.scores[kept.items], kept.scores))


class Layer(Protocol):
    def detect(self, batch: Batch) -> Matches:
        """Matches in rows that are not the corpus's, judged as the corpus's were."""
        ...

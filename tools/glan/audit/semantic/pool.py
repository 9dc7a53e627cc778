"""The most suspicious passages so far, as many as a token budget could ever encode."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.audit.semantic.passages import rank_passages
from glan.audit.semantic.wording import Screen
from glan.corpus.cells import single
from glan.kernel import Array
from glan.text.arrays import to_arrow, to_numpy
from glan.text.hashing import hash_texts
from glan.text.utf8 import Texts

_BYTES_PER_TOKEN = 8
"""More than any tokenizer fits, so the pool never runs short."""


def _discount(rivals: Array) -> Array:
    """The weight of a passage's score when its item has so many better passages.

    By score alone, a few items of common wording would take the whole budget.
    """
    return (1.0 + rivals) ** -0.25


class Ranking(NamedTuple):
    texts: pa.Array
    """Each pairing of a text and an item once, by falling priority."""
    items: Array
    priorities: Array
    places: pa.Table
    """Every place where they stand."""
    positions: Array
    """For each place, the position of its pairing."""

    def best(self, count: int) -> "Ranking":
        kept = self.positions < count
        return Ranking(
            self.texts[:count],
            self.items[:count],
            self.priorities[:count],
            self.places.filter(to_arrow(kept)),
            self.positions[kept],
        )

    def floors(self, items: int) -> Array:
        """For each item, and last for none, a score below which no passage could join these."""
        held = np.bincount(self.items % (items + 1), minlength=items + 1)
        lowest = self.priorities[-1] if len(self.priorities) else np.inf
        return lowest / _discount(np.maximum(held - 1, 0)) - 1e-9


def _ranking(places: pa.Table) -> Ranking:
    """Ties go by a hash of the pairing, so the order in which passages came does not matter."""
    texts, items = single(places["text"]), to_numpy(places["item"])
    keys = hash_texts(Texts.from_arrow(texts), items.astype(np.uint64))
    _, firsts, pairing_of = np.unique(keys, return_index=True, return_inverse=True)
    items, priorities = items[firsts], to_numpy(places["score"])[firsts]
    by_item = np.lexsort((-priorities, items))
    rivals = np.arange(len(items)) - np.searchsorted(items[by_item], items[by_item])
    priorities[by_item] *= _discount(rivals)
    order = np.argsort(-priorities, stable=True)
    return Ranking(
        texts.take(to_arrow(firsts[order])),
        items[order],
        priorities[order],
        places,
        np.argsort(order)[pairing_of],
    )


class PassagePool:
    """A scan. Without a budget it keeps every passage."""

    def __init__(self, screen: Screen, budget: int | None, questions_only: bool = False) -> None:
        self._rank = self.scanner = partial(rank_passages, screen, questions_only=questions_only)
        self._items, self._room = len(screen.totals), _BYTES_PER_TOKEN * (budget or np.inf)
        self._tables: list[pa.Table] = []
        self._unsorted_bytes, self.passages, self.overflowed = 0, 0, False

    def merge(self, partial_result: tuple[pa.Table, int], first_row: int) -> None:
        table, passages = partial_result
        self._tables.append(table.set_column(1, "row", pc.add(table["row"], first_row)))
        self.passages += passages
        self._unsorted_bytes += table["text"].nbytes
        if self._unsorted_bytes > self._room:
            self.ranked()

    def ranked(self) -> Ranking:
        ranking = _ranking(pa.concat_tables(self._tables))
        filled = np.cumsum(to_numpy(pc.binary_length(ranking.texts)))
        if (fitting := int(np.searchsorted(filled, self._room)) + 1) < len(filled):
            ranking, self.overflowed = ranking.best(fitting), True
            self.scanner = partial(self._rank, floors=ranking.floors(self._items))
        self._tables, self._unsorted_bytes = [ranking.places], 0
        return ranking

    def clear(self) -> None:
        self._tables.clear()

"""The best candidates so far: for each wording, a few distinct texts in each script.

Scripts are kept apart because unrelated text in an item's own language outscores a translation.
A wording with enough texts gets a *floor*, below which the screen no longer sends candidates. The
floor only spares work: the pool ends the same whenever it rises.
"""

import numpy as np
import pyarrow as pa

from glan.kernels.arrays import (
    F32,
    I64,
    ranks_in_runs,
    single,
    starts_of_runs,
    to_arrow,
    to_numpy,
)
from glan.text.texts import Texts, hash_texts

_TOP_SCORE = 2
_STEPS = 10_000
"""Scores have four decimals."""
_WORDINGS_PER_SHARE = 2048
"""Sorting copies the texts, so a large pool is sorted in shares."""


def raise_floors(floors: F32, groups: I64, scores: F32, depths: I64) -> None:
    """To each group's `depths`-th distinct score. A group is twice its wording, plus its script."""
    keys = np.sort(groups << 32 | np.int64(np.rint((_TOP_SCORE - scores) * _STEPS)))
    keys = keys[starts_of_runs(keys)]
    last = keys[ranks_in_runs(starts_of_runs(keys >> 32)) == depths[keys >> 33] - 1]
    reached = _TOP_SCORE - ((last & 0xFFFFFFFF) + 1) / _STEPS
    floors.flat[last >> 32] = np.maximum(floors.flat[last >> 32], reached)


class Pool:
    def __init__(self, depths: I64, places: int, wanted: I64) -> None:
        """It keeps `depths` texts for each wanted wording and script, and `places` rows of each."""
        self.depths, self._places = depths, places
        self.floors: F32 = np.full((len(depths), 2), np.inf, np.float32)
        self.floors[wanted] = -np.inf
        self._shares: list[list[pa.Table]] = [
            [] for _ in range(0, len(depths), _WORDINGS_PER_SHARE)
        ]
        self._waiting = self._held = 0

    def add(self, candidates: pa.Table) -> None:
        if "hash" not in candidates.column_names:
            texts = Texts.from_arrow(single(candidates["text"]))
            hashes = hash_texts(texts, np.zeros(texts.rows, np.uint64))
            candidates = candidates.append_column("hash", to_arrow(hashes))
        shares = to_numpy(candidates["wording"]) // _WORDINGS_PER_SHARE
        for number, tables in enumerate(self._shares):
            tables.append(candidates.filter(to_arrow(shares == number)))
        self._waiting += candidates.num_rows
        if self._waiting > self._held // 4:
            self.best()

    def best(self) -> pa.Table:
        """By wording, script and falling score. The rows of one text are adjacent and ascending."""
        floors = self.floors.copy()  # the screen's threads still read the old ones
        for tables in self._shares:
            tables[:] = [self._best_of(pa.concat_tables(tables), floors)]
        held = pa.concat_tables(tables[0] for tables in self._shares)
        self.floors, self._waiting, self._held = floors, 0, held.num_rows
        return held

    def _best_of(self, table: pa.Table, floors: F32) -> pa.Table:
        """Also raises `floors`."""
        names = ("wording", "is_latin", "score", "hash", "row")
        wordings, scripts, scores, hashes, rows = (to_numpy(table[name]) for name in names)
        groups = 2 * wordings + scripts
        order = np.lexsort((rows, hashes, -scores, groups))
        order = order[starts_of_runs(groups[order], scores[order], hashes[order], rows[order])]
        groups, scores = groups[order], scores[order]
        is_new_text = starts_of_runs(groups, scores, hashes[order])
        text_ranks = ranks_in_runs(starts_of_runs(groups[is_new_text]))[np.cumsum(is_new_text) - 1]
        depths = self.depths[groups // 2]
        kept = (text_ranks < depths) & (ranks_in_runs(is_new_text) < self._places)
        last = text_ranks == depths - 1
        floors.flat[groups[last]] = scores[last]
        return table.take(to_arrow(order[kept]))

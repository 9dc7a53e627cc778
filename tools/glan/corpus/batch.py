"""Checked rows, with the views of them that several scans share."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from glan.corpus.cells import single
from glan.kernel import Array
from glan.text.arrays import to_arrow, to_numpy
from glan.text.faults import Faults, find_faults
from glan.text.hashing import hash_texts
from glan.text.loops import first_repeats
from glan.text.normalise import composed
from glan.text.utf8 import Texts

FIELDS = ("question", "answer")


class Turns(NamedTuple):
    """Composed texts of one field, in row order. A conversation has several."""

    texts: Texts
    rows: Array


class Batch:
    def __init__(self, table: pa.Table) -> None:
        self.table = table
        self.rows: int = table.num_rows
        self._composed: dict[str, Texts] = {}

    def column(self, name: str) -> pa.Array:
        return single(self.table[name])

    def texts(self, name: str) -> Texts:
        return Texts.from_arrow(self.column(name))

    def composed(self, field: str) -> Texts:
        if field not in self._composed:
            self._composed[field] = composed(self.texts(field))
        return self._composed[field]

    @property
    def levels(self) -> Array:
        """Each row's level; 0 in a corpus without any."""
        column = self.column("level")
        return np.zeros(self.rows, np.int64) if column.null_count else to_numpy(column)

    @property
    def faults(self) -> Faults:
        # cached_property would make every thread wait on one lock before Python 3.12.
        if not hasattr(self, "_faults"):
            self._faults = find_faults(self.texts("answer"))
        return self._faults

    def loop_starts(self, rows: Array) -> dict[int, int]:
        """`faults.loop_start` for a few rows, without the work for the rest."""
        answers = Texts.from_arrow(self.column("answer").take(to_arrow(rows)))
        return dict(zip(rows.tolist(), first_repeats(answers).tolist(), strict=True))

    def turns(self, field: str) -> Turns:
        """What the audit reads: the assistant's turns are answers, and all others questions."""
        conversations = self.column("messages")
        if conversations.null_count == self.rows:
            return Turns(self.composed(field), np.arange(self.rows))
        spoken = [
            (row, turn["content"])
            for row, (turns, text) in enumerate(
                zip(conversations.to_pylist(), self.column(field).to_pylist(), strict=True)
            )
            for turn in turns or [{"role": None, "content": text}]
            if not turns or (turn["role"] == "assistant") == (field == "answer")
        ]
        rows = np.array([row for row, _ in spoken], np.int64)
        return Turns(composed(Texts.of(text for _, text in spoken)), rows)

    def row_hashes(self) -> Array:
        """A hash of each row's decoded values. A missing tag hashes as an empty one."""
        hashes = self.levels.astype(np.uint64)
        for name in ("question", "subject", "subtopics", "answer"):
            hashes = hash_texts(self.texts(name), hashes)
        conversations = self.column("messages")
        if conversations.null_count < self.rows:
            rows = to_numpy(conversations.is_valid())
            turns = conversations.drop_null().to_pylist()
            joined = ("".join(f"{t['role']}\0{t['content']}\0" for t in each) for each in turns)
            hashes[rows] = hash_texts(Texts.of(joined), hashes[rows])
        return hashes

"""The exact search, which holds the questions in memory."""

import numpy as np

from glan.corpus.batch import Batch
from glan.corpus.reader import Corpus
from glan.dedup.join import candidate_pairs, jaccards
from glan.dedup.sketch import Index, rarities, size_classes, sketch
from glan.errors import require
from glan.kernel import Array, offsets_of
from glan.runtime import usable_memory
from glan.text.utf8 import Texts

_SAMPLE_ROWS = 8192
_ROWS_PER_TASK = 4096


def _questions(batch: Batch) -> Texts:
    return batch.composed("question")


class ExactSearch:
    scanner = staticmethod(_questions)
    recall = 1.0
    packages = ()

    def __init__(self, corpus: Corpus, threshold: float) -> None:
        self._runtime, self._threshold = corpus.runtime, threshold
        self._expected_rows, self._memory = corpus.source.expected_rows() or 0, usable_memory()
        self._data = bytearray()
        self._sizes: list[Array] = []

    def merge(self, partial: Texts, first_row: int) -> None:
        self._data += partial.data.data
        self._sizes.append(np.diff(partial.offsets))
        rows = first_row + partial.rows
        projected = len(self._data) * (max(self._expected_rows / rows, 1) if rows >= 1000 else 1)
        # On Korean, the index is roughly 1.5 times the text at 0.9, and grows as that falls.
        needed = projected * (1 + 15 * min(1 - self._threshold, 0.5))
        require(
            needed < self._memory,
            f"Exact dedup of this corpus needs about {needed / 1e9:.0f} GB, and there are "
            f"{self._memory / 1e9:.0f} GB. Use --method minhash.",
        )

    def pairs(self, rows: Array) -> tuple[Array, Array, Array]:
        """Candidate pairs among these ascending rows, with their exact scores."""
        sizes = np.concatenate(self._sizes)
        texts, self._data = Texts.over(self._data, offsets_of(sizes)), bytearray()
        classes = size_classes(self._threshold, int(sizes.max()))
        rarity = rarities(texts, rows[:: len(rows) // _SAMPLE_ROWS + 1].copy())
        tasks, sketches = np.array_split(rows, len(rows) // _ROWS_PER_TASK + 1), []
        for part in self._runtime.map(lambda task: sketch(texts, task, classes, rarity), tasks):
            sketches.append(part)
            self._runtime.progress("Indexing questions", len(sketches), len(tasks))
        firsts, seconds = candidate_pairs(Index.of(sketches), classes.threshold, self._runtime)
        return firsts, seconds, jaccards(texts, firsts, seconds, self._runtime)

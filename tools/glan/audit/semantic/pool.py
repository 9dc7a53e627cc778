"""The most suspicious passages so far, as many as a token budget could ever encode."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.audit.semantic.passages import rank_passages
from glan.audit.semantic.wording import Screen

_CHARS_PER_TOKEN = 6
"""More than any tokenizer fits, so the pool never runs short."""


class PassagePool:
    """A scan. Without a budget it keeps every passage."""

    def __init__(self, screen: Screen, budget: int | None, questions_only: bool = False) -> None:
        self._rank = partial(rank_passages, screen, questions_only=questions_only)
        self._room = _CHARS_PER_TOKEN * budget if budget else np.inf
        self._tables: list[pa.Table] = []
        self._unsorted_bytes, self.passages, self.floor = 0, 0, 0.0
        self.scanner = partial(self._rank, floor=0.0)

    def merge(self, partial_result: tuple[pa.Table, int], first_row: int) -> None:
        table, passages = partial_result
        self._tables.append(table.set_column(1, "row", pc.add(table["row"], first_row)))
        self.passages += passages
        self._unsorted_bytes += table["text"].nbytes
        if self._unsorted_bytes > 3 * self._room:
            self.ranked()

    def ranked(self) -> tuple[pa.Table, pa.Table]:
        """The distinct texts with their scores, best first, and every place where they stand."""
        places = pa.concat_tables(self._tables)
        encoded = places["text"].combine_chunks().dictionary_encode()
        scores = np.zeros(len(encoded.dictionary))
        np.maximum.at(scores, encoded.indices.to_numpy(), places["score"].to_numpy())
        texts = pa.table({"text": encoded.dictionary, "score": scores})
        texts = texts.sort_by([("score", "descending"), ("text", "ascending")])
        fitting = (
            int(np.searchsorted(np.cumsum(pc.utf8_length(texts["text"]).to_numpy()), self._room))
            + 1
        )
        if fitting < texts.num_rows:
            texts, self.floor = texts.slice(0, fitting), texts["score"][fitting - 1].as_py()
            places = places.filter(pc.field("score") >= self.floor)
            self.scanner = partial(self._rank, floor=self.floor)
        self._tables, self._unsorted_bytes = [places], 0
        return texts, places

    def clear(self) -> None:
        self._tables.clear()

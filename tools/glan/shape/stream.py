"""A split's tables in order, from the corpus's batches, in flat memory."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa

from glan.corpus.batch import Batch
from glan.corpus.reader import Corpus
from glan.shape.plan import Plan
from glan.text.arrays import to_arrow, to_numpy

_PILE_ROWS = 16_384
_TABLE_ROWS = 1024


class SplitStream:
    """Feed it every batch, then drain it. A shuffled split waits on disk, in piles."""

    def __init__(self, plan: Plan, split: str, scratch: Path | None = None) -> None:
        self._plan, self._ids = plan, plan.splits[split]
        self._spill: IO[bytes] | None = None
        if plan.is_shuffled:
            self._positions = np.argsort(self._ids, stable=True)
            self._ids = self._ids[self._positions]
            self._spill = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
        self._piles: dict[int, list[tuple[int, int]]] = defaultdict(list)

    def feed(self, batch: Batch, first_row: int) -> Iterator[pa.Table]:
        start, end = np.searchsorted(self._ids, [first_row, first_row + batch.rows])
        if start == end:
            return
        table = self._plan.table(batch, first_row, self._ids[start:end])
        if self._spill is None:
            yield table
            return
        by_position = np.argsort(self._positions[start:end])
        positions = self._positions[start:end][by_position]
        table = table.take(to_arrow(by_position)).append_column("position", to_arrow(positions))
        piles, firsts, sizes = np.unique(
            positions // _PILE_ROWS, return_index=True, return_counts=True
        )
        for pile, first, size in zip(piles.tolist(), firsts, sizes, strict=True):
            for part in table.slice(first, size).to_batches():
                self._piles[pile].append((self._spill.tell(), self._spill.write(part.serialize())))

    def drain(self) -> Iterator[pa.Table]:
        if self._spill is None:
            return
        schema = self._plan.schema.append(pa.field("position", pa.int64()))
        with self._spill as spill:
            for pile in sorted(self._piles):
                parts = (_read_part(spill, *place, schema) for place in self._piles.pop(pile))
                table = pa.Table.from_batches(parts).combine_chunks()
                order, table = (
                    np.argsort(to_numpy(table["position"])),
                    table.drop_columns("position"),
                )
                for start in range(0, len(order), _TABLE_ROWS):
                    yield table.take(to_arrow(order[start : start + _TABLE_ROWS]))


def _read_part(spill: IO[bytes], offset: int, size: int, schema: pa.Schema) -> pa.RecordBatch:
    spill.seek(offset)
    return pa.ipc.read_record_batch(pa.py_buffer(spill.read(size)), schema)


def split_tables(corpus: Corpus, plan: Plan, split: str, step: str) -> Iterator[pa.Table]:
    stream = SplitStream(plan, split)
    for first_row, batch in corpus.reread(step):
        yield from stream.feed(batch, first_row)
    yield from stream.drain()

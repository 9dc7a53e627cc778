"""A split's tables in order, from the corpus's batches, in flat memory."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa

from glan.corpus.batch import Batch
from glan.corpus.sweep import Swept
from glan.kernels.arrays import I64, table_of, to_arrow, to_numpy
from glan.shape.select import Plan
from glan.shape.transform import shaped, shaped_as_json

_PILE_ROWS = 16_384
_TABLE_ROWS = 1024


class SplitStream:
    """Feed it every batch, then drain it. A shuffled split waits on disk, in piles."""

    def __init__(self, plan: Plan, ids: I64, scratch: Path | None = None) -> None:
        self._plan, self._ids = plan, ids
        self._spill: IO[bytes] | None = None
        if plan.is_shuffled:
            self._positions = np.argsort(self._ids, stable=True)
            self._ids = self._ids[self._positions]
            self._spill = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
        self._schema = plan.schema
        self._piles: dict[int, list[tuple[int, int]]] = defaultdict(list)

    def feed(self, batch: Batch, first_row: int) -> Iterator[pa.Table]:
        start, end = np.searchsorted(self._ids, [first_row, first_row + batch.rows])
        if start == end:
            return
        job = (self._plan, batch, first_row, self._ids[start:end])
        table = (
            table_of(line=shaped_as_json(*job))
            if self._plan.shaper.recipe.as_json
            else shaped(*job)
        )
        if self._spill is None:
            yield table
            return
        by_position = np.argsort(self._positions[start:end])
        positions = self._positions[start:end][by_position]
        table = table.take(to_arrow(by_position)).append_column("position", to_arrow(positions))
        self._schema = table.schema
        piles, firsts, sizes = np.unique(
            positions // _PILE_ROWS, return_index=True, return_counts=True
        )
        for pile, first, size in zip(piles.tolist(), firsts, sizes, strict=True):
            for part in table.slice(first, size).to_batches():
                self._piles[pile].append((self._spill.tell(), self._spill.write(part.serialize())))

    def drain(self) -> Iterator[pa.Table]:
        if self._spill is None:
            return
        with self._spill as spill:
            for pile in sorted(self._piles):
                parts = (_read_part(spill, *place, self._schema) for place in self._piles.pop(pile))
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


def split_tables(swept: Swept, plan: Plan, split: str) -> Iterator[pa.Table]:
    """For a config in JSON, each table has the one column `line`."""
    stream, batches = SplitStream(plan, plan.splits[split]), swept.reread(f"Writing {split}")
    if plan.is_shuffled:  # its piles are written by one thread
        fed: Iterator[Iterable[pa.Table]] = (stream.feed(batch, first) for first, batch in batches)
    else:
        fed = swept.corpus.runtime.map(lambda job: list(stream.feed(job[1], job[0])), batches)
    for tables in fed:
        yield from tables
    yield from stream.drain()

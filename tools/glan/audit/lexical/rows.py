"""Each row's fields folded and end to end, and the way back from a place to its field."""

from typing import NamedTuple

import numpy as np

from glan.corpus.batch import Batch
from glan.kernels.arrays import I64, U16, offsets_of, spans_of
from glan.kernels.compiling import inline
from glan.text.folding import fold_into, fold_table, room_for
from glan.text.spellings import spellings


class FoldedRows(NamedTuple):
    codes: U16
    """The fields in the batch's own order, leaf by leaf."""
    # For each field, in the order of the rows:
    fields: I64
    """Its number in the batch."""
    starts: I64
    """Where it is in `codes`."""
    offsets: I64
    """Where it would be if all the rows stood end to end."""
    first_fields: I64
    """For each row, and one past the last."""

    def row_offsets(self) -> I64:
        return self.offsets[self.first_fields]

    def locate(self, rows: I64, places: I64) -> tuple[I64, I64]:
        """The field that holds each of these places of a row, and the place within that field."""
        absolute = self.row_offsets()[rows] + places
        index = np.searchsorted(self.offsets, absolute, "right") - 1
        index = np.minimum(index, self.first_fields[rows + 1] - 1)
        return self.fields[index], absolute - self.offsets[index]


def fold_rows(batch: Batch) -> FoldedRows:
    leaves = batch.fields.leaves
    codes = room_for(sum(len(leaf.texts.data) for leaf in leaves))
    bounds, used = [np.zeros(1, np.int64)], 0
    for leaf in leaves:
        own = fold_into(leaf.texts, fold_table(), spellings(), codes[used:])
        bounds.append(own[1:] + used)
        used += own[-1]
    starts = np.concatenate(bounds)
    order, first_fields = batch.fields.by_row(batch.rows)
    return FoldedRows(codes, order, starts[order], offsets_of(np.diff(starts)[order]), first_fields)


@inline
def gather_row(rows: FoldedRows, row: int, out: U16) -> int:
    """Write one row's fields end to end, and count the letters."""
    count = 0
    for field in range(rows.first_fields[row], rows.first_fields[row + 1]):
        size = rows.offsets[field + 1] - rows.offsets[field]
        source = rows.codes[rows.starts[field] : rows.starts[field] + size]
        target = out[count : count + size]
        for i in range(size):
            target[i] = source[i]
        count += size
    return count


def rows_end_to_end(rows: FoldedRows) -> tuple[U16, I64]:
    """Every row's letters, and their offsets. For a few rows: `gather_row` is far cheaper."""
    return rows.codes[spans_of(rows.starts, np.diff(rows.offsets))], rows.row_offsets()

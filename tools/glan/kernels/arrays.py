"""Array types by dtype, runs within an array, and the way between numpy and Arrow."""

from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
U8 = NDArray[np.uint8]
U16 = NDArray[np.uint16]
U32 = NDArray[np.uint32]
U64 = NDArray[np.uint64]
I8 = NDArray[np.int8]
I32 = NDArray[np.int32]
I64 = NDArray[np.int64]
F32 = NDArray[np.float32]
F64 = NDArray[np.float64]
AnyArray = NDArray[Any]
Columns = TypeVar("Columns", bound=tuple[Any, ...])


def chosen_from(columns: Columns, chosen: AnyArray | slice) -> Columns:
    """The same elements of each array of a named tuple."""
    return type(columns)(*(column[chosen] for column in columns))


def offsets_of(sizes: AnyArray | list[int]) -> I64:
    """Where each of these consecutive runs starts, and where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:], dtype=np.int64)
    return offsets


def owners_of(offsets: I64) -> I64:
    """For each element, the run that holds it."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def spans_of(starts: AnyArray, sizes: AnyArray) -> I64:
    """The positions in each span, end to end: starts 5, 0 and sizes 2, 1 give 5, 6, 0."""
    offsets = offsets_of(sizes)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], sizes)


def ranks_in_runs(is_first: Bools) -> I64:
    """Each element's place in its run, given which elements start one."""
    places = np.arange(len(is_first))
    return places - np.maximum.accumulate(places * is_first)


def starts_of_runs(*columns: AnyArray) -> Bools:
    """Where any of these sorted columns changes."""
    starts = np.arange(len(columns[0])) == 0
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts  # type: ignore[no-any-return]


def marks_of(positions: AnyArray, size: int) -> Bools:
    marks = np.zeros(size, np.bool_)
    marks[positions] = True
    return marks


def single(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    if pa.types.is_string(column.type):  # together, its chunks may pass 2 GB
        column = column.cast(pa.large_string())
    return pa.concat_arrays([pa.nulls(0, column.type), *column.chunks])


# pyarrow's own converters import pandas, which takes longer than a small command.
def to_arrow(values: AnyArray) -> pa.Array:
    values = np.ascontiguousarray(values)
    data = np.packbits(values, bitorder="little") if values.dtype == np.bool_ else values
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(data)])


def to_numpy(column: pa.Array | pa.ChunkedArray) -> AnyArray:
    """A copy of numbers or booleans. A null becomes zero."""
    array = single(column)
    if pa.types.is_boolean(array.type):
        return to_numpy(array.cast(pa.uint8())).view(np.bool_)
    if array.null_count:
        array = array.fill_null(to_arrow(np.zeros(1, np.uint8)).cast(array.type)[0])
    return np.from_dlpack(array).copy()


def table_of(**columns: AnyArray | pa.Array) -> pa.Table:
    arrays = [to_arrow(c) if isinstance(c, np.ndarray) else c for c in columns.values()]
    return pa.Table.from_arrays(arrays, list(columns))

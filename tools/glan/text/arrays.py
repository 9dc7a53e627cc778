"""Between numpy and Arrow, without the slow import of pandas that pyarrow's converters make."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from glan.kernel import Array
from glan.text.utf8 import Texts


def to_arrow(values: Array) -> pa.Array:
    values = np.ascontiguousarray(values)
    data = np.packbits(values, bitorder="little") if values.dtype == np.bool_ else values
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(data)]
    )


def strings(values: Iterable[str]) -> pa.Array:
    return Texts.of(values).to_arrow()


def to_numpy(array: pa.Array | pa.ChunkedArray) -> Array:
    """A copy of numbers or booleans that hold no null."""
    if isinstance(array, pa.ChunkedArray):
        array = pa.concat_arrays([pa.nulls(0, array.type), *array.chunks])
    if pa.types.is_boolean(array.type):
        return to_numpy(array.cast(pa.uint8())).view(np.bool_)
    return np.from_dlpack(array).copy()

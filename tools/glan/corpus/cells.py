"""A column's cells as checked text, whatever type the file gave them."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from glan.errors import GlanError
from glan.tables.shard import MAX_FIELD_CHARS, Shard
from glan.text.arrays import to_arrow
from glan.text.utf8 import Texts, first_invalid, lengths

TEXT = pa.large_string()


def single(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def text_cells(shard: Shard, table: pa.Table, name: str) -> pa.Array:
    """Valid UTF-8 within the field limit, or null. A list or an object becomes JSON."""
    column = table[name]
    if pa.types.is_nested(column.type):
        cells = [
            None if v is None else json.dumps(v, ensure_ascii=False, default=str)
            for v in _values(shard, column, name)
        ]
        column = pa.chunked_array([cells], TEXT)
    if pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        array = single(column.cast(pa.large_binary())).view(TEXT)
    else:
        array = single(column.cast(TEXT))
    if array.null_count:  # a null may hide bytes, and kernels take it for an empty text
        array = array.take(to_arrow(np.arange(len(array))))
    texts = Texts.from_arrow(array)
    if (row := first_invalid(texts)) >= 0:
        raise GlanError(
            f"{shard.place(row)}: {name!r} holds a lone surrogate or bytes that are not UTF-8. "
            "Correct it, or save the file as UTF-8."
        )
    if len(texts.data) > MAX_FIELD_CHARS and (sizes := lengths(texts)).max() > MAX_FIELD_CHARS:
        raise GlanError(
            f"{shard.place(int(np.argmax(sizes)))}: {name!r} has {sizes.max():,} characters, "
            f"over the limit of {MAX_FIELD_CHARS:,}. Split or shorten it."
        )
    return array


def _values(shard: Shard, column: pa.ChunkedArray, name: str) -> list[Any]:
    try:
        return list(column.to_pylist())
    except UnicodeDecodeError:
        for row, cell in enumerate(column):
            try:
                cell.as_py()
            except UnicodeDecodeError as error:
                raise GlanError(
                    f"{shard.place(row)}: {name!r} holds a lone surrogate or is not UTF-8."
                ) from error
        raise

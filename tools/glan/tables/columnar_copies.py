"""A Parquet or Arrow file again without some of its rows."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from glan.errors import require
from glan.kernels.arrays import Bools, to_arrow
from glan.tables.arrow_types import converted, plain, plain_type
from glan.tables.asides import has_words
from glan.tables.columnar import ARROW_SCHEMA, int96_paths, open_arrow, open_parquet, parquet_tables
from glan.tables.copying import Removal
from glan.tables.records import is_text
from glan.tables.shard import DataFile

_PANDAS = b"pandas"
_UNNAMED_INDEX = "__index_level_0__"


def copy_parquet(file: DataFile, removal: Removal, sink: pa.NativeFile) -> None:
    parquet = open_parquet(file)
    schema, tables = _kept_rows(
        file, parquet.schema_arrow, lambda: parquet_tables(parquet), removal.kept
    )
    codec = parquet.metadata.row_group(0).column(0).compression
    kinds = [json.loads(column.logical_type.to_json()) for column in parquet.schema]
    names = {kind["Type"] for kind in kinds}
    require(
        "Interval" not in names,
        f"{file.label} has a column of intervals, which Arrow would write as bare bytes. "
        "Store it as text or as a number.",
    )
    clock_times = [kind for kind in kinds if kind["Type"] == "Time"]
    with pq.ParquetWriter(
        sink,
        schema,
        compression={"UNCOMPRESSED": "none", "LZ4_RAW": "lz4"}.get(codec, codec),
        # The writer has one setting for all timestamps, and one for all times of day.
        use_deprecated_int96_timestamps=bool(int96_paths(parquet)) and "Timestamp" not in names,
        write_time_adjusted_to_utc=any(kind["isAdjustedToUTC"] for kind in clock_times),
    ) as writer:
        for table in removal.runtime.ahead(tables):
            if table.num_rows:
                writer.write_table(table)
        written = {ARROW_SCHEMA, *(schema.metadata or {})}
        notes = parquet.metadata.metadata or {}
        if others := {key: note for key, note in notes.items() if key not in written}:
            writer.add_key_value_metadata(others)


def copy_arrow(file: DataFile, removal: Removal, sink: pa.NativeFile) -> None:
    opened = open_arrow(file)
    schema, tables = _kept_rows(file, opened.schema, lambda: open_arrow(file).tables, removal.kept)
    with (pa.ipc.new_file if opened.is_feather else pa.ipc.new_stream)(sink, schema) as writer:
        for table in tables:
            writer.write_table(table)


def _kept_rows(
    file: DataFile, schema: pa.Schema, read: Callable[[], Iterable[pa.Table]], kept: Bools
) -> tuple[pa.Schema, Iterator[pa.Table]]:
    unused = _categories_of_removed_rows(schema, read, kept)
    schema, index = _with_index_column(schema, is_shard=bool(file.name))

    def tables() -> Iterator[pa.Table]:
        for first, batch in _numbered(read()):
            marks = kept[first : first + batch.num_rows]
            columns = [
                _filtered(column, marks, unused.get(position))
                for position, column in enumerate(batch.columns)
            ]
            if index is not None:
                columns.append(to_arrow(index.start + index.step * (first + np.flatnonzero(marks))))
            yield pa.Table.from_arrays(columns, schema=schema)

    return schema, tables()


def _numbered(tables: Iterable[pa.Table]) -> Iterator[tuple[int, pa.RecordBatch]]:
    first = 0
    for batch in (batch for table in tables for batch in table.to_batches()):
        yield first, batch
        first += batch.num_rows


def _filtered(column: pa.Array, kept: Bools, unused: pa.Array | None) -> pa.Array:
    # Views may share their buffers with a removed row of another batch.
    if kept.all() and unused is None and plain_type(column.type) == column.type:
        return column
    rows = plain(column).filter(to_arrow(kept))
    if unused is not None:
        words = rows.dictionary.filter(pc.invert(pc.is_in(rows.dictionary, unused)))
        codes = pc.index_in(rows.dictionary, words).take(rows.indices).cast(rows.type.index_type)
        rows = pa.DictionaryArray.from_arrays(codes, words, ordered=rows.type.ordered)
    return converted(rows, column.type)


def _categories_of_removed_rows(
    schema: pa.Schema, read: Callable[[], Iterable[pa.Table]], kept: Bools
) -> dict[int, pa.Array]:
    """By column. A dictionary keeps the text of a row that is filtered out, and so its leak."""
    positions = [
        position
        for position, kind in enumerate(schema.types)
        if pa.types.is_dictionary(kind) and is_text(kind.value_type)
    ]
    of_kept: dict[int, set[str]] = {position: set() for position in positions}
    of_removed: dict[int, set[str]] = {position: set() for position in positions}
    for first, batch in _numbered(read()) if positions else ():
        marks = kept[first : first + batch.num_rows]
        for position in positions:
            column = plain(batch.column(position))
            for texts, chosen in ((of_kept, marks), (of_removed, ~marks)):
                texts[position].update(column.filter(to_arrow(chosen)).unique().to_pylist())
    unused = {
        position: [text for text in texts - of_kept[position] if text and _is_prose(text)]
        for position, texts in of_removed.items()
    }
    return {position: pa.array(texts) for position, texts in unused.items() if texts}


def _is_prose(category: str) -> bool:
    """A short label stays, so that the other labels keep their codes."""
    return len(category) > 8 and has_words(category)


def _with_index_column(schema: pa.Schema, is_shard: bool) -> tuple[pa.Schema, range | None]:
    """pandas stores an evenly spaced index as a range, which cannot have gaps. It becomes a column.

    An unnamed one that merely counts the rows, from 0 or through a folder's shards, is left to
    count them again.
    """
    with suppress(KeyError, TypeError, ValueError):  # not written by pandas, or no range
        notes: dict[str, Any] = json.loads(schema.metadata[_PANDAS])
        (stored,) = notes["index_columns"]
        name = stored["name"]
        index = range(stored["start"], stored["stop"], stored["step"])
        if name is not None or not (is_shard or index == range(len(index))):
            column = _UNNAMED_INDEX if name is None or name in schema.names else str(name)
            notes["index_columns"] = [column]
            notes["columns"].append(
                {
                    "name": name,
                    "field_name": column,
                    "pandas_type": "int64",
                    "numpy_type": "int64",
                    "metadata": None,
                }
            )
            metadata = schema.metadata | {_PANDAS: json.dumps(notes).encode()}
            return schema.append(pa.field(column, pa.int64())).with_metadata(metadata), index
    return schema, None

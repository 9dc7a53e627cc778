"""Parquet and Arrow files."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from glan.errors import require
from glan.kernels.arrays import I64, to_numpy
from glan.tables.asides import Aside
from glan.tables.records import Records
from glan.tables.shard import (
    SHARD_BYTES,
    SHARD_ROWS,
    DataFile,
    Shard,
    numbered,
    rows_per_shard,
    table_shards,
)

ARROW_SCHEMA = b"ARROW:schema"
_OPTIONS = {"pre_buffer": False, "page_checksum_verification": True}


def read_parquet(path: Path, columns: list[str] | None = None) -> pa.Table:
    """A small file, whole. Arrow's threads stay out of it, so none can outlive the command."""
    with pa.OSFile(bytes(path)) as stream:
        return pq.ParquetFile(stream, **_OPTIONS).read(columns, use_threads=False)


def count_rows(file: DataFile) -> int:
    return int(pq.read_metadata(file.open_seekable()).num_rows)


def open_parquet(file: DataFile) -> pq.ParquetFile:
    return _open_with_unit(file)[0]


def _open_with_unit(file: DataFile) -> tuple[pq.ParquetFile, str]:
    """With the unit that holds its INT96 timestamps, which Spark writes.

    Arrow reads those as nanoseconds, which wrap around outside the years 1677 to 2262.
    """
    stream = file.open_seekable()
    opened = partial(pq.ParquetFile, stream, buffer_size=1 << 20, **_OPTIONS)
    fine = opened()
    if not (paths := int96_paths(fine)):
        return fine, "ns"
    coarse = opened(coerce_int96_timestamp_unit="us")
    wraps = has_nanoseconds = False
    for path in paths:
        batches = (each.iter_batches(columns=[path], use_threads=False) for each in (fine, coarse))
        for pair in zip(*batches, strict=True):
            nanoseconds, microseconds = (_ticks(batch.column(0)) for batch in pair)
            wraps |= bool((nanoseconds // 1000 != microseconds).any())
            has_nanoseconds |= bool((nanoseconds != microseconds * 1000).any())
    require(
        not (wraps and has_nanoseconds),
        f"{file.label} has timestamps with nanoseconds, and others outside the years 1677 to 2262. "
        "No type holds both. Save it with microseconds.",
    )
    return (coarse, "us") if wraps else (fine, "ns")


def int96_paths(parquet: pq.ParquetFile) -> list[str]:
    return [column.path for column in parquet.schema if column.physical_type == "INT96"]


def _ticks(nested: pa.Array) -> I64:
    """The timestamps at the end of a column's one path."""
    while pa.types.is_nested(nested.type):
        nested = nested.flatten()[-1] if pa.types.is_struct(nested.type) else nested.values
    return to_numpy(nested.cast(pa.int64()))


def _metadata(schema: pa.Schema, notes: Mapping[bytes, bytes] | None) -> Aside:
    def read() -> list[object]:
        found: list[object] = list(schema.names)
        for holder in (notes, schema.metadata, *(field.metadata for field in schema)):
            for key, note in (holder or {}).items():
                value: object = note.decode(errors="replace")
                with suppress(ValueError, RecursionError):
                    value = json.loads(note)
                if key != ARROW_SCHEMA:
                    found += [key.decode(errors="replace"), value]
        return found

    return Aside("its metadata", read, is_expected=True)


def parquet_tables(parquet: pq.ParquetFile) -> Iterator[pa.Table]:
    """In order, and in pieces of bounded size however large a row group is."""
    meta = parquet.metadata
    size = sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups))
    batches = parquet.iter_batches(rows_per_shard(meta.num_rows, size), use_threads=False)
    return (pa.Table.from_batches([batch]) for batch in batches)


def parquet_shards(file: DataFile, known: frozenset[str]) -> Iterator[Shard | Aside]:
    parquet, unit = _open_with_unit(file)
    meta = parquet.metadata
    yield _metadata(parquet.schema_arrow, meta.metadata)
    groups = [meta.row_group(i) for i in range(meta.num_row_groups)]
    if file.compression or any(
        group.total_byte_size > 8 * SHARD_BYTES or group.num_rows > 16 * SHARD_ROWS
        for group in groups
    ):
        yield from table_shards(file.label, parquet_tables(parquet))
        return
    first = before = rows = size = 0
    for end, group in enumerate(groups, 1):
        rows += group.num_rows
        size += group.total_byte_size
        if 2 * rows >= SHARD_ROWS or 2 * size >= SHARD_BYTES or end == len(groups):
            read = partial(_read_groups, file, meta, unit, range(first, end))
            yield Shard(file.label, read, partial(numbered, "row", before + 1))
            first, before = end, before + rows
            rows = size = 0


def _read_groups(file: DataFile, meta: pq.FileMetaData, unit: str, groups: range) -> Records:
    with file.open() as stream:
        parquet = pq.ParquetFile(
            stream, metadata=meta, coerce_int96_timestamp_unit=unit, **_OPTIONS
        )
        return Records.from_table(parquet.read_row_groups(groups, use_threads=False))


class ArrowFile(NamedTuple):
    schema: pa.Schema
    tables: Iterator[pa.Table]
    is_feather: bool
    """Or else it is a stream, as `save_to_disk` writes."""


def open_arrow(file: DataFile) -> ArrowFile:
    stream = file.open_seekable()
    is_feather = stream.read(6) == b"ARROW1"
    stream.seek(0)
    options = pa.ipc.IpcReadOptions(use_threads=False)
    reader = (pa.ipc.open_file if is_feather else pa.ipc.open_stream)(stream, options=options)
    batches = map(reader.get_batch, range(reader.num_record_batches)) if is_feather else reader
    return ArrowFile(reader.schema, map(_checked, batches), is_feather)


def arrow_shards(file: DataFile, known: frozenset[str]) -> Iterator[Shard | Aside]:
    opened = open_arrow(file)
    yield _metadata(opened.schema, None)
    yield from table_shards(file.label, opened.tables)


def _checked(batch: pa.RecordBatch) -> pa.Table:
    batch.validate(full=True)  # IPC offsets are used as stored, and kernels trust them
    return pa.Table.from_batches([batch])

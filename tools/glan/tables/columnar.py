"""Parquet and Arrow files."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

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

_OPTIONS = {"pre_buffer": False, "page_checksum_verification": True}


def read_parquet(path: Path, columns: list[str] | None = None) -> pa.Table:
    """A small file, whole. Arrow's threads stay out of it, so none can outlive the command."""
    with pa.OSFile(bytes(path)) as stream:
        return pq.ParquetFile(stream, **_OPTIONS).read(columns, use_threads=False)


def open_parquet(file: DataFile) -> pq.ParquetFile:
    return pq.ParquetFile(file.open_seekable(), buffer_size=1 << 20, **_OPTIONS)


def parquet_tables(parquet: pq.ParquetFile) -> Iterator[pa.Table]:
    """In order, and in pieces of bounded size however large a row group is."""
    meta = parquet.metadata
    size = sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups))
    batches = parquet.iter_batches(rows_per_shard(meta.num_rows, size), use_threads=False)
    return (pa.Table.from_batches([batch]) for batch in batches)


def parquet_shards(file: DataFile, known: frozenset[str]) -> Iterator[Shard]:
    parquet = open_parquet(file)
    meta = parquet.metadata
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
            read = partial(_read_groups, file, meta, range(first, end))
            yield Shard(file.label, read, partial(numbered, "row", before + 1))
            first, before = end, before + rows
            rows = size = 0


def _read_groups(file: DataFile, meta: pq.FileMetaData, groups: range) -> Records:
    with file.open() as stream:
        parquet = pq.ParquetFile(stream, metadata=meta, **_OPTIONS)
        return Records.from_table(parquet.read_row_groups(groups, use_threads=False))


def open_arrow(file: DataFile) -> tuple[pa.Schema, Iterator[pa.Table], bool]:
    """The schema and tables, and whether it is Feather's layout or `save_to_disk`'s stream."""
    stream = file.open_seekable()
    is_feather = stream.read(6) == b"ARROW1"
    stream.seek(0)
    options = pa.ipc.IpcReadOptions(use_threads=False)
    reader = (pa.ipc.open_file if is_feather else pa.ipc.open_stream)(stream, options=options)
    batches = map(reader.get_batch, range(reader.num_record_batches)) if is_feather else reader
    return reader.schema, map(_checked, batches), is_feather


def arrow_shards(file: DataFile, known: frozenset[str]) -> Iterator[Shard]:
    return table_shards(file.label, open_arrow(file)[1])


def _checked(batch: pa.RecordBatch) -> pa.Table:
    batch.validate(full=True)  # IPC offsets are used as stored, and kernels trust them
    return pa.Table.from_batches([batch])

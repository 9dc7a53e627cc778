"""Parquet and Arrow files."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from glan.tables.shard import (
    SHARD_BYTES,
    SHARD_ROWS,
    DataFile,
    Shard,
    keyed,
    row_after,
    rows_per_shard,
    table_shards,
    wanted,
)

_OPTIONS = {"pre_buffer": False, "page_checksum_verification": True}


def parquet_shards(file: DataFile, known: frozenset[str]) -> Iterator[Shard]:
    with file.open() as stream:
        seekable = stream.seekable()
    parquet = pq.ParquetFile(file.open_seekable(), buffer_size=1 << 20, **_OPTIONS)
    meta, names = parquet.metadata, parquet.schema_arrow.names
    columns = [names[i] for i in wanted(file.label, names, known)]
    groups = [meta.row_group(i) for i in range(meta.num_row_groups)]
    if not seekable or any(
        group.total_byte_size > 8 * SHARD_BYTES or group.num_rows > 16 * SHARD_ROWS
        for group in groups
    ):
        step = rows_per_shard(meta.num_rows, sum(group.total_byte_size for group in groups))
        batches = parquet.iter_batches(step, columns=columns, use_threads=False)
        yield from table_shards(file.label, map(pa.table, batches), known)
        return
    first = before = rows = size = 0
    for end, group in enumerate(groups, 1):
        rows, size = rows + group.num_rows, size + group.total_byte_size
        if 2 * rows >= SHARD_ROWS or 2 * size >= SHARD_BYTES or end == len(groups):
            read = partial(_read_groups, file, meta, range(first, end), columns)
            yield Shard(file.label, read, partial(row_after, before))
            first, before, rows, size = end, before + rows, 0, 0


def _read_groups(
    file: DataFile, meta: pq.FileMetaData, groups: range, columns: list[str]
) -> pa.Table:
    with file.open() as stream:
        parquet = pq.ParquetFile(stream, metadata=meta, **_OPTIONS)
        return keyed(parquet.read_row_groups(groups, columns, use_threads=False))


def parquet_rows(file: DataFile) -> int:
    return int(pq.read_metadata(file.open_seekable()).num_rows)


def arrow_shards(file: DataFile, known: frozenset[str]) -> Iterator[Shard]:
    """Both IPC layouts: Feather's file and the stream that `save_to_disk` writes."""
    with file.open_seekable() as stream:
        is_file = stream.read(6) == b"ARROW1"
        stream.seek(0)
        if is_file:
            reader = pa.ipc.open_file(stream)
            batches = map(reader.get_batch, range(reader.num_record_batches))
        else:
            batches = pa.ipc.open_stream(stream)
        yield from table_shards(file.label, map(_checked, batches), known)


def _checked(batch: pa.RecordBatch) -> pa.Table:
    batch.validate(full=True)  # IPC offsets are used as stored, and kernels trust them
    return pa.table(batch)

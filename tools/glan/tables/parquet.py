"""Parquet whose bytes depend on its rows alone, not on how they arrived."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from glan.digests import sha256
from glan.errors import GlanError, first_line
from glan.files import flush
from glan.kernels.arrays import (
    I64,
    to_numpy,
)

GROUP_ROWS = 1000
GROUP_BYTES = 16 << 20
"""The Hub's viewer wants small row groups, and a group waits in memory until it is full."""
_LABELS = ("subject", "level", "clipped", "length_bucket", "domain")
"""Columns of few values. A dictionary or statistics would only slow the others down."""


class Written(NamedTuple):
    path: Path
    rows: int
    sha256: str


def parquet_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        pa.OSFile(bytes(path), "wb"),
        schema,
        compression="zstd",
        use_dictionary=[name for name in schema.names if name in _LABELS],
        write_statistics=[name for name in schema.names if name in (*_LABELS, "id")],
        write_page_index=True,
        write_page_checksum=True,
        store_schema=False,
    )


def _text_bytes(table: pa.Table) -> I64:
    """Each row's bytes of text. Chat turns do not count, since `sft` has a budget."""
    texts = (column for column in table.columns if pa.types.is_string(column.type))
    sizes = (to_numpy(pc.binary_length(column)) for column in texts)
    return sum(sizes, np.zeros(table.num_rows, np.int64))


class SplitWriter:
    """Writes on any thread. Once `stop` has returned, it touches no file again."""

    def __init__(self, stem: Path, schema: pa.Schema, file_rows: int) -> None:
        self._file_rows = file_rows
        self._stem, self._waiting = stem, pa.Table.from_batches([], schema)
        self._writer: pq.ParquetWriter | None = None
        self._rows, self._stopped, self._writing = 0, False, Lock()
        self.files: list[Written] = []

    def write(self, tables: Iterator[pa.Table]) -> None:
        for table in tables:
            self._waiting = pa.concat_tables([self._waiting, table])
            while rows := self._full_group():
                self._write_group(rows)

    def finish(self) -> None:
        self._write_group(self._waiting.num_rows, is_last=True)

    def stop(self) -> None:
        """Waits for one row group at most."""
        self._stopped = True
        with self._writing, suppress(OSError):  # the failure that led here is the one to report
            self._close()

    @property
    def _path(self) -> Path:
        return self._stem.with_name(f"{self._stem.name}-{len(self.files)}")

    def _full_group(self) -> int:
        """How many of the waiting rows fill a row group, or 0."""
        filled = np.cumsum(_text_bytes(self._waiting.slice(0, GROUP_ROWS)))
        rows = min(int(np.searchsorted(filled, GROUP_BYTES)) + 1, GROUP_ROWS)
        return rows if rows <= len(filled) else 0

    def _write_group(self, rows: int, is_last: bool = False) -> None:
        group, self._waiting = self._waiting.slice(0, rows), self._waiting.slice(rows)
        with self._writing:
            if self._stopped:
                raise CancelledError
            if group.num_rows:
                self._writer = self._writer or parquet_writer(self._path, group.schema)
                try:
                    self._writer.write_table(group.combine_chunks())
                except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
                    raise GlanError(
                        f"Parquet cannot hold a value of the source: {first_line(error)}. "
                        "Store its column as text."
                    ) from error
                self._rows += group.num_rows
            if self._rows >= self._file_rows or (is_last and self._rows):
                self._close()
                flush(self._path)
                self.files.append(Written(self._path, self._rows, sha256(self._path)))
                self._rows = 0

    def _close(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            with writer.where:
                writer.close()

"""Parquet whose bytes depend on its rows alone, not on how they arrived."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from glan.files import sha256
from glan.release.folder import flush

GROUP_ROWS = 1000
"""The Hub's viewer wants small row groups."""
FILE_ROWS = 100_000
_FREE_TEXT = {"question", "answer", "subtopics", "prompt", "completion", "messages", "id"}


class Written(NamedTuple):
    path: Path
    rows: int
    sha256: str


def parquet_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        pa.OSFile(bytes(path), "wb"),
        schema,
        compression="zstd",
        use_dictionary=[name for name in schema.names if name not in _FREE_TEXT],
        write_statistics=[name for name in schema.names if name not in _FREE_TEXT - {"id"}],
        write_page_index=True,
        write_page_checksum=True,
        store_schema=False,
    )


class SplitWriter:
    """Writes on any thread. Once `stop` has returned, it touches no file again."""

    def __init__(self, stem: Path, schema: pa.Schema) -> None:
        self._stem, self._waiting = stem, pa.Table.from_batches([], schema)
        self._writer: pq.ParquetWriter | None = None
        self._rows, self._stopped, self._writing = 0, False, Lock()
        self.files: list[Written] = []

    def write(self, tables: Iterator[pa.Table]) -> None:
        for table in tables:
            self._waiting = pa.concat_tables([self._waiting, table])
            while self._waiting.num_rows >= GROUP_ROWS:
                self._write_group()

    def finish(self) -> None:
        self._write_group(is_last=True)

    def stop(self) -> None:
        """Waits for one row group at most."""
        self._stopped = True
        with self._writing, suppress(OSError):  # the failure that led here is the one to report
            self._close()

    @property
    def _path(self) -> Path:
        return self._stem.with_name(f"{self._stem.name}-{len(self.files)}")

    def _write_group(self, is_last: bool = False) -> None:
        group, self._waiting = self._waiting.slice(0, GROUP_ROWS), self._waiting.slice(GROUP_ROWS)
        with self._writing:
            if self._stopped:
                raise CancelledError
            if group.num_rows:
                self._writer = self._writer or parquet_writer(self._path, group.schema)
                self._writer.write_table(group.combine_chunks())
                self._rows += group.num_rows
            if self._rows >= FILE_ROWS or (is_last and self._rows):
                self._close()
                flush(self._path)
                self.files.append(Written(self._path, self._rows, sha256(self._path)))
                self._rows = 0

    def _close(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            with writer.where:
                writer.close()

"""A corpus, and the single pass over it that feeds any number of scans."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.corpus.batch import Batch
from glan.corpus.columns import SCHEMA, Columns, no_rows
from glan.corpus.options import PUBLISHED, SourceOptions
from glan.errors import GlanError, require
from glan.kernel import Array, offsets_of
from glan.manifest.common import SourceInfo
from glan.runtime import Runtime
from glan.tables.shard import Shard
from glan.tables.source import Source, open_source
from glan.text.arrays import to_arrow

Scanner = Callable[[Batch], Any]


class Scan(Protocol):
    """`scanner` turns a batch into a partial result anywhere; `merge` gets those in row order.

    `merge` may swap in a faster scanner, so long as it gives the same final result.
    """

    @property
    def scanner(self) -> Scanner: ...

    def merge(self, partial: Any, first_row: int) -> None: ...


class _Scanned(NamedTuple):
    hashes: Array
    filled: list[bool]
    without_level: str | None
    partials: list[Any]


def _scan_shard(columns: Columns, shard: Shard, *scanners: Scanner) -> _Scanned | None:
    batch = Batch(columns.read(shard))
    if not batch.rows:
        return None
    filled = [column.null_count < batch.rows for column in batch.table.columns]
    levels, without_level = batch.column("level"), None
    if levels.null_count:
        without_level = shard.place(pc.indices_nonzero(levels.is_null())[0].as_py())
    return _Scanned(batch.row_hashes(), filled, without_level, [scan(batch) for scan in scanners])


@dataclass
class Corpus:
    source: Source
    options: SourceOptions = field(default_factory=SourceOptions)
    runtime: Runtime = field(default_factory=Runtime)
    known_info: SourceInfo | None = None
    _shard_rows: list[int] = field(default_factory=list)

    @classmethod
    def open(cls, source: Any, options: SourceOptions, runtime: Runtime) -> "Corpus":
        narrowed = (options.source_config, options.source_split, options.revision)
        return cls(
            open_source(PUBLISHED if source is None else source, *narrowed), options, runtime
        )

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.options.question_column, self.options.answer_column)

    @property
    def info(self) -> SourceInfo:
        """The corpus's identity, which costs a pass if none has been made."""
        return self.known_info or self.sweep([], "Reading")

    def identity(self) -> list[Any]:
        """All that `info` depends on, at the cost of hashing the stored bytes."""
        source = self.source
        return [source.name, source.revision, source.content_digest(), self.options]

    def sweep(self, scans: Sequence[Scan], step: str) -> SourceInfo:
        """Check and fingerprint every row, and run the scans over them."""
        digest, rows, without_level = hashlib.sha256(), 0, None
        filled = np.zeros(len(SCHEMA), np.bool_)
        total = self.known_info.rows if self.known_info else self.source.expected_rows()
        jobs = (
            (self.columns, shard, *(scan.scanner for scan in scans)) for shard in self._shards()
        )
        self._shard_rows = []
        for scanned in self.runtime.spread(_scan_shard, jobs):
            self._shard_rows.append(len(scanned.hashes) if scanned else 0)
            if not scanned:
                continue
            filled |= scanned.filled
            without_level = without_level or scanned.without_level
            if without_level and filled[SCHEMA.get_field_index("level")]:
                raise GlanError(
                    f"{without_level}: the level is missing. Write an integer such as 300."
                )
            for scan, partial in zip(scans, scanned.partials, strict=True):
                scan.merge(partial, rows)
            digest.update(scanned.hashes.astype("<u8").tobytes())
            rows += len(scanned.hashes)
            self.runtime.progress(step, rows, total)
        self._require_rows(rows)
        self.runtime.progress(step, rows, rows)
        info = SourceInfo(
            name=self.source.name,
            revision=self.source.revision,
            rows=rows,
            fingerprint=digest.hexdigest(),
            columns=list(compress(SCHEMA.names, filled)),
            options={k: v for k, v in vars(self.options).items() if v and k != "revision"},
        )
        require(
            self.known_info in (None, info),
            f"{info.name} changed while it was being read. Run again.",
        )
        self.known_info = info
        return info

    def batches(self) -> Iterator[Batch]:
        tables = self.runtime.map(self.columns.read, self._shards())
        return (Batch(table) for table in tables if table.num_rows)

    def reread(self, step: str) -> Iterator[tuple[int, Batch]]:
        """Each batch with its first row. Fails if the rows are not those that were swept."""
        digest, rows, info = hashlib.sha256(), 0, self.info
        changed = f"{info.name} changed while it was being read. Run again."
        for batch in self.batches():
            require(rows + batch.rows <= info.rows, changed)
            yield rows, batch
            digest.update(batch.row_hashes().astype("<u8").tobytes())
            rows += batch.rows
            self.runtime.progress(step, rows, info.rows)
        require(digest.hexdigest() == info.fingerprint, changed)

    def head(self, rows: int) -> Batch:
        """The first rows, the same whatever the file's format."""
        tables: list[pa.Table] = []
        for shard in self._shards():
            tables.append(self.columns.read(shard))
            if sum(map(len, tables)) >= rows:
                break
        self._require_rows(sum(map(len, tables)))
        return Batch(pa.concat_tables(tables).slice(0, rows).combine_chunks())

    def take(self, ids: Array) -> pa.Table:
        """The rows with these ascending ids. Shards without any are not parsed."""
        if not self._shard_rows:
            self.sweep([], "Reading rows")
        starts = offsets_of(np.array(self._shard_rows))
        parts = np.split(ids, np.searchsorted(ids, starts[1:-1]))
        jobs = zip(self._shards() if len(ids) else (), parts, starts, strict=False)

        def rows_of(job: tuple[Shard, Array, int]) -> pa.Table:
            shard, wanted, first = job
            return self.columns.read(shard).take(to_arrow(wanted - first))

        tables = self.runtime.map(rows_of, (job for job in jobs if len(job[1])))
        return pa.concat_tables([no_rows(), *tables]).combine_chunks()

    def subset(self, ids: Array) -> "Corpus":
        return Corpus(Source(self.source.name, data=self.take(ids)), runtime=self.runtime)

    def _shards(self) -> Iterator[Shard]:
        return self.source.shards(self.columns.known)

    def _require_rows(self, rows: int) -> None:
        label = self.source.files[0].label if len(self.source.files) == 1 else self.source.name
        require(rows, f"{label} is empty: it has no rows. Check the file, or its export.")


def sample_ids(population: int, size: int, seed: int) -> Array:
    """A seeded sample without replacement, ascending."""
    return np.sort(
        np.random.default_rng(seed).choice(population, min(size, population), replace=False)
    )

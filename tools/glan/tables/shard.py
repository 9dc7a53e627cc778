"""What every format's reader takes and gives."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath

import pyarrow as pa

from glan.errors import GlanError, first_line, require

SHARD_ROWS = 4096
SHARD_BYTES = 16 << 20
MAX_FIELD_CHARS = 10_000_000
MAX_RECORD_BYTES = 128 << 20
HEADER_SEARCH_ROWS = 50

COMPRESSIONS = {".gz": "gzip", ".gzip": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bz2"}


def format_suffix(name: str) -> str:
    """`.jsonl` for `Train.JSONL.gz`."""
    path = PurePath(name.lower())
    return (PurePath(path.stem) if path.suffix in COMPRESSIONS else path).suffix


@dataclass(frozen=True)
class DataFile:
    path: Path
    label: str
    """The file as messages name it. Its ending gives the format."""

    def open(self) -> pa.NativeFile:
        compression = COMPRESSIONS.get(PurePath(self.label.lower()).suffix)
        return pa.input_stream(pa.OSFile(bytes(self.path)), compression=compression)

    def open_seekable(self) -> pa.NativeFile:
        stream = self.open()
        return stream if stream.seekable() else pa.BufferReader(stream.read_buffer())


@dataclass(frozen=True)
class Shard:
    """Consecutive rows, read on whichever thread or machine takes them."""

    label: str
    read: Callable[[], pa.Table]
    position: Callable[[int], str]
    """Where a row of the shard stands in its file, as "line 12" or "row 12"."""

    def table(self) -> pa.Table:
        with reading(self.label):
            return self.read()

    def place(self, row: int) -> str:
        return f"{self.label}, {self.position(row)}"


@contextmanager
def reading(label: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, EOFError) as error:
        raise GlanError(
            f"{label} cannot be read: {first_line(error)}. "
            "If it is truncated or corrupt, copy or export it again."
        ) from error


def row_after(before: int, row: int) -> str:
    return f"row {before + row + 1}"


def table_shards(label: str, tables: Iterable[pa.Table], known: frozenset[str]) -> Iterator[Shard]:
    """Shards of tables that are already in memory, or that can only be read in order."""
    before = 0
    for whole in tables:
        table = whole.select(wanted(label, whole.column_names, known))
        step = rows_per_shard(table.num_rows, table.nbytes)
        for start in range(0, table.num_rows, step):
            yield Shard(
                label, partial(keyed, table.slice(start, step)), partial(row_after, before + start)
            )
        before += table.num_rows


def rows_per_shard(rows: int, size: int) -> int:
    return max(1, min(SHARD_ROWS, rows * SHARD_BYTES // max(size, 1)))


def column_key(name: object) -> str:
    """A column's name without its letter case, stray spaces or byte-order mark."""
    return unicodedata.normalize("NFKC", str(name)).strip().strip("\ufeff").casefold()


def keyed(table: pa.Table) -> pa.Table:
    return table.rename_columns([column_key(name) for name in table.column_names])


def wanted(label: str, names: Sequence[str], known: frozenset[str]) -> list[int]:
    """Positions of the known columns; of all when none is known, so that an error can list them."""
    keys = [column_key(name) for name in names]
    positions = [i for i, key in enumerate(keys) if key in known]
    for i in positions:
        require(keys.count(keys[i]) == 1, f"{label} has two columns named {keys[i]!r}. Rename one.")
    return positions or list(range(len(names)))


def known_among(cells: Iterable[object], known: frozenset[str]) -> int:
    """How much a row looks like the header."""
    return len(known & {column_key(cell) for cell in cells})

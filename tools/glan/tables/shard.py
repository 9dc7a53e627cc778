"""What every format's reader takes and gives."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath

import pyarrow as pa

from glan.errors import GlanError, first_line
from glan.tables.asides import Aside
from glan.tables.records import BadRecords, Records

SHARD_ROWS = 4096
SHARD_BYTES = 16 << 20
MAX_RECORD_BYTES = 128 << 20

COMPRESSIONS = {".gz": "gzip", ".gzip": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bz2"}


def format_suffix(name: str) -> str:
    """`.jsonl` for `Train.JSONL.gz`."""
    path = PurePath(name.lower())
    return (PurePath(path.stem) if path.suffix in COMPRESSIONS else path).suffix


@dataclass(frozen=True)
class DataFile:
    locate: Callable[[], Path]
    """Finds the file on whichever machine asks. A Hub file is downloaded there."""
    label: str
    """The file as messages name it. Its ending gives the format."""
    name: str = ""
    """Its path within its source."""
    encoding: str | None = None
    column_names: tuple[str, ...] = ()
    """For a CSV without a header, from the card that declares it."""

    @classmethod
    def local(cls, path: Path, encoding: str | None = None) -> "DataFile":
        return cls(partial(Path, path.expanduser().absolute()), str(path), encoding=encoding)

    @property
    def path(self) -> Path:
        return self.locate()

    @property
    def compression(self) -> str | None:
        return COMPRESSIONS.get(PurePath(self.label.lower()).suffix)

    def open(self) -> pa.NativeFile:
        return pa.input_stream(pa.OSFile(bytes(self.path)), compression=self.compression)

    def open_seekable(self) -> pa.NativeFile:
        stream = self.open()
        return stream if stream.seekable() else pa.BufferReader(stream.read_buffer())


@dataclass(frozen=True)
class Shard:
    """Consecutive rows, read on whichever thread or machine takes them."""

    label: str
    read: Callable[[], Records]
    positions: Callable[[Sequence[int]], list[str]]
    """Where rows of the shard stand in their file, as "line 12" or "row 12"."""
    spans: Callable[[], list[tuple[int, int]]] | None = None
    """In a text file, the first and last byte of each row, once the text is UTF-8."""
    encoding: str = "utf-8"
    needs_whole_file: bool = False
    """Whether its whole file was parsed to find it, as a JSON document or a workbook is."""

    def places(self, rows: Sequence[int]) -> list[str]:
        return [f"{self.label}, {position}" for position in self.positions(rows)]

    def place(self, row: int) -> str:
        return self.places([row])[0]

    def records(self) -> Records:
        with self.naming_faults():
            return self.read()

    @contextmanager
    def naming_faults(self) -> Iterator[None]:
        """Errors about this shard's rows come out with the file's name and the rows' lines."""
        with self.placing_records(), reading(self.label):
            yield

    @contextmanager
    def placing_records(self) -> Iterator[None]:
        try:
            yield
        except BadRecords as error:
            raise error.placed(self.places) from None


Reader = Callable[[DataFile, frozenset[str]], Iterator[Shard | Aside]]
"""Takes a file, and the column names that the caller knows, which help to find a header."""


@contextmanager
def reading(label: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise GlanError(
            f"{label} is not there. With --ray, each worker needs a local source at the same path."
        ) from error
    except (pa.ArrowException, OSError, EOFError, UnicodeDecodeError) as error:
        raise GlanError(
            f"{label} cannot be read: {first_line(error)}. "
            "If it is truncated or corrupt, copy or export it again."
        ) from error


def numbered(word: str, first: int, rows: Sequence[int]) -> list[str]:
    """Positions of rows that are simply counted, from `first`."""
    return [f"{word} {first + row}" for row in rows]


def table_shards(label: str, tables: Iterable[pa.Table]) -> Iterator[Shard]:
    """Shards of tables that are already in memory, or that can only be read in order."""
    before = 0
    for table in tables:
        step = rows_per_shard(table.num_rows, table.nbytes)
        for start in range(0, table.num_rows, step):
            read = partial(Records.from_table, table.slice(start, step))
            yield Shard(label, read, partial(numbered, "row", before + start + 1))
        before += table.num_rows


def dict_shards(label: str, records: Sequence[object]) -> Iterator[Shard]:
    for start in range(0, len(records), SHARD_ROWS):
        read = partial(Records.from_dicts, records[start : start + SHARD_ROWS])
        yield Shard(label, read, partial(numbered, "record", start + 1))


def rows_per_shard(rows: int, size: int) -> int:
    return max(1, min(SHARD_ROWS, rows * SHARD_BYTES // max(size, 1)))

"""One way in for a file, a folder, a Hub id, a Dataset or a DataFrame."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import xxhash

from glan.errors import GlanError, require
from glan.files import digest_of, quick_digest
from glan.tables.columnar import parquet_rows
from glan.tables.formats import READERS, file_shards
from glan.tables.layout import Listing
from glan.tables.records import record_shards
from glan.tables.shard import SHARD_ROWS, DataFile, Shard, format_suffix, reading, table_shards
from glan.tables.sheets import frame_records


@dataclass(frozen=True)
class Source:
    name: str
    """A Hub id, or a file's or folder's own name: never a local path."""
    files: tuple[DataFile, ...] = ()
    revision: str | None = None
    listing: Listing | None = None
    data: Any = None
    """An Arrow table, a Dataset or a list of records, for a source in memory."""

    def shards(self, known: frozenset[str]) -> Iterator[Shard]:
        """The rows in order, with whichever of the `known` columns the source has."""
        if isinstance(self.data, list):
            yield from record_shards(self.name, self.data, known)
        elif self.data is not None:
            yield from table_shards(self.name, self._tables(), known)
        for file in self.files:
            yield from file_shards(file, known)

    def _tables(self) -> Iterator[pa.Table]:
        if isinstance(self.data, pa.Table):
            yield self.data
        else:
            yield from self.data.with_format("arrow").iter(SHARD_ROWS)

    def expected_rows(self) -> int | None:
        """The row count, where it is known without reading the rows."""
        if self.data is not None:
            return len(self.data)
        if all(file.label.lower().endswith(".parquet") for file in self.files):
            with suppress(pa.ArrowException, OSError):  # reading the rows will report it
                return sum(map(parquet_rows, self.files))
        return None

    def content_digest(self) -> str:
        """Changes whenever the stored bytes do, and costs less than decoding them."""
        if self.data is None:
            with reading(self.name):
                return digest_of(
                    [(format_suffix(f.label), quick_digest(f.path)) for f in self.files]
                )
        if isinstance(self.data, list):
            return digest_of(self.data)
        digest = xxhash.xxh3_128(repr(next(self._tables(), pa.table({})).schema).encode())
        for table in self._tables():
            for batch in table.to_batches(SHARD_ROWS):
                digest.update(batch.serialize())
        return digest.hexdigest()


def open_listing(
    source: str | os.PathLike[str], revision: str | None = None
) -> tuple[Listing, str | None]:
    """A folder's or repo's files, and the repo's commit."""
    path, text = Path(source).expanduser(), os.fspath(source)
    if path.is_dir():
        require(revision is None, f"{text} is a local folder, so it has no --revision.")
        return Listing(text, list(_walk(path)), path.joinpath), None
    is_repo_id = isinstance(source, str) and re.fullmatch(r"\w[\w.-]*/[\w.-]+", text, re.ASCII)
    require(
        is_repo_id and format_suffix(text) not in READERS,
        f"{text}: no such file or folder. Give a path, or a Hub id such as org/name.",
    )
    from glan.tables.hub import hub_listing

    return hub_listing(text, revision)


def _walk(root: Path) -> Iterator[str]:
    def fail(error: OSError) -> None:
        raise GlanError(f"{error.filename} cannot be listed: {error.strerror}.")

    for parent, folders, names in os.walk(root, onerror=fail, followlinks=True):
        # A release inside the source's folder is our output, not more shards.
        folders[:] = [f for f in folders if f[0] != "." and not Path(parent, f, ".glan").is_dir()]
        yield from (Path(parent, name).relative_to(root).as_posix() for name in names)


def listed_files(listing: Listing, names: Sequence[str]) -> tuple[DataFile, ...]:
    return tuple(DataFile(listing.fetch(n).absolute(), f"{listing.label}/{n}") for n in names)


def _printable(name: str) -> str:
    """Under a non-UTF-8 locale, Python hands over a Hangul file name as escaped bytes."""
    return name.encode(errors="surrogateescape").decode(errors="replace")


def open_source(
    source: Any, config: str | None = None, split: str | None = None, revision: str | None = None
) -> Source:
    is_path = isinstance(source, str | os.PathLike)
    path = Path(source).expanduser() if is_path else Path()
    if is_path and not path.is_file():
        listing, commit = open_listing(source, revision)
        files = listed_files(listing, listing.select(config, split))
        return Source(source if commit else _printable(path.resolve().name), files, commit, listing)
    require(
        not (config or split or revision),
        "--source-config, --source-split and --revision apply to a folder or a Hub repo.",
    )
    if is_path:
        return Source(_printable(path.name), (DataFile(path.absolute(), os.fspath(source)),))
    return Source(type(source).__name__, data=_in_memory(source))


def _in_memory(source: Any) -> Any:
    if isinstance(source, pa.Table | list):
        return source
    import datasets
    import pandas

    if isinstance(source, datasets.DatasetDict):
        return datasets.concatenate_datasets(list(source.values()))
    if isinstance(source, datasets.Dataset):
        return source
    require(
        isinstance(source, pandas.DataFrame),
        f"Cannot read a {type(source).__name__}. Give a path, a Hub id, a Dataset or a DataFrame.",
    )
    try:
        return pa.Table.from_pandas(source, preserve_index=False)
    except (pa.ArrowException, ValueError):
        return frame_records(source)

"""One way in for a file, a folder, a Hub id, a Dataset or a DataFrame."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import xxhash

from glan.digests import digest_of, quick_digest
from glan.errors import GlanError, require
from glan.files import RECORD, read_record
from glan.options import Place
from glan.tables.asides import Aside, has_words, texts_in
from glan.tables.columnar import count_rows
from glan.tables.formats import FORMATS, file_shards
from glan.tables.layout import DATA_PATH, Listing
from glan.tables.shard import (
    SHARD_ROWS,
    DataFile,
    Shard,
    dict_shards,
    format_suffix,
    reading,
    table_shards,
)
from glan.tables.splits import role_of

_TOOL_FOLDERS = (".git", ".cache", ".venv", ".ipynb_checkpoints")


@dataclass(frozen=True)
class Part:
    """One file of a source, or its rows in memory."""

    name: str
    """Never a local path."""
    content: Any
    """A DataFile, an Arrow table, a Dataset or a list of dicts."""
    split: str = "train"

    @property
    def file(self) -> DataFile | None:
        return self.content if isinstance(self.content, DataFile) else None

    @property
    def label(self) -> str:
        return self.file.label if self.file else self.name

    def pieces(self, known: frozenset[str]) -> Iterator[Shard | Aside]:
        if self.file:
            return file_shards(self.file, known)
        if isinstance(self.content, list):
            return dict_shards(self.name, self.content)
        return table_shards(self.name, self._tables())

    def shards(self, known: frozenset[str]) -> Iterator[Shard]:
        return (piece for piece in self.pieces(known) if isinstance(piece, Shard))

    def _tables(self) -> Iterator[pa.Table]:
        if isinstance(self.content, pa.Table):
            yield self.content
        else:
            yield from self.content.with_format("arrow").iter(SHARD_ROWS)

    def expected_rows(self) -> int | None:
        """The row count, where it is known without reading the rows."""
        if not self.file:
            return len(self.content)
        if self.label.lower().endswith(".parquet"):
            with suppress(pa.ArrowException, OSError):  # reading the rows will report it
                return count_rows(self.file)
        return None

    def content_digest(self) -> str:
        """Changes whenever the stored bytes do, and costs less than decoding them."""
        if self.file:
            with reading(self.label):
                return digest_of(quick_digest(self.file.path), self.file.column_names)
        if isinstance(self.content, list):
            try:
                return digest_of(self.content)
            except (TypeError, ValueError, RecursionError):  # reading the rows will report it
                return os.urandom(8).hex()
        digest = xxhash.xxh3_128(repr(next(self._tables(), pa.table({})).schema).encode())
        for table in self._tables():
            for batch in table.to_batches(SHARD_ROWS):
                digest.update(batch.serialize())
        return digest.hexdigest()


@dataclass(frozen=True)
class Source:
    name: str
    """A Hub id, or a file's or folder's own name: never a local path."""
    parts: tuple[Part, ...]
    listing: Listing | None = None
    is_narrowed: bool = False
    """The user named a config or a split, and so left the rest of the listing out."""

    @property
    def revision(self) -> str | None:
        return self.listing.commit if self.listing else None

    @property
    def folder(self) -> Path | None:
        return self.listing.fetch("") if self.listing and not self.revision else None

    @property
    def local_path(self) -> Path | None:
        """Of its folder or its one file."""
        file = None if self.listing else self.parts[0].file
        return file.path if file else self.folder

    @property
    def file_names(self) -> set[str]:
        return {part.file.name for part in self.parts if part.file}

    def unread_files(self) -> list[str]:
        """Those that neither give rows nor are audited as loose files."""
        loose = {file.name for file in self.loose_files()}
        return self.listing.others(self.file_names | loose) if self.listing else []

    def loose_files(self) -> list[DataFile]:
        if self.listing is None or self.is_narrowed:
            return []
        return [listed_file(self.listing, name) for name in self.listing.loose_files()]

    def undeclared_files(self) -> list[str]:
        if self.listing is None or self.is_narrowed:
            return []
        return self.listing.undeclared_files(self.file_names)

    def shards(self, known: frozenset[str]) -> Iterator[Shard]:
        return (shard for part in self.parts for shard in part.shards(known))


def open_listing(source: Place, revision: str | None = None) -> Listing:
    path, text = Path(source).expanduser(), os.fspath(source)
    if path.is_dir():
        require(revision is None, f"{text} is a local folder, so it has no --revision.")
        root = path.absolute()
        return Listing(text, list(_walk(root)), partial(Path, root), None, _from_above(root))
    is_repo_id = isinstance(source, str) and re.fullmatch(r"\w[\w.-]*/[\w.-]+", text, re.ASCII)
    require(
        is_repo_id and format_suffix(text) not in FORMATS,
        f"{text}: no such file or folder. Give a path, or a Hub id such as org/name.",
    )
    from glan import hub  # its client is slow to import

    repo = hub.repo_to_read(text, revision)
    # Without its listing, so that a task for another machine stays small.
    return Listing(text, list(repo.files), replace(repo, files={}).fetch, repo.commit)


def _walk(root: Path) -> Iterator[str]:
    def fail(error: OSError) -> None:
        raise GlanError(f"{error.filename} cannot be listed: {error.strerror}.")

    for parent, folders, names in os.walk(root, onerror=fail, followlinks=True):
        folders[:] = [folder for folder in folders if folder not in _TOOL_FOLDERS]
        yield from (Path(parent, name).relative_to(root).as_posix() for name in names)


def _from_above(root: Path) -> frozenset[str]:
    """The config files in this folder that belong to a release one or two folders up."""
    place = root.resolve()
    return frozenset(
        (above / name).relative_to(place).as_posix()
        for above in place.parents[:2]
        for name in read_record(above / RECORD)
        if re.match(DATA_PATH, name) and (above / name).is_relative_to(place)
    )


def own_name(listing: Listing) -> str:
    return listing.label if listing.commit else printable(listing.fetch("").resolve().name)


def listed_file(listing: Listing, name: str) -> DataFile:
    return DataFile(partial(listing.fetch, name), f"{listing.label}/{name}", name)


def listed_parts(
    listing: Listing,
    splits: Mapping[str, str],
    config: str | None = None,
    encoding: str | None = None,
) -> tuple[Part, ...]:
    """A part for each of these files, which are given with their splits."""
    prefix, headings = own_name(listing), listing.column_names(config)
    return tuple(
        Part(
            f"{prefix}/{printable(name)}",
            replace(listed_file(listing, name), encoding=encoding, column_names=headings),
            role_of(split),
        )
        for name, split in splits.items()
    )


def printable(name: str) -> str:
    """Under a non-UTF-8 locale, Python hands over a Hangul file name as escaped bytes."""
    return name.encode(errors="surrogateescape").decode(errors="replace")


def open_source(
    source: Any,
    config: str | None = None,
    split: str | None = None,
    revision: str | None = None,
    encoding: str | None = None,
) -> Source:
    """With `split`, that split's rows are the whole source, and so count as train."""
    if not isinstance(source, str | os.PathLike):
        return Source(type(source).__name__, _in_memory(source, split))
    if Path(source).expanduser().is_file():
        name = printable(Path(source).name)
        return Source(name, (Part(name, DataFile.local(Path(source), encoding)),))
    listing = open_listing(source, revision)
    files = listing.select(config, split)
    splits = dict.fromkeys(files, "train") if split else files
    parts = listed_parts(listing, splits, config, encoding)
    return Source(own_name(listing), parts, listing, is_narrowed=bool(config or split))


def _in_memory(source: Any, split: str | None) -> tuple[Part, ...]:
    name = type(source).__name__
    if isinstance(source, pa.Table | list):
        return (Part(name, source),)
    import datasets
    import pandas

    if isinstance(source, datasets.DatasetDict):
        require(split in (None, *source), f"{name} has no split {split!r}.")
        if split:
            return (Part(name, source[split]),)
        return tuple(Part(f"{name}/{each}", rows, role_of(each)) for each, rows in source.items())
    if isinstance(source, datasets.Dataset):
        return (Part(name, source),)
    require(
        isinstance(source, pandas.DataFrame),
        f"Cannot read a {name}. Give a path, a Hub id, a Dataset or a DataFrame.",
    )
    if source.index.dtype.kind == "O" and any(map(has_words, texts_in(source.index.tolist()))):
        source = source.reset_index(allow_duplicates=True)  # or its text would go unread
    require(source.columns.is_unique, "The DataFrame has two columns of one name. Rename one.")
    try:
        return (Part(name, pa.Table.from_pandas(source, preserve_index=False, nthreads=1)),)
    except (pa.ArrowException, ValueError, OverflowError):  # a column mixes numbers and text
        return (Part(name, source.astype(object).where(source.notna(), None).to_dict("records")),)

"""The file formats, each with its reader and its copier."""

import re
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from glan.errors import GlanError, first_line, require
from glan.tables.asides import Aside
from glan.tables.columnar import arrow_shards, parquet_shards
from glan.tables.columnar_copies import copy_arrow, copy_parquet
from glan.tables.copying import Copier, Removal
from glan.tables.delimited import copy_delimited, delimited_shards
from glan.tables.json_records import copy_json, json_shards
from glan.tables.shard import DataFile, Reader, Shard, format_suffix, reading
from glan.tables.sheets import sheet_shards
from glan.tables.xlsx import copy_xlsx, xlsx_shards


class Format(NamedTuple):
    endings: tuple[str, ...]
    read: Reader
    copy: Copier | None
    first_bytes: bytes | None = None
    """A pattern by which a file without an ending is known."""


_TABLE = (
    Format((".parquet", ".pq", ".parq"), parquet_shards, copy_parquet, rb"PAR1"),
    Format((".arrow", ".feather"), arrow_shards, copy_arrow, rb"ARROW1|\xff{4}"),
    Format(
        (".jsonl", ".ndjson"),
        partial(json_shards, named_lines=True),
        partial(copy_json, named_lines=True),
        rb"(\xef\xbb\xbf)?\s*[{\[]",
    ),
    Format((".json",), json_shards, copy_json),
    Format((".csv", ".tsv", ".txt"), delimited_shards, copy_delimited),  # Excel's "Unicode text"
    Format((".xlsx",), xlsx_shards, copy_xlsx),
    Format((".xls", ".ods"), sheet_shards, None),
)
FORMATS = {ending: format for format in _TABLE for ending in format.endings}


def has_no_ending(name: str) -> bool:
    """As `part-00000` and `train.001`, which Spark and `split` write."""
    return not format_suffix(name).strip(".0123456789")


def format_of(file: DataFile) -> Format:
    if found := FORMATS.get(format_suffix(file.label)):
        return found
    with reading(file.label), file.open() as stream:
        head = stream.read(64)
    for format in _TABLE:
        if format.first_bytes and re.match(format.first_bytes, head):
            return format
    raise GlanError(
        f"{file.label} is in no format that glan reads. Give it one of the endings "
        f"{', '.join(FORMATS)}, plain or with .gz, .zst or .bz2; or move it if it holds no rows."
    )


def file_shards(file: DataFile, known: frozenset[str]) -> Iterator[Shard | Aside]:
    with reading(file.label):
        require(file.path.stat().st_size, f"{file.label} is empty. Export it again, or remove it.")
        yield from format_of(file).read(file, known)


def copier_of(file: DataFile) -> Copier:
    if copier := format_of(file).copy:
        return copier
    raise GlanError(f"glan can read {file.label}, but not write its format. Save it as .xlsx.")


def copy_without(file: DataFile, removal: Removal, target: Path) -> None:
    """In the file's own format, encoding and compression."""
    if removal.kept.all():
        shutil.copyfile(file.path, target)
        return
    with pa.output_stream(pa.OSFile(bytes(target), "wb"), compression=file.compression) as sink:
        try:
            copier_of(file)(file, removal, sink)
        except pa.ArrowException as error:
            raise GlanError(
                f"{file.label} cannot be written again unchanged: {first_line(error)}. "
                "Save it as JSON Lines, or with plainer types."
            ) from error

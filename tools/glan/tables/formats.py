"""Which reader takes which file."""

import re
from collections.abc import Iterator
from functools import partial

from glan.errors import GlanError, require
from glan.tables.columnar import arrow_shards, parquet_shards
from glan.tables.delimited import delimited_shards
from glan.tables.json_records import json_shards
from glan.tables.shard import DataFile, PassedOver, Reader, Shard, format_suffix, reading
from glan.tables.sheets import excel_shards

FORMATS = {
    **dict.fromkeys((".parquet", ".pq", ".parq"), "parquet"),
    **dict.fromkeys((".arrow", ".feather"), "arrow"),
    **dict.fromkeys((".jsonl", ".ndjson"), "lines"),
    ".json": "json",
    **dict.fromkeys((".csv", ".tsv", ".txt"), "delimited"),  # .txt is Excel's "Unicode text"
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "workbook"),
}
_READERS: dict[str, Reader] = {
    "parquet": parquet_shards,
    "arrow": arrow_shards,
    "lines": partial(json_shards, named_lines=True),
    "json": json_shards,
    "delimited": delimited_shards,
    "workbook": excel_shards,
}
_FIRST_BYTES = {
    "parquet": rb"PAR1",
    "arrow": rb"ARROW1|\xff{4}",
    "lines": rb"(\xef\xbb\xbf)?\s*[{\[]",
}


def has_no_ending(name: str) -> bool:
    """As `part-00000` and `train.001`, which Spark and `split` write."""
    return not format_suffix(name).strip(".0123456789")


def format_of(file: DataFile) -> str:
    if found := FORMATS.get(format_suffix(file.label)):
        return found
    with reading(file.label), file.open() as stream:
        head = stream.read(64)
    for name, pattern in _FIRST_BYTES.items():
        if re.match(pattern, head):
            return name
    raise GlanError(
        f"{file.label} is in no format that glan reads. Give it one of the endings "
        f"{', '.join(FORMATS)}, plain or with .gz, .zst or .bz2; or move it if it holds no rows."
    )


def file_shards(file: DataFile, known: frozenset[str]) -> Iterator[Shard | PassedOver]:
    with reading(file.label):
        require(file.path.stat().st_size, f"{file.label} is empty. Export it again, or remove it.")
        yield from _READERS[format_of(file)](file, known)

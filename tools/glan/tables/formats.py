"""Which reader takes which file."""

from collections.abc import Callable, Iterator
from functools import partial

from glan.errors import GlanError, require
from glan.tables.columnar import arrow_shards, parquet_shards
from glan.tables.delimited import delimited_shards
from glan.tables.records import json_shards
from glan.tables.shard import DataFile, Shard, format_suffix, reading
from glan.tables.sheets import excel_shards

READERS: dict[str, Callable[[DataFile, frozenset[str]], Iterator[Shard]]] = {
    ".parquet": parquet_shards,
    ".arrow": arrow_shards,
    ".feather": arrow_shards,
    ".jsonl": partial(json_shards, lines=True),
    ".ndjson": partial(json_shards, lines=True),
    ".json": json_shards,
    ".csv": delimited_shards,
    ".tsv": delimited_shards,
    ".txt": delimited_shards,  # Excel's "Unicode text"
    ".xlsx": excel_shards,
    ".xls": excel_shards,
    ".ods": excel_shards,
}


def file_shards(file: DataFile, known: frozenset[str]) -> Iterator[Shard]:
    reader = READERS.get(format_suffix(file.label))
    if reader is None:
        raise GlanError(
            f"{file.label} is in no format that glan reads. Use {', '.join(READERS)}, "
            "plain or with .gz, .zst or .bz2."
        )
    with reading(file.label):
        require(file.path.stat().st_size, f"{file.label} is empty. Export it again, or remove it.")
        yield from reader(file, known)

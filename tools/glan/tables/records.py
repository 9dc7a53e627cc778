"""JSON, JSON Lines and Python records. A number keeps the digits it was written with."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.json as pjson

from glan.errors import GlanError, require
from glan.tables.blocks import record_blocks, utf8_chunks
from glan.tables.shard import SHARD_ROWS, DataFile, Shard, column_key, keyed, known_among, wanted

MAX_DOCUMENT_BYTES = 2 << 30
_FIRST_LINE = re.compile(rb"\s*([^\n]*)")


def _loads(label: str, data: bytes, line: int) -> Any:
    try:
        return json.loads(data.decode(), parse_int=str, parse_float=str, parse_constant=_constant)
    except json.JSONDecodeError as error:
        at, fault = line + error.lineno - 1, f"not valid JSON ({error.msg}, column {error.colno})"
    except UnicodeDecodeError as error:
        at, fault = line + data.count(b"\n", 0, error.start), "not valid UTF-8"
    except RecursionError:
        at, fault = line, "nested too deeply"
    raise GlanError(f"{label}, line {at}: {fault}. Correct it, or export the file again.")


def _constant(name: str) -> str | None:
    return None if name == "NaN" else name  # Python writes a missing value as NaN


def records_table(
    label: str, records: Sequence[Any], known: frozenset[str], position: Callable[[int], str]
) -> pa.Table:
    """Text columns, in which a list or an object is JSON and a missing key is null."""
    columns: dict[str, list[bytes | None]] = {}
    keys: dict[tuple[str, ...], list[tuple[str, str]]] = {}
    for row, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise GlanError(f"{label}, {position(row)}: expected an object with named columns.")
        if (names := tuple(record)) not in keys:
            keys[names] = [(names[i], column_key(names[i])) for i in wanted(label, names, known)]
        for name, key in keys[names]:
            if key not in columns:
                columns[key] = [None] * len(records)
            if (value := record[name]) is not None:
                text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                # A lone surrogate passes here, and is reported with the other invalid UTF-8.
                columns[key][row] = text.encode(errors="surrogatepass")
    require(columns or not records, f"{label}, {position(0)}: the record is empty.")
    return pa.table({key: pa.array(values, pa.large_binary()) for key, values in columns.items()})


def _lines(block: pa.Buffer, line: int) -> Iterator[tuple[int, bytes]]:
    return (
        (at, text) for at, text in enumerate(block.to_pybytes().splitlines(), line) if text.strip()
    )


def _line_of(block: pa.Buffer, line: int, row: int) -> str:
    return f"line {next(islice(_lines(block, line), row, None), (line,))[0]}"


def _parse_lines(label: str, known: frozenset[str], block: pa.Buffer, line: int) -> pa.Table:
    """Arrow parses a block whose records are all typed like the first. Python parses the rest."""
    with suppress(pa.ArrowException, ValueError, OverflowError, RecursionError):
        first = json.loads(_FIRST_LINE.match(block)[1])  # type: ignore[index]
        if isinstance(first, dict):
            types = {name: _arrow_type(name, value, known) for name, value in first.items()}
            table = pjson.read_json(
                pa.BufferReader(block),
                pjson.ReadOptions(use_threads=False, block_size=len(block) + 1),
                pjson.ParseOptions(pa.schema(types), unexpected_field_behavior="error"),
            )
            return keyed(table.select(wanted(label, table.column_names, known)))
    records = [_loads(label, text, at) for at, text in _lines(block, line)]
    return records_table(label, records, known, partial(_line_of, block, line))


def _arrow_type(name: str, value: Any, known: frozenset[str]) -> pa.DataType:
    if value is None or (isinstance(value, float | bool) and column_key(name) in known):
        return pa.string()  # a float then fails to parse, and Python keeps its digits
    if isinstance(value, str | int) and not isinstance(value, bool):
        return pa.string() if isinstance(value, str) else pa.int64()
    return pa.infer_type([value])


def _record_after(before: int, row: int) -> str:
    return f"record {before + row + 1}"


def _records_in(label: str, document: Any, known: frozenset[str]) -> list[Any]:
    """A list of records, bare or under one key; pandas' columns; or a single record."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if known_among(document, known):
        columns = list(document.values())
        if all(isinstance(column, dict) for column in columns):
            index = dict.fromkeys(key for column in columns for key in column)
            return [{name: column.get(key) for name, column in document.items()} for key in index]
        if len(columns) > 1 and all(
            isinstance(c, list) and len(c) == len(columns[0]) for c in columns
        ):
            return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]
        return [document]
    lists = [k for k, v in document.items() if isinstance(v, list) and v and isinstance(v[0], dict)]
    require(len(lists) < 2, f"{label} holds several lists of records: {lists}. Save each apart.")
    return list(document[lists[0]]) if lists else [document]


def _is_lines(head: bytes) -> bool:
    """An object that ends on its first line, or runs past the head, with another line after it."""
    return re.match(rb"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\S", head) is not None


def json_shards(file: DataFile, known: frozenset[str], lines: bool = False) -> Iterator[Shard]:
    head = next(utf8_chunks(file))
    if _is_lines(head) or (lines and not head.lstrip().startswith(b"[")):
        for block, line in record_blocks(file, _last_line_end):
            read = partial(_parse_lines, file.label, known, block, line)
            yield Shard(file.label, read, partial(_line_of, block, line))
        return
    data = bytearray()
    for chunk in utf8_chunks(file):
        data += chunk
        require(
            max(len(data), file.path.stat().st_size) <= MAX_DOCUMENT_BYTES,
            f"{file.label} is one JSON document of over 2 GiB. Save it as JSON Lines or Parquet.",
        )
    records = (
        _records_in(file.label, _loads(file.label, bytes(data), 1), known) if head.strip() else []
    )
    yield from record_shards(file.label, records, known)


def record_shards(label: str, records: Sequence[Any], known: frozenset[str]) -> Iterator[Shard]:
    for start in range(0, len(records), SHARD_ROWS):
        position = partial(_record_after, start)
        read = partial(records_table, label, records[start : start + SHARD_ROWS], known, position)
        yield Shard(label, read, position)


def _last_line_end(data: bytes, line: int) -> int:
    return data.rfind(b"\n") + 1

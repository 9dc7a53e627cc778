"""JSON Lines, and JSON files that are one document."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json as pjson

from glan.errors import GlanError, first_line, require
from glan.kernels.arrays import I64
from glan.tables.asides import Aside
from glan.tables.blocks import (
    Block,
    after_bom,
    head_of,
    last_line_end,
    record_blocks,
    utf8_chunks,
)
from glan.tables.copying import Removal, copy_text
from glan.tables.documents import records_in
from glan.tables.encodings import ENCODING_ADVICE, TextFile
from glan.tables.json_cuts import without_rows
from glan.tables.records import TOO_DEEP, BadRecords, Records, WrittenNumber
from glan.tables.shard import DataFile, Shard, dict_shards

MAX_DOCUMENT_BYTES = 2 << 30
_SAMPLED_LINES = 24
_DEEPEST_FOR_ARROW = 3
"""Objects within objects: a turn, its tool call, and the call's function."""

_MALFORMED = (ValueError, RecursionError)


class _RepeatedKey(ValueError):
    def __init__(self, key: str) -> None:
        super().__init__(f"an object has the key {key[:80]!r} twice, with different values")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Of a repeated key, JSON's readers keep one value, and the other would go unread."""
    members = dict(pairs)
    if len(members) < len(pairs):
        for key, value in pairs:
            if value != members[key]:
                raise _RepeatedKey(key)
    return members


_decode = json.JSONDecoder(parse_float=WrittenNumber, object_pairs_hook=_object).decode


def _fault(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg}, column {error.colno})"
    if isinstance(error, UnicodeError):
        return f"not valid UTF-8. {ENCODING_ADVICE}"
    return TOO_DEEP if isinstance(error, RecursionError) else first_line(error)


def _lines(block: Block) -> list[tuple[int, int, bytes]]:
    """Each line that is not blank, with its number and its offset in the file."""
    lines = block.data.to_pybytes().splitlines(keepends=True)
    starts = accumulate(map(len, lines), initial=block.offset)
    numbered = enumerate(zip(starts, lines, strict=False), block.line)
    return [(number, start, line) for number, (start, line) in numbered if not line.isspace()]


def _positions(block: Block, rows: Sequence[int]) -> list[str]:
    lines = _lines(block)
    return [f"line {lines[row][0]}" for row in rows]


def _spans(block: Block) -> list[tuple[int, int]]:
    return [(start, start + len(line)) for _, start, line in _lines(block)]


def _parse_lines(block: Block) -> Records:
    with suppress(pa.ArrowException, TypeError, OverflowError, *_MALFORMED):
        return _parse_with_arrow(block)
    records, faults = [], []
    for row, (_, _, line) in enumerate(_lines(block)):
        try:
            records.append(_decode(line.decode()))
        except _MALFORMED as error:
            records.append({})
            faults.append((row, _fault(error)))
    if faults:
        raise BadRecords(faults)
    return Records.from_dicts(records)


def _parse_with_arrow(block: Block) -> Records:
    """Five times as fast. It raises unless every line is an object typed like a sample of them."""
    data = np.frombuffer(block.data, np.uint8)
    bounds: I64 = np.concatenate([[0], np.flatnonzero(data[:-1] == ord("\n")) + 1, [len(data)]])
    if (data[bounds[:-1]] != ord("{")).any():
        raise ValueError("a line is blank, or is no object")
    lines = len(bounds) - 1
    sampled = range(0, lines, lines // _SAMPLED_LINES + 1)
    sample = [json.loads(data[bounds[line] : bounds[line + 1]].tobytes()) for line in sampled]
    table = pjson.read_json(
        pa.BufferReader(block.data),
        pjson.ReadOptions(use_threads=False, block_size=len(data) + 1),
        pjson.ParseOptions(pa.schema(_arrow_type(sample, 0)), unexpected_field_behavior="error"),
    )
    if table.num_rows != lines:
        raise ValueError("a line holds more or less than one object")
    return Records.from_table(table)


def _arrow_type(values: list[Any], depth: int) -> pa.DataType:
    """Raises TypeError for values that Arrow would change.

    It would round the digits of a float, and give a free-form object every other one's keys.
    """
    values = [value for value in values if value is not None]
    kinds = set(map(type, values)) or {str}
    if kinds == {dict} and depth <= _DEEPEST_FOR_ARROW:
        names = dict.fromkeys(name for value in values for name in value)
        members = {name: [value.get(name) for value in values] for name in names}
        if depth or not any(isinstance(v, dict) for column in members.values() for v in column):
            return pa.struct({name: _arrow_type(v, depth + 1) for name, v in members.items()})
    if kinds == {list}:
        return pa.list_(_arrow_type([member for value in values for member in value], depth))
    scalars = {str: pa.string(), int: pa.int64(), bool: pa.bool_()}
    if len(kinds) > 1 or not kinds <= scalars.keys():
        raise TypeError(kinds)
    return scalars[kinds.pop()]


def _holds_lines(text: TextFile, named_lines: bool) -> bool:
    """Either ending is used for either layout, so the content decides."""
    head = head_of(text)
    head = head[after_bom(head) :]
    whole_first_line = re.match(rb"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\S", head)
    return bool(whole_first_line) or (named_lines and not head.lstrip().startswith(b"["))


def _read_document(text: TextFile) -> tuple[str, Any]:
    """Its text and its value."""
    file = text.file
    stored_bytes = file.path.stat().st_size
    data = bytearray()
    for chunk in utf8_chunks(text):
        data += chunk
        require(
            max(len(data), stored_bytes) <= MAX_DOCUMENT_BYTES,
            f"{file.label} is one JSON document of over 2 GiB. Save it as JSON Lines or Parquet.",
        )
    try:
        whole = data.decode()
        del data
        written = whole.removeprefix("\ufeff")
        return whole, _decode(written) if written and not written.isspace() else []
    except _MALFORMED as error:
        line = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise GlanError(f"{file.label}{line}: {_fault(error)}. Correct the file.") from error


def json_shards(
    file: DataFile, known: frozenset[str], named_lines: bool = False
) -> Iterator[Shard | Aside]:
    text = TextFile(file)
    if _holds_lines(text, named_lines):
        for block in record_blocks(text, last_line_end, after_bom(head_of(text))):
            yield Shard(
                file.label,
                partial(_parse_lines, block),
                partial(_positions, block),
                partial(_spans, block),
                text.encoding,
            )
        return
    found = records_in(file.label, _read_document(text)[1], known)
    if beside := found.beside:
        yield Aside(f"keys beside the rows: {', '.join(beside)[:200]}", lambda: beside)
    if ids := found.ids:
        yield Aside("the keys that name the rows", lambda: ids, is_expected=True)
    for shard in dict_shards(file.label, found.records):
        yield replace(shard, encoding=text.encoding, needs_whole_file=True)


def copy_json(
    file: DataFile, removal: Removal, sink: pa.NativeFile, named_lines: bool = False
) -> None:
    text = TextFile(file)
    if _holds_lines(text, named_lines):
        copy_text(file, json_shards(file, removal.known, named_lines), removal, sink)
        return
    whole, document = _read_document(text)
    found = records_in(file.label, document, removal.known)
    sink.write(without_rows(whole, found, removal.kept).encode(text.encoding))

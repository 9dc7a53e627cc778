"""CSV and TSV. Every cell is text, exactly as written.

Python's strict reader defines the result. Arrow's is ten times as fast but lets a stray quote
swallow the rows after it, so it gets only the blocks in which every quote is in its place.
"""

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as pcsv

from glan.kernels.arrays import I64, U8, to_arrow, to_numpy
from glan.tables.asides import Aside
from glan.tables.blocks import Block, after_bom, head_of, last_line_end, record_blocks
from glan.tables.copying import Removal, copy_text
from glan.tables.encodings import TextFile
from glan.tables.header import HEADER_SEARCH_ROWS, find_header, require_header, usual_width
from glan.tables.records import BadRecords, Records, known_among, text_array
from glan.tables.shard import MAX_RECORD_BYTES, DataFile, Shard
from glan.text.texts import TEXT

_SEPARATORS = ",\t;|"
_BLANK = " \t\r\n\f"
"""What Arrow's `\\s` matches. Both readers must skip the very same rows."""
_UNCLOSED = "a quote opens and never closes"
_STRAY = 'text follows a closing quote. Put the whole cell in quotes, and double each " inside it'

csv.field_size_limit(max(MAX_RECORD_BYTES, csv.field_size_limit()))


@dataclass(frozen=True)
class _Dialect:
    separator: str
    padded: bool = False
    """A space follows each separator."""
    quoting: bool = True


class _Row(NamedTuple):
    cells: list[str]
    line: int
    """Counted from 0 within the bytes that were read."""
    start: int
    end: int
    fault: str | None = None


def _rows(data: bytes, dialect: _Dialect, strict: bool = True) -> Iterator[_Row]:
    """Each record that is not blank."""
    lines = data.splitlines(keepends=True)
    offsets = [0, *accumulate(map(len, lines))]
    reader = csv.reader(
        (line.decode(errors="surrogateescape") for line in lines),
        delimiter=dialect.separator,
        skipinitialspace=dialect.padded,
        quoting=csv.QUOTE_MINIMAL if dialect.quoting else csv.QUOTE_NONE,
        strict=strict,
    )
    while (first := reader.line_num) < len(lines):
        try:
            cells, fault = next(reader), None
        except csv.Error as error:
            cells, fault = [], _UNCLOSED if "end of data" in str(error) else _STRAY
        if fault or any(cell.strip(_BLANK) for cell in cells):
            yield _Row(cells, first, offsets[first], offsets[reader.line_num], fault)


def _orderly_quotes(data: U8, dialect: _Dialect) -> I64 | None:
    """Where the quotes are, if each opens a cell, closes one or is doubled. Otherwise None."""
    if dialect.padded:
        return None
    quotes = np.flatnonzero(data == ord('"')) if dialect.quoting else np.empty(0, np.int64)
    opening, closing = quotes[::2], quotes[1::2]
    neighbours = (data[opening[opening > 0] - 1], data[closing[closing < len(data) - 1] + 1])
    allowed = list(f'"\r\n{dialect.separator}'.encode())
    return quotes if np.isin(np.concatenate(neighbours), allowed).all() else None


def _whole_records(dialect: _Dialect, data: U8) -> int:
    end = last_line_end(data)
    quotes = _orderly_quotes(data[:end], dialect)
    if quotes is None:
        rows = _rows(data[:end].tobytes(), dialect)
        return next((row.start for row in rows if row.fault == _UNCLOSED), end)
    while (before := int(np.searchsorted(quotes, end))) % 2:  # that line ends inside a cell
        end = last_line_end(data[: quotes[before - 1] + 1])
    return end


def _find_layout(head: bytes, known: frozenset[str]) -> tuple[_Dialect, list[_Row], int] | None:
    """The dialect, the first rows, and which of them is the header."""
    choices = []
    for separator in _SEPARATORS:
        lenient = _rows(head, _Dialect(separator, padded=True), strict=False)
        rows = list(islice(lenient, 2 * HEADER_SEARCH_ROWS))
        if not rows:
            return None
        cells = [row.cells for row in rows]
        index = find_header(cells, known)
        width = len(cells[index])
        # The right separator gives most rows the header's width.
        regular = width > 1 and width == usual_width(cells[index:])
        names = known_among(cells[index], known)
        is_plain = width > 1 and index == 0 and all(len(row) == width for row in cells[:-1])
        is_plain &= regular and len(cells) > 2
        choices.append(
            ((is_plain, names, regular, -index, width), _Dialect(separator), rows, index)
        )
    _, dialect, rows, index = max(choices, key=lambda choice: choice[0])
    # Spaces after the header's separators are padding only if the first row has them too.
    mark = dialect.separator.encode()
    header, *body = (head[row.start : row.end] for row in rows[index : index + 2])
    padded = 0 < header.count(mark) == header.count(mark + b" ") and all(
        any(cell[:1] == " " for cell in next(_rows(row, dialect, strict=False)).cells[1:])
        for row in body
    )
    return replace(dialect, padded=padded), rows, index


def _is_unquoted(text: TextFile, width: int, offset: int) -> bool:
    """Spreadsheets quote their TSV, and most other programs do not.

    It is unquoted if every line is a whole row, and quoting would break or join some of them.
    """
    has_stray_quote = False
    for block in record_blocks(text, last_line_end, offset):
        for line in block.data.to_pybytes().splitlines():
            if line.count(b"\t") != width - 1 and line.strip():
                return False
            if not has_stray_quote and b'"' in line:
                rows = _rows(line, _Dialect("\t"))
                has_stray_quote = any(len(row.cells) != width for row in rows)
    return has_stray_quote and width > 1


def delimited_shards(file: DataFile, known: frozenset[str]) -> Iterator[Shard | Aside]:
    text = TextFile(file)
    head = head_of(text)
    offset, line = after_bom(head), 1
    layout = _find_layout(head[offset:], known)
    if layout is None:
        return
    dialect, rows, index = layout
    names = list(file.column_names) or rows[index].cells
    if not file.column_names:
        require_header(file.label, [row.cells for row in rows[index:]], known)
        if index:
            above = head[offset : offset + rows[index].start].decode(errors="replace")
            yield Aside(f"the lines above the header in line {rows[index].line + 1}", lambda: above)
        yield Aside("the header", lambda: rows[index].cells, is_expected=True)
        line += len(head[offset : offset + rows[index].end].splitlines())
        offset += rows[index].end
    names = [name.encode(errors="replace").decode() for name in names]
    if dialect.separator == "\t" and _is_unquoted(text, len(names), offset):
        dialect = replace(dialect, quoting=False)
    for block in record_blocks(text, partial(_whole_records, dialect), offset, line):
        yield Shard(
            file.label,
            partial(_parse, dialect, names, block),
            partial(_lines, dialect, block),
            partial(_spans, dialect, block),
            text.encoding,
        )


def copy_delimited(file: DataFile, removal: Removal, sink: pa.NativeFile) -> None:
    copy_text(file, delimited_shards(file, removal.known), removal, sink)


def _lines(dialect: _Dialect, block: Block, wanted: Sequence[int]) -> list[str]:
    rows = list(_rows(block.data.to_pybytes(), dialect))
    return [f"line {block.line + rows[row].line}" for row in wanted]


def _spans(dialect: _Dialect, block: Block) -> list[tuple[int, int]]:
    rows = _rows(block.data.to_pybytes(), dialect)
    return [(block.offset + row.start, block.offset + row.end) for row in rows]


def _parse(dialect: _Dialect, names: list[str], block: Block) -> Records:
    quotes = _orderly_quotes(np.frombuffer(block.data, np.uint8), dialect)
    if quotes is not None and len(quotes) % 2 == 0:
        with suppress(pa.ArrowInvalid):  # a ragged row, which the strict reader will place
            return Records.from_table(_parse_with_arrow(dialect, names, block))
    rows = list(_rows(block.data.to_pybytes(), dialect))
    ragged = f"cells under a header of {len(names)}. Quote each cell that holds a separator"
    faults = [
        (index, row.fault or f"{len(row.cells)} {ragged}")
        for index, row in enumerate(rows)
        if len(row.cells) != len(names)
    ]
    if faults:
        raise BadRecords(faults)
    columns = [text_array([row.cells[index] for row in rows]) for index in range(len(names))]
    return Records.from_table(pa.Table.from_arrays(columns, names))


def _parse_with_arrow(dialect: _Dialect, names: list[str], block: Block) -> pa.Table:
    numbers = [str(index) for index in range(len(names))]
    table = pcsv.read_csv(
        pa.BufferReader(block.data),
        pcsv.ReadOptions(use_threads=False, block_size=len(block.data) + 1, column_names=numbers),
        pcsv.ParseOptions(
            delimiter=dialect.separator, quote_char=dialect.quoting and '"', newlines_in_values=True
        ),
        pcsv.ConvertOptions(column_types=dict.fromkeys(numbers, TEXT), check_utf8=False),
    )
    blank = np.ones(table.num_rows, np.bool_)
    for column in table.columns:
        if blank.any():
            blank &= ~to_numpy(pc.match_substring_regex(column.cast(pa.large_binary()), r"\S"))
    return (table.filter(to_arrow(~blank)) if blank.any() else table).rename_columns(names)

"""CSV and TSV. Every cell is text, exactly as written."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as pcsv

from glan.errors import GlanError
from glan.tables.blocks import count_lines, record_blocks, utf8_chunks
from glan.tables.shard import (
    HEADER_SEARCH_ROWS,
    DataFile,
    Shard,
    column_key,
    known_among,
    wanted,
)

_QUOTED = rb'"[^"]*+(?:""[^"]*+)*+"'
_END = rb"(?:\r\n|\n|\r(?!\Z))"
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n|\n|\r|\Z)")
_SEPARATORS = ",\t;|"


class _StrayQuote(GlanError):
    pass


@dataclass(frozen=True)
class _Layout:
    separator: str
    names: list[str]
    body: int
    """Where the first row under the header starts."""
    padded: bool
    """A space follows each separator."""
    quoting: bool = True

    @property
    def field(self) -> bytes:
        bare = rb"[^%b\r\n]*+" % self.separator.encode()
        pad = b" ?+" if self.padded else b""
        return rb'%b(?:%b|(?!")%b)' % (pad, _QUOTED, bare) if self.quoting else bare

    @property
    def fields(self) -> bytes:
        """Each field of a record but the last."""
        return rb"(?:%b[%b])*+" % (self.field, self.separator.encode())

    @property
    def record(self) -> bytes:
        return self.fields + self.field + _END


def _find_layout(file: DataFile, known: frozenset[str]) -> _Layout | None:
    """The header is the first line that names the most known columns, under any separator."""
    choices, head = [], next(utf8_chunks(file))
    for line in islice(_LINE.finditer(head), HEADER_SEARCH_ROWS):
        text = line[0][:100_000].decode(errors="replace").rstrip("\r\n")
        for separator in _SEPARATORS if text.strip() else "":
            names = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
            padded = 0 < text.count(separator + " ") == text.count(separator)
            rank = (known_among(names, known), len(names) > 1, -line.start(), len(names))
            choices.append((rank, _Layout(separator, names, line.end(), padded)))
    if not choices:
        return None
    layout = max(choices, key=lambda choice: choice[0])[1]
    # Spaces after the header's separators are padding only if the first row has them too.
    padded_row = rb'\s*+(?:%b[%b](?=[ ",;\r\n]))++%b[\r\n]' % (
        layout.field,
        layout.separator.encode(),
        layout.field,
    )
    return replace(
        layout, padded=layout.padded and bool(re.match(padded_row, head[layout.body :] + b"\n"))
    )


def _whole_records(label: str, layout: _Layout, data: bytes, line: int) -> int:
    """Arrow's parser lets a stray quote swallow the rows after it, so quoting is checked here."""
    records = re.match(rb"(?:%b)*+" % layout.record, data)
    end = records.end() if records else 0
    stray = rb"%b ?%b(?!\r?\Z)" % (layout.fields, _QUOTED)
    if layout.quoting and re.compile(stray).match(data, end):
        raise _StrayQuote(
            f"{label}, line {line + count_lines(data[:end])}: text follows a closing quote. "
            'Put the whole cell in quotes, and double each " inside it.'
        )
    return end


def _blocks(file: DataFile, layout: _Layout) -> Iterator[tuple[pa.Buffer, int]]:
    return record_blocks(file, partial(_whole_records, file.label, layout), layout.body)


def delimited_shards(file: DataFile, known: frozenset[str]) -> Iterator[Shard]:
    layout = _find_layout(file, known)
    if layout is None:
        return
    if layout.separator == "\t":  # spreadsheets quote their TSV; most other programs do not
        try:
            for _ in _blocks(file, layout):
                pass
        except _StrayQuote:
            layout = replace(layout, quoting=False)
    columns = wanted(file.label, layout.names, known)
    for block, line in _blocks(file, layout):
        read = partial(_parse, file.label, layout, columns, block, line)
        yield Shard(file.label, read, partial(_line_of, layout, block, line))


def _rows(layout: _Layout, block: pa.Buffer, line: int) -> Iterator[tuple[int, bytes]]:
    """Each record that is not blank, with its line. Only errors need this."""
    for record in re.findall(layout.record, block.to_pybytes()):
        if not _is_blank(record.decode(errors="replace"), layout):
            yield line, record
        line += count_lines(record)


def _is_blank(record: str, layout: _Layout) -> bool:
    return not record.replace(layout.separator, "").replace('""', "").strip()


def _line_of(layout: _Layout, block: pa.Buffer, line: int, row: int) -> str:
    return f"line {next(islice(_rows(layout, block, line), row, None), (line,))[0]}"


def _parse(
    label: str, layout: _Layout, columns: list[int], block: pa.Buffer, line: int
) -> pa.Table:
    data = block
    if layout.padded:
        unpad = rb" ?(%b(?:[%b]|%b))" % (layout.field, layout.separator.encode(), _END)
        data = pa.py_buffer(re.sub(unpad, rb"\1", block.to_pybytes()))
    names = [str(i) for i in range(len(layout.names))]
    try:
        table = pcsv.read_csv(
            pa.BufferReader(data),
            pcsv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
            pcsv.ParseOptions(
                delimiter=layout.separator,
                quote_char=layout.quoting and '"',
                newlines_in_values=True,
                invalid_row_handler=lambda row: "skip" if _is_blank(row.text, layout) else "error",
            ),
            pcsv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        cell = rb"%b(?:[%b]|%b)" % (layout.field, layout.separator.encode(), _END)
        for at, record in _rows(layout, block, line):
            if (cells := len(re.findall(cell, record + b"\n" * record.endswith(b"\r")))) != len(
                names
            ):
                raise GlanError(
                    f"{label}, line {at}: {cells} cells under a header of {len(names)}. "
                    f"Quote each cell that holds {layout.separator!r} or a line break."
                ) from error
        raise
    filled = _filled(table)
    table = table.select(columns).rename_columns([column_key(layout.names[i]) for i in columns])
    return table if pc.all(filled).as_py() else table.filter(filled)


def _filled(table: pa.Table) -> pa.ChunkedArray:
    first, *others = (pc.match_substring_regex(c.cast(pa.binary()), r"\S") for c in table.columns)
    for other in others:
        first = pc.or_(first, other)
    return first

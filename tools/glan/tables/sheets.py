"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from glan.errors import first_line
from glan.tables.asides import Aside
from glan.tables.header import HEADER_SEARCH_ROWS, find_header, require_header
from glan.tables.records import Records, known_among, text_array
from glan.tables.shard import SHARD_ROWS, DataFile, Shard

_NOTES_ROWS = 20
"""Beside other sheets, one with fewer rows and a single unknown column is notes."""


class Sheet(NamedTuple):
    name: str
    cells: list[list[Any]]
    header: int | None
    """An index into `cells`, as are `rows`. None for a sheet of notes."""
    rows: list[int]


def _texts(row: list[Any]) -> list[str]:
    return [str(int(c) if isinstance(c, float) and c.is_integer() else c) for c in row]


def bytes_of(file: DataFile) -> bytes:
    with file.open() as stream:
        return bytes(stream.read())


def read_sheets(workbook: bytes, known: frozenset[str]) -> list[Sheet]:
    """Hidden ones too."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(workbook))
        grids = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise OSError(first_line(error)) from error
    several = sum(map(bool, grids.values())) > 1
    return [_sheet(name, cells, known, several) for name, cells in grids.items()]


def _sheet(name: str, cells: list[list[Any]], known: frozenset[str], has_others: bool) -> Sheet:
    filled = [index for index, row in enumerate(cells) if "".join(_texts(row)).strip()]
    if not filled:
        return Sheet(name, cells, None, [])
    top = [_texts(cells[index]) for index in filled[:100]]
    used = [column for column in zip(*top, strict=True) if "".join(column).strip()]
    header = find_header(list(zip(*used, strict=True)), known)
    is_notes = len(used) == 1 and len(filled) < _NOTES_ROWS and not known_among(top[header], known)
    if has_others and is_notes:
        return Sheet(name, cells, None, [])
    return Sheet(name, cells, filled[header], filled[header + 1 :])


def _records(names: list[str], rows: list[list[Any]]) -> Records:
    columns = [text_array(column) for column in zip(*map(_texts, rows), strict=True)]
    return Records.from_table(pa.Table.from_arrays(columns, names))


def _positions(indexes: Sequence[int], rows: Sequence[int]) -> list[str]:
    return [f"row {indexes[row] + 1}" for row in rows]


def sheet_shards(file: DataFile, known: frozenset[str]) -> Iterator[Shard | Aside]:
    for name, cells, header, rows in read_sheets(bytes_of(file), known):
        if any(cell != "" for row in cells[:header] for cell in row):
            part = "the notes" if header is None else "the lines above the header"
            yield Aside(f"{part} in sheet {name!r}", partial(list, cells[:header]))
        if header is not None:
            label, names = f"{file.label}, sheet {name!r}", _texts(cells[header])
            below = (_texts(cells[index]) for index in rows[:HEADER_SEARCH_ROWS])
            require_header(label, [names, *below], known)
            yield Aside(f"the header of sheet {name!r}", partial(list, names), is_expected=True)
            for start in range(0, len(rows), SHARD_ROWS):
                indexes = rows[start : start + SHARD_ROWS]
                read = partial(_records, names, [cells[index] for index in indexes])
                yield Shard(label, read, partial(_positions, indexes), needs_whole_file=True)

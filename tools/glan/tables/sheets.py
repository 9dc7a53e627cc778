"""Excel workbooks and DataFrames, whose cells have types of their own."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from glan.errors import GlanError, first_line
from glan.tables.records import record_shards
from glan.tables.shard import HEADER_SEARCH_ROWS, SHARD_ROWS, DataFile, Shard, known_among, wanted

_NOTES_ROWS = 20


def _text(cell: Any) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _sheet_row(numbers: Sequence[int], row: int) -> str:
    return f"row {numbers[row]}"


def excel_shards(file: DataFile, known: frozenset[str]) -> Iterator[Shard]:
    """Every sheet in turn. Among several, a short one without a known column is notes."""
    try:
        with file.open() as stream:
            book = CalamineWorkbook.from_filelike(io.BytesIO(stream.read()))
        sheets = {
            name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise OSError(first_line(error)) from error
    tables = {}
    for name, cells in sheets.items():
        numbered = enumerate(([_text(cell) for cell in row] for row in cells), 1)
        if rows := [(number, row) for number, row in numbered if "".join(row).strip()]:
            scores = [known_among(row, known) for _, row in rows[:HEADER_SEARCH_ROWS]]
            tables[name] = (max(scores), rows[scores.index(max(scores)) :])
    any_known = any(score for score, _ in tables.values())
    for name, (score, ((_, header), *rows)) in tables.items():
        if any_known and not score and len(rows) < _NOTES_ROWS:
            continue
        label = f"{file.label}, sheet {name!r}"
        columns = wanted(label, header, known)
        records = [{header[i]: row[i] for i in columns} for _, row in rows]
        for index, shard in enumerate(record_shards(label, records, known)):
            numbers = [number for number, _ in rows[index * SHARD_ROWS : (index + 1) * SHARD_ROWS]]
            yield replace(shard, position=partial(_sheet_row, numbers))


def frame_records(frame: Any) -> list[dict[str, Any]]:
    """A DataFrame's rows, for one that Arrow cannot type: a column mixes numbers and text."""
    if not frame.columns.is_unique:
        raise GlanError("The DataFrame has two columns of the same name. Rename one.")
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))

"""Rows with every column that their file gave them."""

import json
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from glan.errors import GlanError, first_line
from glan.kernels.arrays import AnyArray, offsets_of, single, to_arrow
from glan.tables.arrow_types import plain
from glan.text.texts import TEXT, Texts

MAX_DEPTH = 64
"""Lists and objects within each other. Real records stay under 20."""
TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep, which is the limit"
_LONGEST_NAME = 200
_PLACES_SHOWN = 10
_NO_PYTHON_VALUE = (pa.ArrowException, ValueError, OverflowError)
"""Such as a date past the year 9999, or in an unknown time zone."""

Column: TypeAlias = pa.Array | list[Any]
"""An Arrow array, or Python values where Arrow could not hold them as they were written."""


class BadRecords(GlanError):
    """Records that cannot be read: how many, and the place and fault of the first ten."""

    def __init__(self, faults: Sequence[tuple[int | str, str]], count: int | None = None) -> None:
        super().__init__(faults, count)
        self.faults, self.count = list(faults[:_PLACES_SHOWN]), count or len(faults)

    def placed(self, places: Callable[[Sequence[int]], list[str]]) -> "BadRecords":
        """A fault's place starts as a row of its shard. This turns it into a file and a line."""
        rows = [place for place, _ in self.faults if isinstance(place, int)]
        named: dict[int | str, str] = dict(zip(rows, places(rows), strict=True))
        return BadRecords([(named.get(at, at), fault) for at, fault in self.faults], self.count)

    def __add__(self, other: "BadRecords") -> "BadRecords":
        return BadRecords(self.faults + other.faults, self.count + other.count)

    def __str__(self) -> str:
        listed = "; ".join(f"{place}: {fault}" for place, fault in self.faults)
        if self.count == 1:
            return f"1 record cannot be read. {listed}. Correct or remove it."
        first = f" The first {len(self.faults)} are" if self.count > len(self.faults) else ""
        return f"{self.count:,} records cannot be read.{first} {listed}. Correct or remove them."


class WrittenNumber(float):
    """A JSON number that remembers its digits, so that an answer of 1.10 stays "1.10"."""

    digits: str

    def __new__(cls, digits: str) -> "WrittenNumber":
        number = super().__new__(cls, digits)
        number.digits = digits
        return number


def column_key(name: object) -> str:
    """A column's name without its letter case, stray spaces or byte-order mark."""
    return unicodedata.normalize("NFKC", str(name)).strip().strip("\ufeff").casefold()


def known_among(names: Iterable[object], known: frozenset[str]) -> int:
    return len(known & {column_key(name) for name in names})


@dataclass(frozen=True)
class Records:
    rows: int
    columns: dict[str, Column]
    """By name, in the file's order."""

    @classmethod
    def from_table(cls, table: pa.Table) -> "Records":
        columns: dict[str, Column] = {}
        for position, (name, column) in enumerate(zip(table.column_names, table, strict=True)):
            array = plain(single(column))
            if pa.types.is_dictionary(array.type):
                array = array.dictionary_decode()
            if not _is_padding(position, name, array):
                name = name.strip().strip("\ufeff") or f"column_{position + 1}"
                columns[name + " " * (name in columns) * position] = array
        return cls(table.num_rows, columns)

    @classmethod
    def from_dicts(cls, records: Sequence[Any]) -> "Records":
        values: dict[Any, list[Any]] = {}
        faults = []
        for row, record in enumerate(records):
            if not isinstance(record, Mapping):
                faults.append((row, "expected an object with named columns"))
                continue
            for name, value in record.items():
                if name not in values:
                    values[name] = [None] * len(records)
                    if len(str(name)) > _LONGEST_NAME:
                        faults.append((row, "a key is a long text, and no column's name"))
                values[name][row] = None if isinstance(value, float) and value != value else value
        if faults:
            raise BadRecords(faults)
        return cls(len(records), {str(name): _packed(column) for name, column in values.items()})

    def names(self, key: str) -> list[str]:
        """The columns with this key. JSON rows may spell one name in several ways."""
        return [name for name in self.columns if column_key(name) == key]

    def take(self, rows: AnyArray) -> "Records":
        return Records(len(rows), {name: taken(c, rows) for name, c in self.columns.items()})

    def to_dicts(self) -> list[dict[str, Any]]:
        columns = {name: python_values(column) for name, column in self.columns.items()}
        return [
            {name: values[row] for name, values in columns.items() if values[row] is not None}
            for row in range(self.rows)
        ]


def _is_padding(position: int, name: str, array: pa.Array) -> bool:
    """A column of pandas' index, or the empty one after a trailing separator."""
    if name.strip() not in ("", "Unnamed: 0", "__index_level_0__"):
        return False
    if not is_text(array.type):
        return bool(pa.types.is_integer(array.type))
    cells = (cell.strip() for cell in array.cast(pa.large_binary()).drop_null().to_pylist())
    return all(not cell or (position == 0 and cell.isdigit()) for cell in cells)


def _packed(values: list[Any]) -> Column:
    return text_array(values) if all(isinstance(v, str | None) for v in values) else values


def text_array(values: Sequence[str | None]) -> pa.Array:
    """A lone surrogate passes here, and is reported with the other text that is not UTF-8."""
    encoded = [value.encode(errors="surrogatepass") if value else b"" for value in values]
    valid = to_arrow(np.array([value is not None for value in values], np.bool_)).buffers()[1]
    texts = Texts.over(b"".join(encoded), offsets_of(list(map(len, encoded))))
    return pa.Array.from_buffers(TEXT, len(values), [valid, *texts.to_arrow().buffers()[1:]])


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), TEXT, pa.string_view())


def is_bytes(kind: pa.DataType) -> bool:
    return kind in (pa.binary(), pa.large_binary(), pa.binary_view())


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def taken(column: Column, rows: AnyArray) -> Column:
    if isinstance(column, list):
        return [column[row] for row in rows.tolist()]
    return column.take(to_arrow(rows))


def python_values(column: Column) -> list[Any]:
    if isinstance(column, list):
        return column
    with suppress(*_NO_PYTHON_VALUE):
        return list(column.to_pylist())
    values = []
    for row, cell in enumerate(column):
        try:
            values.append(cell.as_py())
        except _NO_PYTHON_VALUE as error:
            fault = (
                f"a value of the type {str(column.type)[:80]} is unreadable ({first_line(error)})"
            )
            raise BadRecords([(row, fault)]) from error
    return values


def cell_text(value: Any) -> str | None:
    """A value as text. A list or an object becomes JSON."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, WrittenNumber):
        return value.digits
    if isinstance(value, bool | list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def as_text(column: Column) -> pa.Array:
    """A column's cells as text or null, whatever type the file gave them."""
    if isinstance(column, list) or pa.types.is_nested(column.type):
        return text_array([cell_text(value) for value in python_values(column)])
    if is_bytes(column.type):
        column = column.cast(pa.large_binary()).view(TEXT)
    try:
        array = column.cast(TEXT)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # such as a UUID
        return as_text(python_values(column))
    # A null may hide bytes, and kernels take it for an empty text.
    return array.take(to_arrow(np.arange(len(array)))) if array.null_count else array

"""One Parquet type for each of a source's other columns, across batches and files that differ.

A column whose values share no type becomes text, with JSON for its lists and objects. So does one
that a shared type would change where it matters, as a struct reorders a tool call's arguments.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from glan.corpus.batch import Batch
from glan.corpus.conversations import without_nulls
from glan.corpus.hashes import is_one_of_five, role_hashes
from glan.corpus.prompts import CHOICES, LETTERS
from glan.corpus.roles import IMAGES, TOOLS, find_roles
from glan.corpus.sweep import raw_name
from glan.tables.records import (
    Column,
    Records,
    as_text,
    column_key,
    is_bytes,
    is_list,
    is_text,
    python_values,
)

_MOST_LEAVES = 100
"""An object with more paths has free-form keys. As a struct, each row would get all of them."""
_UNTYPED = (pa.ArrowException, TypeError, ValueError, OverflowError)


class ColumnType(NamedTuple):
    kind: pa.DataType
    is_strict: bool = False
    """Its values must keep their very types: they give a role, or lie beyond a finer type."""
    holds_json: bool = False


Types = dict[str, ColumnType]
"""By the name in `raw`."""
_JSON = ColumnType(pa.string(), holds_json=True)


def other_columns(batch: Batch) -> dict[str, Column]:
    """By their names in `raw`. `level` is among them, in case it turns out to hold no integers."""
    return {in_raw: batch.records.columns[name] for in_raw, name in _other_names(batch).items()}


def _other_names(batch: Batch) -> dict[str, str]:
    found = {}
    for name in batch.records.columns:
        if not is_one_of_five(name, batch.roles):
            found[raw_name(name)] = name
        elif column_key(name) == "level":
            found["level"] = name
    return found


def types_of(batch: Batch, only_images: bool) -> Types:
    """Of a source's other columns, a trainer's format carries the images alone."""
    types: Types = {}
    for in_raw, name in _other_names(batch).items():
        if only_images and column_key(name) not in IMAGES:
            continue
        column = batch.records.columns[name]
        has_role = name in batch.roles.columns or column_key(name) in (*TOOLS, *CHOICES, *LETTERS)
        if isinstance(column, list):
            column = _typed(batch, name, has_role)
        if column is None:
            types[in_raw] = _JSON
        elif column.null_count == len(column) and is_text(column.type):
            types[in_raw] = ColumnType(pa.null())
        else:
            types[in_raw] = ColumnType(_stored(column.type), has_role or _has_far_dates(column))
    return types


def _typed(batch: Batch, name: str, has_role: bool) -> pa.Array | None:
    """A column of Python values as an array, if one holds them and gives the same roles."""
    if sum(leaf.column == name for leaf in batch.leaves) > _MOST_LEAVES:
        return None
    try:
        array = pa.array(batch.records.columns[name])
    except _UNTYPED:
        return None
    if has_role:
        stored = Records(batch.rows, batch.records.columns | {name: array})
        if (role_hashes(find_roles(stored, batch.named)) != batch.role_hashes).any():
            return None
    return array


def _has_far_dates(column: pa.Array) -> bool:
    if not pa.types.is_timestamp(column.type):
        return False
    try:
        column.cast(pa.timestamp("ns", column.type.tz))
    except pa.ArrowInvalid:
        return True
    return False


def _stored(kind: pa.DataType) -> pa.DataType:
    """As Parquet gives the type back."""
    if isinstance(kind, pa.BaseExtensionType):
        return _stored(kind.storage_type)
    if pa.types.is_struct(kind):
        return pa.struct({member.name: _stored(member.type) for member in kind})
    if pa.types.is_dictionary(kind):
        return _stored(kind.value_type)
    if is_list(kind):
        return pa.list_(_stored(kind.value_type))
    return pa.string() if is_text(kind) else pa.binary() if is_bytes(kind) else kind


def _leaves(kind: pa.DataType) -> float:
    """Infinite for what Parquet cannot store, such as an empty object."""
    is_empty = pa.types.is_struct(kind) and not kind.num_fields
    if is_empty or pa.types.is_union(kind) or pa.types.is_interval(kind):
        return np.inf
    return sum(_leaves(kind.field(index).type) for index in range(kind.num_fields)) or 1


def merge_types(known: Types, more: Types) -> None:
    for name, column in more.items():
        merged = _merged(known.get(name, column), column)
        known[name] = _JSON if _leaves(merged.kind) > 10 * _MOST_LEAVES else merged


def _merged(one: ColumnType, other: ColumnType) -> ColumnType:
    if _JSON in (one, other):
        return _JSON
    is_strict = one.is_strict or other.is_strict
    both = [pa.schema({"column": each.kind}) for each in (one, other)]
    try:
        kind = pa.unify_schemas(both, promote_options="permissive").field(0).type
    except _UNTYPED:
        return _JSON
    if is_strict and not (_holds(kind, one.kind) and _holds(kind, other.kind)):
        return _JSON
    return ColumnType(kind, is_strict)


def _holds(wider: pa.DataType, kind: pa.DataType, depth: int = 0) -> bool:
    """Whether values come back the same from the wider type, but for nulls.

    The order of a turn's own keys means nothing. Deeper ones, such as arguments, keep theirs.
    """
    if pa.types.is_null(kind) or (pa.types.is_integer(kind) and pa.types.is_integer(wider)):
        return True
    if is_list(kind):
        return _holds(wider.value_type, kind.value_type, depth)
    if not pa.types.is_struct(kind):
        return bool(wider == kind)
    names: Iterator[str] = iter(wider.names)
    is_in_order = not depth or all(name in names for name in kind.names)
    return is_in_order and all(_holds(wider[m.name].type, m.type, depth + 1) for m in kind)


def in_type(column: Column, kind: pa.DataType) -> Any:
    if not isinstance(column, list) and pa.types.is_nested(column.type) and kind == pa.string():
        return as_text(without_nulls(python_values(column)))
    if kind == pa.string():
        return as_text(column)
    if not isinstance(column, list) and column.null_count == len(column):
        return pa.nulls(len(column), kind)
    if not isinstance(column, list) and _stored(column.type) == kind:
        return column.cast(kind)
    return pa.array(python_values(column), kind)

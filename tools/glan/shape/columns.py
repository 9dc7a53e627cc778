"""One Parquet type for each of a source's other columns, across batches and files that differ."""

from typing import Any

import numpy as np
import pyarrow as pa

from glan.corpus.batch import Batch
from glan.corpus.hashes import is_one_of_five
from glan.corpus.sweep import raw_name
from glan.tables.records import (
    Column,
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

Types = dict[str, pa.DataType]
"""By the name in `raw`. A column whose values share no type is text, with JSON for the rest."""


def other_columns(batch: Batch) -> dict[str, Column]:
    """By their names in `raw`. `level` is among them, in case it turns out to hold no integers."""
    found = {}
    for name, column in batch.records.columns.items():
        if not is_one_of_five(name, batch.roles):
            found[raw_name(name)] = column
        elif column_key(name) == "level":
            found["level"] = column
    return found


def types_of(batch: Batch) -> Types:
    return {name: _type_of(batch, name, column) for name, column in other_columns(batch).items()}


def _type_of(batch: Batch, name: str, column: Column) -> pa.DataType:
    if not isinstance(column, list):
        return (
            pa.null()
            if column.null_count == len(column) and is_text(column.type)
            else _stored(column.type)
        )
    if sum(leaf.column == name for leaf in batch.leaves) > _MOST_LEAVES:
        return pa.string()
    try:
        return _stored(pa.array(column).type)
    except _UNTYPED:
        return pa.string()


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
    """Infinite for an empty object, which Parquet cannot store."""
    if pa.types.is_struct(kind) and not kind.num_fields:
        return np.inf
    return sum(_leaves(kind.field(index).type) for index in range(kind.num_fields)) or 1


def merge_types(known: Types, more: Types) -> None:
    for name, kind in more.items():
        if known.setdefault(name, kind) != kind:
            both = [pa.schema({name: each}) for each in (known[name], kind)]
            try:
                known[name] = pa.unify_schemas(both, promote_options="permissive").field(0).type
            except _UNTYPED:
                known[name] = pa.string()
        if _leaves(known[name]) > 10 * _MOST_LEAVES:
            known[name] = pa.string()


def in_type(column: Column, kind: pa.DataType) -> Any:
    if kind == pa.string():
        return as_text(column)
    if not isinstance(column, list) and column.null_count == len(column):
        return pa.nulls(len(column), kind)
    if not isinstance(column, list) and _stored(column.type) == kind:
        return column.cast(kind)
    return pa.array(python_values(column), kind)

"""Where the rows are in one JSON document."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from glan.errors import require, some_of
from glan.tables.records import column_key, known_among


class Found(NamedTuple):
    records: list[Any]
    keeping: Callable[[Sequence[int]], Any]
    """The document with only the records at these positions."""
    other_keys: Sequence[str] = ()
    """Keys that hold no rows."""


def records_in(label: str, document: Any, known: frozenset[str]) -> Found:
    """A list of records, bare or under one key; records by id; columns; or a single record."""
    if isinstance(document, list):
        return Found(document, partial(_kept, document))
    if isinstance(document, dict):
        for layout in (_under_a_key, _by_id, _by_column):
            if found := layout(label, document, known):
                return found
    return Found([document], partial(_kept, [document]))


def _kept(members: list[Any] | dict[str, Any], positions: Sequence[int]) -> Any:
    if isinstance(members, list):
        return [members[position] for position in positions]
    return dict(_kept(list(members.items()), positions))


def _all_are(kind: type, values: Iterable[Any]) -> bool:
    return {isinstance(value, kind) for value in values} == {True}


def _under_a_key(label: str, document: dict[str, Any], known: frozenset[str]) -> Found | None:
    """`{"version": 1, "data": [{...}, {...}]}`."""
    keys = [
        key
        for key, value in document.items()
        if column_key(key) not in known
        and isinstance(value, list)
        and _all_are(dict, value)
        and (known_among(value[0], known) or not known_among(document, known))
    ]
    require(len(keys) < 2, f"{label} holds several lists of records: {keys}. Save each apart.")
    if not keys:
        return None
    key = keys[0]
    return Found(
        document[key],
        lambda positions: document | {key: _kept(document[key], positions)},
        [other for other in document if other != key],
    )


def _by_id(label: str, document: dict[str, Any], known: frozenset[str]) -> Found | None:
    """`{"a1": {...}, "a2": {...}}`."""
    records = list(document.values())
    if known_among(document, known) or not _all_are(dict, records):
        return None
    is_column = all(key.isdigit() for key in records[0])
    return None if is_column else Found(records, partial(_kept, document))


def _by_column(label: str, document: dict[str, Any], known: frozenset[str]) -> Found | None:
    """`{"question": [...], "answer": [...]}`, or pandas' `{"question": {"0": ...}, ...}`."""
    columns = {key: value for key, value in document.items() if isinstance(value, list | dict)}
    named = [key for key in document if column_key(key) in known]
    leading = next((document[key] for key in named if key in columns), None)
    leading = leading or max(columns.values(), key=len, default=None)
    is_turns = isinstance(leading, list) and _all_are(dict, leading)
    if not leading or is_turns or 2 * sum(key in columns for key in named) <= len(named) > 0:
        return None
    if isinstance(leading, list):
        columns = {key: value for key, value in columns.items() if isinstance(value, list)}
        uneven = [key for key, value in columns.items() if len(value) != len(leading)]
        require(
            not uneven,
            f"{label} seems to hold columns, but {some_of(uneven)} has another length than "
            f"{len(leading):,}. Save it as a list of records.",
        )
        columns = {key: dict(enumerate(value)) for key, value in columns.items()}
    else:
        columns = {k: v for k, v in columns.items() if isinstance(v, dict) and v.keys() & leading}
    cells: dict[str, Any] = columns
    index = list(dict.fromkeys(row for column in cells.values() for row in column))

    def keeping(positions: Sequence[int]) -> Any:
        rows = _kept(index, positions)
        kept = {key: {row: c[row] for row in rows if row in c} for key, c in cells.items()}
        as_lists = {key: list(column.values()) for key, column in kept.items()}
        return document | (as_lists if isinstance(leading, list) else kept)

    records = [{key: column.get(row) for key, column in cells.items()} for row in index]
    return Found(records, keeping, [key for key in document if key not in cells])

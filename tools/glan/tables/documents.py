"""Where the rows are in one JSON document."""

from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import Any, NamedTuple

from glan.errors import require, some_of
from glan.tables.asides import has_words, texts_in
from glan.tables.records import column_key, known_among

_TABLE_KEYS = {"data", "rows", "records", "examples", "instances", "train", "test", "validation"}
_OWN_TEXT = frozenset({"text", "content", "body", "document", "sentence"})
_BY_FAR = 2

Members = Mapping[str | int, int] | range
"""For each member of an object or a list, by its key or its position, the row that it is of."""


class Found(NamedTuple):
    records: list[Any]
    holders: Mapping[str | None, Members]
    """What holds the rows: the values of these keys, or for None the document itself.

    It is empty if the whole document is one record.
    """
    beside: Mapping[str, Any] = {}
    """The keys that hold no rows, with their values."""
    ids: Iterable[str | int] = ()
    """The keys that name the rows."""


def records_in(label: str, document: Any, known: frozenset[str]) -> Found:
    """A list of records, bare or under one key; records by id; columns; or a single record."""
    if isinstance(document, list):
        return Found(document, {None: range(len(document))})
    if isinstance(document, dict):
        for layout in (_under_a_key, _by_id, _by_column):
            if found := layout(label, document, known):
                return found
    return Found([document], {})


def _all_are(kind: Any, values: Iterable[Any]) -> bool:
    return {isinstance(value, kind) for value in values} == {True}


def _outweighs(value: Any, other: Any, times: int = 1) -> bool:
    """Whether it holds so many times the other's words. It reads no further than it must."""
    weight = times * sum(len(text) for text in texts_in(other) if has_words(text))
    sizes = (len(text) for text in texts_in(value) if has_words(text))
    return not weight or any(total > weight for total in accumulate(sizes))


def _under_a_key(label: str, document: dict[str, Any], known: frozenset[str]) -> Found | None:
    """`{"version": 1, "data": [{...}, {...}]}`, but not a record with a list of annotations.

    A document that has text of its own is one record, unless its list holds far more.
    """
    lists = {
        key: value
        for key, value in document.items()
        if column_key(key) not in known and isinstance(value, list) and _all_are(dict, value)
    }
    rest = {key: value for key, value in document.items() if key not in lists}

    def is_table(key: str) -> bool:
        is_named = column_key(key) in _TABLE_KEYS or known_among(lists[key][0], known) > 0
        if known_among(rest, known | _OWN_TEXT):
            return is_named and _outweighs(lists[key], rest, _BY_FAR)
        return is_named or _outweighs(lists[key], rest)

    keys = list(filter(is_table, lists))
    require(len(keys) < 2, f"{label} holds several lists of records: {keys}. Save each apart.")
    if not keys:
        return None
    records = lists[keys[0]]
    beside = {key: value for key, value in document.items() if key != keys[0]}
    return Found(records, {keys[0]: range(len(records))}, beside)


def _by_id(label: str, document: dict[str, Any], known: frozenset[str]) -> Found | None:
    """`{"a1": {...}, "a2": {...}}`."""
    records = list(document.values())
    if known_among(document, known) or not _all_are(dict, records):
        return None
    if all(key.isdigit() for key in records[0]):  # a column
        return None
    rows: Members = {key: row for row, key in enumerate(document)}
    return Found(records, {None: rows}, ids=list(document))


def _by_column(label: str, document: dict[str, Any], known: frozenset[str]) -> Found | None:
    """`{"question": [...], "answer": [...]}`, or pandas' `{"question": {"0": ...}, ...}`."""
    columns = {key: value for key, value in document.items() if isinstance(value, list | dict)}
    telling = [key for key in document if column_key(key) in known | _OWN_TEXT]
    leading = next((columns[key] for key in telling if key in columns), None)
    leading = leading or max(columns.values(), key=len, default=None)
    if not leading or (isinstance(leading, list) and _all_are(dict, leading)):
        return None
    if telling:
        is_table = 2 * sum(key in columns for key in telling) > len(telling)
    else:
        is_table = _outweighs(columns, [document[key] for key in document.keys() - columns])
    if not is_table:
        return None
    cells: dict[str, dict[Any, Any]]
    if isinstance(leading, list):
        cells = {key: dict(enumerate(c)) for key, c in columns.items() if isinstance(c, list)}
        uneven = [key for key, column in cells.items() if len(column) != len(leading)]
        require(
            not uneven,
            f"{label} seems to hold columns, but {some_of(uneven)} has another length than "
            f"{len(leading):,}. Save it as a list of records.",
        )
    else:
        cells = {k: c for k, c in columns.items() if isinstance(c, dict) and c.keys() & leading}
    ids = list(dict.fromkeys(each for column in cells.values() for each in column))
    rows = {each: row for row, each in enumerate(ids)}
    return Found(
        [{key: column.get(each) for key, column in cells.items()} for each in ids],
        dict.fromkeys(cells, rows),
        {key: value for key, value in document.items() if key not in cells},
        ids,
    )

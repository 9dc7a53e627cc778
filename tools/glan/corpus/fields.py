"""Every text in a batch of rows, at any depth, grouped by its path.

The row `{"id": 7, "messages": [{"content": "가"}, {"content": "나"}]}` has three fields. They
fall into two leaves: `id`, and `messages[].content` with the indexes 0 and 1.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.kernels.arrays import I64, offsets_of, owners_of, to_arrow, to_numpy
from glan.tables.encodings import ENCODING_ADVICE
from glan.tables.records import (
    MAX_DEPTH,
    TOO_DEEP,
    BadRecords,
    Records,
    as_text,
    is_bytes,
    is_list,
    text_array,
)
from glan.text.texts import Texts, lengths
from glan.text.validity import invalid

MAX_FIELD_CHARS = 10_000_000
_KEY_AS_TEXT = 12
"""A key of this many characters, with a space or beyond ASCII, is text and not only a name."""
_ANY_KEY = "*"

Steps = tuple[str | None, ...]
"""A path's keys, with None for each list."""


class Leaf(NamedTuple):
    """The fields that share a path, but for its list indexes. They are in row order."""

    steps: Steps
    texts: Texts
    rows: I64
    indexes: tuple[I64, ...]
    """An array for each list on the path."""
    is_text: bool = True
    """False for bytes such as an image's."""

    @property
    def column(self) -> str:
        return self.steps[0] or ""

    def path(self, field: int | None = None) -> str:
        """`messages[2].content` for one field, and `messages[].content` for all."""
        indexes = iter(self.indexes)
        return "".join(
            f".{step}"
            if step is not None
            else "[]"
            if field is None
            else f"[{next(indexes)[field]}]"
            for step in self.steps
        )[1:]


def leaves_of(records: Records) -> list[Leaf]:
    """Raises BadRecords for text that is not UTF-8, too long or too deep."""
    leaves: list[Leaf] = []
    faults: dict[int, str] = {}
    for name, column in records.columns.items():
        if not isinstance(column, list) and _has_text_keys(column.type):
            column = column.to_pylist()
        if isinstance(column, list):
            leaves += _python_leaves(name, column, faults)
        else:
            leaves += _arrow_leaves((name,), column, np.arange(records.rows), ())
    for leaf in leaves:
        faults |= _faults(leaf) if leaf.is_text else {}
    if faults:
        raise BadRecords(sorted(faults.items()))
    return leaves


def _faults(leaf: Leaf) -> dict[int, str]:
    name = repr(leaf.path()[:80])
    broken = f"{name} holds a lone surrogate, or bytes that are not UTF-8. {ENCODING_ADVICE}"
    faults = dict.fromkeys(leaf.rows[invalid(leaf.texts)].tolist(), broken)
    if len(leaf.texts.data) > MAX_FIELD_CHARS:
        too_long = leaf.rows[lengths(leaf.texts) > MAX_FIELD_CHARS].tolist()
        faults |= dict.fromkeys(
            too_long, f"{name} is over the limit of {MAX_FIELD_CHARS:,} characters"
        )
    return faults


def _is_text_key(key: str) -> bool:
    return len(key) >= _KEY_AS_TEXT and (" " in key or not key.isascii())


def _has_text_keys(kind: pa.DataType) -> bool:
    members = [kind.field(index) for index in range(kind.num_fields)]
    return any(_is_text_key(member.name) or _has_text_keys(member.type) for member in members)


def _arrow_leaves(
    steps: Steps, array: pa.Array, rows: I64, indexes: tuple[I64, ...]
) -> Iterator[Leaf]:
    kind = array.type
    if array.null_count == len(array):
        return
    if len(steps) > MAX_DEPTH:
        raise BadRecords([(int(rows[0]), TOO_DEEP)])
    if isinstance(kind, pa.BaseExtensionType):
        yield from _arrow_leaves(steps, array.storage, rows, indexes)
    elif pa.types.is_dictionary(kind):
        yield from _arrow_leaves(steps, array.dictionary_decode(), rows, indexes)
    elif pa.types.is_map(kind):
        pairs = pa.list_(pa.struct([kind.key_field, kind.item_field]))
        yield from _arrow_leaves(steps, array.cast(pairs), rows, indexes)
    elif pa.types.is_struct(kind):
        for member, values in zip(kind, array.flatten(), strict=True):
            yield from _arrow_leaves((*steps, member.name), values, rows, indexes)
    elif is_list(kind):
        offsets = offsets_of(to_numpy(pc.list_value_length(array)))
        owners = owners_of(offsets)
        within = (*(index[owners] for index in indexes), np.arange(len(owners)) - offsets[owners])
        yield from _arrow_leaves((*steps, None), array.flatten(), rows[owners], within)
    else:
        texts = Texts.from_arrow(as_text(array))
        binary = invalid(texts) if is_bytes(kind) else np.zeros(len(rows), np.bool_)
        if not binary.any():
            yield Leaf(steps, texts, rows, indexes)
            return
        for chosen, is_text in ((binary, False), (~binary, True)):
            some = Texts.from_arrow(texts.to_arrow().filter(to_arrow(chosen)))
            yield Leaf(steps, some, rows[chosen], tuple(i[chosen] for i in indexes), is_text)


def _python_leaves(name: str, column: list[Any], faults: dict[int, str]) -> Iterator[Leaf]:
    found: dict[Steps, list[tuple[str, tuple[int, ...]]]] = defaultdict(list)

    def walk(value: Any, steps: Steps, place: tuple[int, ...]) -> None:
        """`place` is the row, then the index in each list."""
        if isinstance(value, str):
            found[steps].append((value, place))
        elif len(steps) > MAX_DEPTH:
            raise RecursionError
        elif isinstance(value, Mapping):
            for key, member in value.items():
                key = str(key).encode(errors="replace").decode()
                if _is_text_key(key):
                    found[*steps, _ANY_KEY].append((key, place))
                walk(member, (*steps, _ANY_KEY if _is_text_key(key) else key), place)
        elif isinstance(value, list | tuple | set | np.ndarray):
            for index, member in enumerate(value):
                walk(member, (*steps, None), (*place, index))
        elif value is not None:
            found[steps].append((_scalar_text(value), place))

    for row, value in enumerate(column):
        try:
            walk(value, (name,), (row,))
        except RecursionError:
            faults[row] = TOO_DEEP
    for steps, fields in found.items():
        texts, places = zip(*fields, strict=True)
        rows, *indexes = np.array(places, np.int64).T
        yield Leaf(steps, Texts.from_arrow(text_array(texts)), rows.copy(), tuple(indexes))


def _scalar_text(value: Any) -> str:
    """As Arrow spells it, so that a row's fingerprint does not depend on its file's format."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)

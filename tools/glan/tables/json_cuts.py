"""A JSON document without some of its rows. They are cut from its text, so the rest stays as it
was written: `[1.10, 2, 3]` without its second member is `[1.10, 3]`."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from glan.kernels.arrays import Bools
from glan.tables.documents import Found, Members

_BETWEEN = re.compile(r"[\s,:\ufeff]*")
_value_at = json.JSONDecoder(parse_float=str, parse_int=str).raw_decode


class _Member(NamedTuple):
    key: str | int
    """In a list, its position."""
    start: int
    value_start: int
    end: int


def without_rows(text: str, found: Found, kept: Bools) -> str:
    """`found` says where the rows are in this valid document."""
    top = _next(text, 0)
    if not found.holders:
        return f"{text[:top]}[]\n"
    if None in found.holders:
        holders = [(top, found.holders[None])]
    else:
        holders = [
            (member.value_start, found.holders[str(member.key)])
            for member in _members(text, top)
            if member.key in found.holders
        ]
    pieces = []
    done = 0
    for opening, rows in holders:
        for start, end in _cuts(list(_members(text, opening)), rows, kept):
            pieces.append(text[done:start])
            done = end
    return "".join([*pieces, text[done:]])


def _cuts(members: list[_Member], rows: Members, kept: Bools) -> Iterator[tuple[int, int]]:
    """A member takes the comma after it along, or the one before it if no kept member follows."""
    stays = [kept[rows[member.key]] for member in members]  # type: ignore[index]
    last_kept = max((index for index, each in enumerate(stays) if each), default=-1)
    for index in range(last_kept):
        if not stays[index]:
            yield members[index].start, members[index + 1].start
    if last_kept < len(members) - 1:
        yield members[last_kept].end if last_kept >= 0 else members[0].start, members[-1].end


def _members(text: str, opening: int) -> Iterator[_Member]:
    """Of the list or object whose bracket stands at `opening`."""
    position = 0
    start = _next(text, opening + 1)
    while text[start] not in "]}":
        key, value_start = position, start
        if text[opening] == "{":
            key, key_end = _value_at(text, start)
            value_start = _next(text, key_end)
        _, end = _value_at(text, value_start)
        yield _Member(key, start, value_start, end)
        start = _next(text, end)
        position += 1


def _next(text: str, at: int) -> int:
    """Where the next key, value or closing bracket starts."""
    between = _BETWEEN.match(text, at)
    assert between
    return between.end()

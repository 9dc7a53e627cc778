"""Conversations in any usual spelling, as one table of turns."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.kernels.arrays import I64, Bools, offsets_of, owners_of, single, to_arrow, to_numpy
from glan.tables.literals import parsed_cell
from glan.tables.records import Column, as_text, is_list, is_text, python_values, text_array
from glan.text.texts import TEXT, scalar, strings

ROLE_KEYS = ("role", "from", "speaker")
CONTENT_KEYS = ("content", "value", "text")
REASONING_KEYS = ("reasoning_content", "reasoning", "thinking")
_LOSS_KEYS = ("weight", "loss", "train", "training")
_CALL_KEYS = ("tool_calls", "function_call", "tool_call_id", "name")
_ROLES = {
    "human": "user",
    **dict.fromkeys(("gpt", "chatgpt", "bot", "model", "function_call"), "assistant"),
    **dict.fromkeys(("observation", "function", "function_response", "ipython"), "tool"),
}
_EXCHANGES = (("input", "output"), ("human", "assistant"), ("user", "assistant"))
"""The keys of a question and its answer in one object, as XTuner writes them."""

Turn = tuple[str, str, str | None, str | None]
"""The columns of `Turns`, without the row."""


class Turns(NamedTuple):
    """The turns of a batch's rows, end to end in row order."""

    rows: I64
    role: pa.Array
    content: pa.Array
    reasoning: pa.Array
    extra: pa.Array
    """Null, or JSON with any of `tool_calls`, `tool_call_id`, `name`, `weight` and `parts`."""

    @classmethod
    def spoken(cls, role: str, content: pa.Array, rows: I64) -> "Turns":
        """A plain turn for each of these rows, out of a column that has every row's text."""
        nothing = pa.nulls(len(rows), TEXT)
        roles = pa.repeat(scalar(role), len(rows))
        return cls(rows, roles, content.take(to_arrow(rows)), nothing, nothing)

    @classmethod
    def none(cls) -> "Turns":
        return cls(np.empty(0, np.int64), *[pa.nulls(0, TEXT)] * 4)

    @classmethod
    def join(cls, parts: Sequence["Turns"]) -> "Turns":
        """Each row's turns from the first part, then from the second, and so on."""
        filled = [part for part in parts if len(part.rows)]
        if len(filled) < 2:
            return filled[0] if filled else cls.none()
        rows, *columns = zip(*filled, strict=True)
        joined = cls(np.concatenate(rows), *map(pa.concat_arrays, columns))
        return joined.take(np.argsort(joined.rows, stable=True))

    def take(self, chosen: I64) -> "Turns":
        return Turns(self.rows[chosen], *(column.take(to_arrow(chosen)) for column in self[1:]))

    def where(self, chosen: Bools) -> "Turns":
        return self if chosen.all() else self.take(np.flatnonzero(chosen))

    def offsets(self, rows: int) -> I64:
        return np.searchsorted(self.rows, np.arange(rows + 1))

    def of_role(self, role: str) -> Bools:
        return to_numpy(pc.equal(self.role, scalar(role)))

    def last(self, chosen: Bools, rows: int) -> I64:
        """For each row, its last chosen turn, or -1."""
        found = np.full(rows, -1)
        np.maximum.at(found, self.rows[chosen], np.flatnonzero(chosen))
        return found

    def with_extra(self, key: str) -> Bools:
        found = to_numpy(self.extra.is_valid())
        found[found] = [key in json.loads(extra) for extra in self.extra.drop_null().to_pylist()]
        return found

    @property
    def without_loss(self) -> Bools:
        """Turns that the source says not to train on."""
        return to_numpy(pc.starts_with(self.extra, '{"weight": 0'))


def role_named(spelling: str) -> str:
    name = spelling.strip().lower()
    return _ROLES.get(name, name)


def read_turns(column: Column, bare_texts: bool) -> Turns:
    """The turns in a column. A row that holds no list of turns gets none.

    With `bare_texts`, texts without a role count too, as user and assistant in alternation.
    """
    if isinstance(column, list):
        return _from_python(column, bare_texts)
    if is_text(column.type):
        opening = r"""^\s*\[\s*[{\['"]""" if bare_texts else r"^\s*\[\s*\{"
        maybe = to_numpy(pc.match_substring_regex(column, opening))
        cells = map(parsed_cell, column.filter(to_arrow(maybe)).to_pylist())
        turns = _from_python(list(cells), bare_texts)
        return turns._replace(rows=np.flatnonzero(maybe)[turns.rows])
    if not is_list(column.type):
        return Turns.none()
    return _from_arrow(column) or _from_python(python_values(column), bare_texts)


def _from_arrow(column: pa.Array) -> Turns | None:
    """The usual case without Python's strings: each turn has a role, and text as its content."""
    flat = column.flatten()
    members = (
        dict(zip(flat.type.names, flat.flatten(), strict=True))
        if pa.types.is_struct(flat.type)
        else {}
    )

    def text_of(keys: Sequence[str]) -> pa.Array | None:
        found = [members[key] for key in keys if key in members]
        usable = found and all(is_text(values.type) for values in found)
        return pc.coalesce(*map(as_text, found)) if usable else None

    role, content = text_of(ROLE_KEYS), text_of(CONTENT_KEYS)
    if role is None or content is None or role.null_count:
        return None
    spellings = role.dictionary_encode()
    names = spellings.dictionary.to_pylist()
    if "function_call" in names:
        return None
    special = np.zeros(len(flat), np.bool_)
    for key in members.keys() & {*_LOSS_KEYS, *_CALL_KEYS}:
        special |= to_numpy(members[key].is_valid())
    extras: list[str | None] = [None] * len(flat)
    special_turns = flat.filter(to_arrow(special)).to_pylist()
    for index, turn in zip(np.flatnonzero(special).tolist(), special_turns, strict=True):
        extras[index] = _extra(turn, [])
    reasoning = text_of(REASONING_KEYS)
    return Turns(
        owners_of(offsets_of(to_numpy(pc.list_value_length(column)))),
        strings(map(role_named, names)).take(spellings.indices),
        content.fill_null(scalar("")),
        pa.nulls(len(flat), TEXT) if reasoning is None else null_if_empty(reasoning),
        text_array(extras),
    )


def null_if_empty(texts: pa.Array) -> pa.Array:
    empty = to_numpy(pc.binary_length(texts)) == 0
    if empty.sum() == texts.null_count:
        return texts
    return as_text(single(pc.if_else(to_arrow(empty), pa.nulls(1, TEXT)[0], texts)))


def _from_python(cells: list[Any], bare_texts: bool) -> Turns:
    rows: list[int] = []
    turns: list[Turn] = []
    for row, cell in enumerate(cells):
        members = parsed_cell(cell) if isinstance(cell, str) else cell
        if isinstance(members, dict) and members.keys() & set(ROLE_KEYS):
            members = [members]
        try:
            found = list(_turns(members, bare_texts)) if isinstance(members, list) else []
        except (TypeError, KeyError, AttributeError, ValueError, RecursionError):
            found = []
        rows += [row] * len(found)
        turns += found
    if not turns:
        return Turns.none()
    *texts, extras = zip(*turns, strict=True)
    # A key, or an escape in a cell of text, may spell a lone surrogate that no check has seen.
    if any(isinstance(cell, str) for cell in cells):
        texts = list(map(_without_surrogates, texts))
    return Turns(np.array(rows), *map(text_array, [*texts, _without_surrogates(extras)]))


def _without_surrogates(texts: tuple[str | None, ...]) -> tuple[str | None, ...]:
    return tuple(text and text.encode(errors="replace").decode() for text in texts)


def _turns(members: list[Any], bare_texts: bool) -> Iterator[Turn]:
    """Raises if the members are no turns."""
    for index, member in enumerate(members):
        if isinstance(member, dict) and _first(member, ROLE_KEYS):
            yield _turn(member)
        elif not bare_texts:
            raise TypeError
        elif isinstance(member, str):
            yield ("user", "assistant")[index % 2], member, None, None
        else:
            if isinstance(member, dict):
                if member.get("system"):
                    yield "system", str(member["system"]), None, None
                pairs = [
                    [member[k] for k in keys] for keys in _EXCHANGES if set(keys) <= member.keys()
                ]
                member = pairs[0] if pairs else ()
            question, answer = member
            yield "user", str(question or ""), None, None
            yield "assistant", str(answer or ""), None, None


def _first(turn: dict[str, Any], keys: Sequence[str]) -> Any:
    return next((turn[key] for key in keys if turn.get(key) is not None), None)


def _turn(turn: dict[str, Any]) -> Turn:
    role = _first(turn, ROLE_KEYS)
    content, reasoning = _first(turn, CONTENT_KEYS), _first(turn, REASONING_KEYS)
    parts: list[dict[str, Any]] = []
    if isinstance(content, list):
        parts = [
            {"type": "text", "text": p} if isinstance(p, str) else without_nulls(p) for p in content
        ]
        thoughts = [p for p in parts if p.get("type") in REASONING_KEYS]
        parts = [p for p in parts if p.get("type") not in REASONING_KEYS]
        reasoning = reasoning or "\n".join(_first(p, (*REASONING_KEYS, "text")) for p in thoughts)
        content = "\n".join(part["text"] for part in parts if part.get("text"))
    if role == "function_call" and (calls := parsed_cell(content)):  # LLaMA-Factory's spelling
        turn, content = turn | {"tool_calls": calls if isinstance(calls, list) else [calls]}, ""
    if isinstance(content, dict):
        content = json.dumps(content, ensure_ascii=False, default=str)
        content = content.encode(errors="replace").decode()
    text = "" if content is None else str(content)
    return role_named(role), text, str(reasoning or "") or None, _extra(turn, parts)


def without_nulls(value: Any) -> Any:
    """Arrow gives each object the keys of all the others, as nulls."""
    if isinstance(value, dict):
        return {key: without_nulls(member) for key, member in value.items() if member is not None}
    return [without_nulls(member) for member in value] if isinstance(value, list) else value


def _extra(turn: dict[str, Any], parts: list[dict[str, Any]]) -> str | None:
    extra: dict[str, Any] = {}
    if _first(turn, _LOSS_KEYS) in (0, "0", "false", "False"):
        extra["weight"] = 0  # first, where `without_loss` looks for it
    if calls := _first(turn, ("tool_calls", "function_call")):
        calls = (parsed_cell(calls) or calls) if isinstance(calls, str) else calls
        extra["tool_calls"] = [
            _call(call) for call in (calls if isinstance(calls, list) else [calls])
        ]
    extra |= {key: str(turn[key]) for key in ("tool_call_id", "name") if turn.get(key)}
    if any("text" not in part for part in parts):
        extra["parts"] = parts
    return json.dumps(extra, ensure_ascii=False, default=str) if extra else None


def _call(call: Any) -> Any:
    """OpenAI's form: the function's name and arguments under `function`."""
    if not isinstance(call, dict):
        return call
    call = without_nulls(call)
    if "function" in call:
        return call
    return {"type": "function", "function": call} | ({"id": call.pop("id")} if "id" in call else {})

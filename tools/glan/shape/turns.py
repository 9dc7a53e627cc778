"""Rows as chat turns, and in the formats that trainers take.

A row's last assistant turn that carries loss is its completion, and all before it its prompt.
"""

import json
from enum import IntFlag, auto
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from glan.corpus.batch import Batch
from glan.corpus.conversations import Turns
from glan.corpus.roles import IMAGES, answer_turns
from glan.kernels.arrays import I32, I64, Bools, marks_of, starts_of_runs, to_arrow, to_numpy
from glan.shape.options import Format
from glan.tables.records import column_key
from glan.text.endings import without_end_tokens
from glan.text.normalise import blank
from glan.text.texts import Texts, scalar, strings


class Trait(IntFlag):
    """What a row has beyond one question and its answer."""

    SYSTEM = auto()
    MORE_TURNS = auto()
    REASONING = auto()
    CALLS = auto()
    NAMES = auto()
    WEIGHTS = auto()
    TOOLS = auto()
    IMAGE_PARTS = auto()
    IMAGE_COLUMN = auto()
    IMAGE_BYTES = auto()
    ODD = auto()
    """A part or a call of a kind that has no Parquet type here, such as audio."""
    END_TOKEN = auto()


RICH = ~(Trait.SYSTEM | Trait.MORE_TURNS | Trait.END_TOKEN)
_SPEAKERS = {"user": "human", "assistant": "gpt"}
_STRING = pa.string()
_CALLS = pa.list_(
    pa.struct(
        {
            "id": _STRING,
            "type": _STRING,
            "function": pa.struct({"name": _STRING, "arguments": _STRING}),
        }
    )
)
_PARTS = pa.list_(
    pa.struct(
        {
            "type": _STRING,
            "text": _STRING,
            "image": _STRING,
            "image_url": pa.struct({"url": _STRING, "detail": _STRING}),
        }
    )
)


def refused_traits(format: Format, as_json: bool) -> Trait:
    """What the format cannot hold."""
    if format == "alpaca":
        return RICH | Trait.MORE_TURNS
    if format == "sharegpt":
        return RICH
    return Trait.IMAGE_BYTES if as_json else Trait.ODD


def _kept_turns(batch: Batch) -> Turns:
    """Each conversation up to its answer."""
    turns = batch.roles.turns
    return turns.where(np.arange(len(turns.rows)) <= answer_turns(turns, batch.rows)[0][turns.rows])


def _is_usual_part(part: dict[str, Any]) -> bool:
    address = part.get("image_url", {})
    is_typed = all(isinstance(part.get(key, ""), str) for key in ("type", "text", "image"))
    is_address = isinstance(address, str) or (
        isinstance(address, dict) and address.keys() <= {"url", "detail"}
    )
    return is_typed and is_address and part.keys() <= set(_PARTS.value_type.names)


def _is_usual_call(call: Any) -> bool:
    function = call.get("function") if isinstance(call, dict) else None
    return isinstance(function, dict) and isinstance(function.get("name"), str)


def _extra_traits(extra: dict[str, Any]) -> Trait:
    traits = Trait(0)
    for key, trait in (
        ("tool_calls", Trait.CALLS),
        ("tool_call_id", Trait.CALLS),
        ("name", Trait.NAMES),
        ("weight", Trait.WEIGHTS),
        ("parts", Trait.IMAGE_PARTS),
    ):
        traits |= trait if key in extra else 0
    is_usual = all(map(_is_usual_part, extra.get("parts", ()))) and all(
        map(_is_usual_call, extra.get("tool_calls", ()))
    )
    return traits if is_usual else traits | Trait.ODD


def traits_of(batch: Batch) -> I32:
    traits, turns = np.zeros(batch.rows, np.int32), _kept_turns(batch)
    is_system = turns.of_role("system")
    traits[turns.rows[is_system]] |= Trait.SYSTEM
    opens = starts_of_runs(turns.rows)
    traits[np.bincount(turns.rows[~(is_system & opens)], minlength=batch.rows) > 2] |= (
        Trait.MORE_TURNS
    )
    traits[turns.rows[to_numpy(turns.reasoning.is_valid())]] |= Trait.REASONING
    traits[turns.rows[turns.of_role("tool")]] |= Trait.CALLS
    traits[to_numpy(batch.roles.tools.is_valid())] |= Trait.TOOLS
    rows = turns.rows[to_numpy(turns.extra.is_valid())]
    for row, extra in zip(rows.tolist(), turns.extra.drop_null().to_pylist(), strict=True):
        traits[row] |= _extra_traits(json.loads(extra))
    for leaf in batch.leaves:
        if column_key(leaf.column) in IMAGES:
            has_image = leaf.rows[np.diff(leaf.texts.offsets) > 0]
            traits[has_image] |= Trait.IMAGE_COLUMN | (0 if leaf.is_text else Trait.IMAGE_BYTES)
    return traits


def has_empty_turn(batch: Batch) -> Bools:
    """Rows with an earlier assistant turn that says nothing and calls nothing."""
    turns = _kept_turns(batch)
    is_empty = turns.of_role("assistant") & blank(Texts.from_arrow(turns.content))
    return marks_of(
        turns.rows[is_empty & ~turns.with_extra("tool_calls") & ~turns.with_extra("parts")],
        batch.rows,
    )


class Chat(NamedTuple):
    """Conversations that each end on their answer."""

    turns: Turns
    offsets: I64


def chat_of(batch: Batch, rows: I64, answers: pa.Array, system_texts: pa.Array | None) -> Chat:
    """For these ascending rows, none of them empty. `answers` has every row's, as it is to end."""
    turns = _kept_turns(batch)
    turns = turns.where(marks_of(rows, batch.rows)[turns.rows])
    if len(turns.rows):
        content = without_end_tokens(Texts.from_arrow(turns.content))[0].to_arrow()
        order = np.arange(len(content))
        order[~turns.of_role("assistant")] += len(content)
        is_last = np.diff(turns.rows, append=-1) != 0
        order[is_last] = 2 * len(content) + turns.rows[is_last]
        choices = pa.concat_arrays([content, turns.content, answers])
        turns = turns._replace(content=choices.take(to_arrow(order)))
    plain = rows[~marks_of(turns.rows, batch.rows)[rows]]
    parts = [
        turns,
        Turns.spoken("user", batch.roles.question, plain),
        Turns.spoken("assistant", answers, plain),
    ]
    if system_texts is not None:
        has_own = marks_of(turns.rows[turns.of_role("system")], batch.rows)
        parts.insert(0, Turns.spoken("system", system_texts, rows[~has_own[rows]]))
    every = Turns.join(parts)
    return Chat(every, np.append(np.searchsorted(every.rows, rows), len(every.rows)))


def turn_type(traits: Trait) -> pa.DataType:
    """Only the keys that some row needs, so that plain chat stays `role` and `content`."""
    keys = {"role": _STRING, "content": _PARTS if Trait.IMAGE_PARTS in traits else _STRING}
    for trait, more in (
        (Trait.REASONING, {"reasoning_content": _STRING}),
        (Trait.CALLS, {"tool_calls": _CALLS, "tool_call_id": _STRING}),
        (Trait.NAMES, {"name": _STRING}),
        (Trait.WEIGHTS, {"weight": pa.int64()}),
    ):
        keys |= more if trait in traits else {}
    return pa.list_(pa.struct(keys))


def as_dicts(chat: Chat, as_json: bool, all_parts: bool = False) -> list[list[dict[str, Any]]]:
    """Each conversation in OpenAI's form. For Parquet, a call's arguments are JSON text."""
    every = []
    for role, content, reasoning, extra in zip(
        *(c.to_pylist() for c in chat.turns[1:]), strict=True
    ):
        turn = {"role": role, "content": content} | json.loads(extra or "{}")
        if "parts" in turn or all_parts:
            turn["content"] = turn.pop("parts", [{"type": "text", "text": content}])
        if reasoning:
            turn["reasoning_content"] = reasoning
        every.append(turn if as_json else _typed(turn))
    bounds = chat.offsets.tolist()
    return list(map(every.__getitem__, map(slice, bounds, bounds[1:])))


def _typed(turn: dict[str, Any]) -> dict[str, Any]:
    for call in turn.get("tool_calls", ()):
        arguments = call["function"].get("arguments", {})
        if not isinstance(arguments, str):
            call["function"]["arguments"] = json.dumps(arguments, ensure_ascii=False)
        call |= {key: str(call[key]) for key in ("id", "type") if key in call}
    for part in turn["content"] if isinstance(turn["content"], list) else ():
        if isinstance(part.get("image_url"), str):
            part["image_url"] = {"url": part["image_url"]}
    return turn


def format_columns(format: Format, traits: Trait) -> dict[str, pa.DataType]:
    turns = turn_type(traits)
    if format == "alpaca":
        names = ["instruction", "input", "output"] + ["system"] * (Trait.SYSTEM in traits)
        return dict.fromkeys(names, _STRING)
    if format == "sharegpt":
        return {"conversations": pa.list_(pa.struct({"from": _STRING, "value": _STRING}))}
    return {"messages": turns} if format == "messages" else {"prompt": turns, "completion": turns}


def split_dicts(turns: list[dict[str, Any]], format: Format) -> dict[str, Any]:
    """One conversation in a format that can hold everything."""
    return (
        {"messages": turns}
        if format == "messages"
        else {"prompt": turns[:-1], "completion": turns[-1:]}
    )


def plain_columns(chat: Chat, format: Format) -> dict[str, pa.Array]:
    """Conversations of nothing but roles and text, without making Python strings of them."""
    role, content, offsets = chat.turns.role, chat.turns.content, chat.offsets
    lasts, rows = offsets[1:] - 1, len(offsets) - 1
    if format == "alpaca":
        has_system = chat.turns.of_role("system")[offsets[:-1]]
        padded = pa.chunked_array([content, strings([""])])
        return {
            "instruction": content.take(to_arrow(lasts - 1)),
            "input": pa.repeat(scalar(""), rows),
            "output": content.take(to_arrow(lasts)),
            "system": padded.take(to_arrow(np.where(has_system, offsets[:-1], len(content)))),
        }
    names = ["role", "content"]
    if format == "sharegpt":
        spellings, names = role.dictionary_encode(), ["from", "value"]
        role = strings(_SPEAKERS.get(n, n) for n in spellings.dictionary.to_pylist()).take(
            spellings.indices
        )
    turns = pa.StructArray.from_arrays([role.cast(_STRING), content.cast(_STRING)], names)

    def lists(members: pa.Array, bounds: I64) -> pa.Array:
        return pa.ListArray.from_arrays(to_arrow(bounds.astype(np.int32)), members)

    if format != "prompt-completion":
        return {"messages" if format == "messages" else "conversations": lists(turns, offsets)}
    numbers = np.arange(rows + 1)
    return {
        "prompt": lists(turns.filter(to_arrow(~marks_of(lasts, len(turns)))), offsets - numbers),
        "completion": lists(turns.take(to_arrow(lasts)), numbers),
    }

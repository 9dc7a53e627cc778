"""Rows as chat turns, and in the formats that trainers take."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.corpus.cells import single
from glan.corpus.conversations import TURNS
from glan.errors import require
from glan.kernel import offsets_of
from glan.shape.options import Format
from glan.text.arrays import strings, to_arrow, to_numpy

_SPEAKERS = {"user": "human", "assistant": "gpt"}


def _turn_lists(roles: list[str], contents: list[pa.Array]) -> pa.Array:
    """For each row, a turn of each role."""
    rows, width = len(contents[0]), len(roles)
    order = np.arange(rows * width).reshape(width, rows).T.ravel()
    content = pa.concat_arrays([column.cast(pa.string()) for column in contents])
    turns = [
        strings(roles).cast(pa.string()).take(to_arrow(order // max(rows, 1))),
        content.take(to_arrow(order)),
    ]
    offsets = to_arrow(np.arange(rows + 1, dtype=np.int32) * width)
    return pa.ListArray.from_arrays(
        offsets, pa.StructArray.from_arrays(turns, ["role", "content"]), TURNS
    )


def _system_text(rows: pa.Table) -> pa.Array:
    subjects, levels = rows["subject"].to_pylist(), rows["level"].to_pylist()
    parts = (
        (f"과목: {subject}" if subject else "", "" if level is None else f"수준: {level}")
        for subject, level in zip(subjects, levels, strict=True)
    )
    return pa.array(("\n".join(filter(None, part)) for part in parts), pa.string())


def prompts(rows: pa.Table, system_turn: bool) -> pa.Array:
    """What precedes each row's answer."""
    roles, contents = ["user"], [single(rows["question"])]
    if system_turn:
        roles, contents = ["system", *roles], [_system_text(rows), *contents]
    plain = _turn_lists(roles, contents)
    if rows["messages"].null_count == rows.num_rows:
        return plain
    found = plain.to_pylist()
    for row, turns in enumerate(rows["messages"].to_pylist()):
        if turns:
            last = max(i for i, turn in enumerate(turns) if turn["role"] == "assistant")
            found[row] = (found[row][:-1] if turns[0]["role"] != "system" else []) + turns[:last]
    return pa.array(found, TURNS)


def completions(rows: pa.Table) -> pa.Array:
    return _turn_lists(["assistant"], [single(rows["answer"])])


def in_format(chat: pa.Table, format: Format, may_have_system: bool) -> pa.Table:
    """A table of `prompt` and `completion` turns, in a trainer's format."""
    prompt, completion = single(chat["prompt"]), single(chat["completion"])
    if format == "prompt-completion":
        return chat.select(["prompt", "completion"])
    sizes, earlier = to_numpy(prompt.value_lengths()), prompt.flatten()
    ends = np.cumsum(sizes)
    if format == "alpaca":
        role, content = earlier.flatten()
        has_system = to_numpy(pc.equal(role.take(ends - sizes), "system"))
        require(
            (sizes == 1 + has_system).all(),
            "alpaca holds one question and its answer, and this corpus has longer conversations. "
            "Use --format messages or sharegpt.",
        )
        alpaca = pa.table(
            {
                "instruction": content.take(ends - 1),
                "input": pa.repeat("", len(sizes)),
                "output": completion.flatten().field("content"),
                "system": pc.if_else(has_system, content.take(ends - sizes), ""),
            }
        )
        return alpaca if may_have_system else alpaca.drop_columns("system")
    order = np.insert(np.arange(len(earlier)), ends, len(earlier) + np.arange(len(sizes)))
    turns = pa.concat_arrays([earlier, completion.flatten()]).take(to_arrow(order))
    if format == "sharegpt":
        role, content = turns.flatten()
        for name, speaker in _SPEAKERS.items():
            role = pc.if_else(pc.equal(role, name), speaker, role)
        turns = pa.StructArray.from_arrays([role, content], ["from", "value"])
    lists = pa.ListArray.from_arrays(to_arrow(offsets_of(sizes + 1).astype(np.int32)), turns)
    return pa.table({"conversations" if format == "sharegpt" else "messages": lists})

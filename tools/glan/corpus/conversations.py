"""Chat and ShareGPT conversations as rows."""

import ast
import json
from typing import Any

import pyarrow as pa

from glan.corpus.cells import TEXT
from glan.errors import GlanError
from glan.tables.shard import Shard

TURNS = pa.list_(pa.struct({"role": pa.string(), "content": pa.string()}))
_ROLES = {"human": "user"} | dict.fromkeys(["gpt", "chatgpt", "bot", "model"], "assistant")
_MALFORMED = (ValueError, SyntaxError, TypeError, KeyError, AttributeError, RecursionError)

Turn = dict[str, str]


def _turns(cell: str) -> list[Turn]:
    try:
        turns = json.loads(cell)
    except ValueError:
        turns = ast.literal_eval(cell)  # as pandas writes a list to CSV
    if not isinstance(turns, list):
        raise TypeError
    return [_turn(turn) for turn in turns]


def _turn(turn: dict[str, Any]) -> Turn:
    role = (turn.get("role") or turn["from"]).strip().lower()
    content = turn["content"] if "content" in turn else turn["value"]
    if isinstance(content, list):
        content = "\n".join(part["text"] for part in content if part.get("text"))
    text = "" if content is None else str(content)
    text.encode()  # raises on a lone surrogate
    return {"role": _ROLES.get(role, role), "content": text}


def is_conversation(cell: str | None) -> bool:
    try:
        return cell is not None and cell.startswith("[") and bool(_turns(cell))
    except _MALFORMED:
        return False


def conversation_columns(shard: Shard, columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
    """The user's turns as the question, and the assistant's last as the answer.

    `messages` keeps every turn, where there is more than one question and its answer.
    """
    questions, answers, conversations = [], [], []
    for row, cells in enumerate(
        zip(*(column.to_pylist() for column in columns.values()), strict=True)
    ):
        try:
            turns = [turn for cell in cells for turn in _turns(cell or "[]")]
        except _MALFORMED as error:
            fault = "a lone surrogate" if isinstance(error, UnicodeError) else "no list of turns"
            raise GlanError(
                f"{shard.place(row)}: {' or '.join(map(repr, columns))} holds {fault}. "
                "Each turn needs `role` and `content`, or `from` and `value`."
            ) from error
        questions.append("\n\n".join(t["content"] for t in turns if t["role"] == "user"))
        answers.append(next((t["content"] for t in turns[::-1] if t["role"] == "assistant"), ""))
        plain = [turn["role"] for turn in turns] == ["user", "assistant"]
        conversations.append(None if plain or not any(cells) else turns)
    return {
        "question": pa.array(questions, TEXT),
        "answer": pa.array(answers, TEXT),
        "messages": pa.array(conversations, TURNS),
    }

"""Any usual layout of an instruction corpus as the five columns."""

import json
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from glan.corpus.cells import TEXT, single, text_cells
from glan.corpus.conversations import TURNS, conversation_columns, is_conversation
from glan.errors import GlanError
from glan.tables.shard import Shard, column_key
from glan.text.normalise import first_blank
from glan.text.utf8 import Texts

SCHEMA = pa.schema(
    {
        "question": TEXT,
        "subject": TEXT,
        "level": pa.int64(),
        "subtopics": TEXT,
        "answer": TEXT,
        "messages": TURNS,
    }
)
"""A column that the source lacks is null."""

_QUESTIONS = ("question", "instruction", "prompt", "질문", "input")
_ANSWERS = ("answer", "output", "completion", "response", "답변")
_CONTEXTS = ("input", "context")
_CONVERSATIONS = ("messages", "conversations", "conversation")
_TAGS = ("subject", "level", "subtopics")


def no_rows() -> pa.Table:
    return pa.Table.from_arrays([pa.nulls(0, field.type) for field in SCHEMA], schema=SCHEMA)


@dataclass(frozen=True)
class Columns:
    """The names that the user gave, if any."""

    question: str | None = None
    answer: str | None = None

    @property
    def _questions(self) -> tuple[str, ...]:
        return (column_key(self.question),) if self.question else _QUESTIONS

    @property
    def _answers(self) -> tuple[str, ...]:
        return (column_key(self.answer),) if self.answer else _ANSWERS

    @property
    def known(self) -> frozenset[str]:
        return frozenset((*self._questions, *self._answers, *_CONTEXTS, *_CONVERSATIONS, *_TAGS))

    def read(self, shard: Shard) -> pa.Table:
        table = shard.table()
        if not table.num_rows:
            return no_rows()
        columns = self._texts(shard, table)
        for name in ("question", "answer"):
            if (row := first_blank(Texts.from_arrow(columns[name]))) >= 0:
                raise GlanError(
                    f"{shard.place(row)}: the {name} is empty. Fill it or remove the row."
                )
        if "level" in table.column_names:
            columns["level"] = _levels(shard, table)
        for name in {"subject", "subtopics"} & set(table.column_names):
            columns[name] = _labels(text_cells(shard, table, name))
        arrays = [columns.get(f.name, pa.nulls(table.num_rows, f.type)) for f in SCHEMA]
        return pa.Table.from_arrays(arrays, schema=SCHEMA)

    def _texts(self, shard: Shard, table: pa.Table) -> dict[str, pa.Array]:
        def present(names: tuple[str, ...]) -> list[str]:
            found = [name for name in names if name in table.column_names]
            return [name for name in found if table[name].null_count < table.num_rows] or found

        questions, answers = present(self._questions), present(self._answers)
        chats = [] if self.question or self.answer else present(_CONVERSATIONS)
        if chats and not (questions and answers):
            return conversation_columns(shard, {chats[0]: text_cells(shard, table, chats[0])})
        for role, found, names in (
            ("question", questions, self._questions),
            ("answer", answers, self._answers),
        ):
            if not found:
                raise GlanError(
                    f"{shard.label} has no {role} column (looked for {', '.join(names)}; found "
                    f"{', '.join(map(repr, table.column_names[:12]))}). Name it with "
                    f"--{role}-column."
                )
        named = {name: text_cells(shard, table, name) for name in (questions[0], answers[0])}
        question, answer = named[questions[0]], named[answers[0]]
        if is_conversation(question[0].as_py()):
            return conversation_columns(shard, named)
        if questions[0] == "instruction" and not self.question:
            for context in present(_CONTEXTS):
                question = _followed_by(question, text_cells(shard, table, context))
        columns = {"question": question, "answer": answer}
        if chats and table[chats[0]].null_count < table.num_rows:
            # Where a row has both, its conversation is the fuller record.
            cells = text_cells(shard, table, chats[0])
            spoken = conversation_columns(shard, {chats[0]: cells})
            has_turns = pc.fill_null(pc.greater(pc.binary_length(cells), len("[]")), False)
            return spoken | {n: pc.if_else(has_turns, spoken[n], columns[n]) for n in columns}
        return columns


def _followed_by(instruction: pa.Array, context: pa.Array) -> pa.Array:
    joined = pc.binary_join_element_wise(instruction, context, pa.scalar("\n\n", TEXT))
    has_context = pc.fill_null(pc.match_substring_regex(context, r"\S"), False)
    return pc.if_else(has_context, joined, instruction)


def _labels(cells: pa.Array) -> pa.Array:
    """A list of labels is joined with commas, as the published corpus has them."""
    if not pc.any(pc.starts_with(cells, "[")).as_py():
        return cells

    def joined(cell: str | None) -> str | None:
        with suppress(ValueError, TypeError):
            if cell and isinstance(labels := json.loads(cell), list):
                return ", ".join(labels)
        return cell

    return pa.array(map(joined, cells.to_pylist()), TEXT)


def _levels(shard: Shard, table: pa.Table) -> pa.Array:
    if pa.types.is_signed_integer(table["level"].type):
        return single(table["level"].cast(pa.int64()))
    cells = text_cells(shard, table, "level").dictionary_encode()
    levels = []
    for index, text in enumerate(cells.dictionary.to_pylist()):
        try:
            levels.append(_integer(text) if text.strip() else None)
        except (ArithmeticError, ValueError):
            raise GlanError(
                f"{shard.place(pc.index(cells.indices, index).as_py())}: the level {text[:40]!r} "
                "is no integer. Write a whole number such as 300."
            ) from None
    return pa.array(levels, pa.int64()).take(cells.indices)


def _integer(text: str) -> int:
    number = Decimal(text)
    if not abs(number) < 2**63 or number != int(number):
        raise ValueError(text)
    return int(number)

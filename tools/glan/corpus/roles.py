"""What a row's columns are for: its question, answer, turns and tags.

Roles are found for each row, so one file may mix shapes. A row may lack any of them.
"""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.corpus.conversations import (
    REASONING_KEYS,
    Turns,
    null_if_empty,
    read_turns,
    without_nulls,
)
from glan.corpus.prompts import CHOICES, CONTEXTS, LETTERS, with_context
from glan.kernels.arrays import I64, Bools, marks_of, offsets_of, single, to_arrow, to_numpy
from glan.tables.literals import parsed_cell
from glan.tables.records import (
    BadRecords,
    Column,
    Records,
    as_text,
    column_key,
    is_list,
    python_values,
    text_array,
)
from glan.text.normalise import blank
from glan.text.texts import TEXT, Texts, scalar

FIVE = ("question", "subject", "level", "subtopics", "answer")
"""GLAN's columns, in its order."""
QUESTIONS = ("question", "instruction", "prompt", "query", "질문", "problem", "input")
ANSWERS = ("answer", "output", "completion", "response", "chosen", "답변", "solution")
CONVERSATIONS = ("messages", "conversations", "conversation")
_SYSTEMS = ("system", "system_prompt", "system_message")
TOOLS = ("tools", "functions")
IMAGES = ("images", "image")
_JUDGED_ANSWERS = ("completion", "response")
"""Beside these or a conversation, `label` says whether the answer is a good one. Elsewhere it is
the task's own."""

TurnsRead = dict[str, Turns]
"""By column, so that a second look at the same rows need not parse them again."""


@dataclass(frozen=True)
class RoleColumns:
    """The names that the user gave, if any."""

    question: str | None = None
    answer: str | None = None

    @property
    def questions(self) -> tuple[str, ...]:
        return (column_key(self.question),) if self.question else QUESTIONS

    @property
    def answers(self) -> tuple[str, ...]:
        return (column_key(self.answer),) if self.answer else ANSWERS

    @property
    def known(self) -> frozenset[str]:
        return frozenset((*self.questions, *self.answers, *CONVERSATIONS, *CONTEXTS, *FIVE))


@dataclass(frozen=True)
class Roles:
    """An element for each row. Text is null where the row lacks the role."""

    question: pa.Array
    """With its context and choices. In a conversation, the user's turns."""
    answer: pa.Array
    subject: pa.Array
    level: pa.Array
    subtopics: pa.Array
    stated: dict[str, pa.Array]
    """The source's own `question` and `answer` columns, which the roles may extend or overrule."""
    odd_levels: pa.Array
    """Cells of `level` that are no integer."""
    turns: Turns
    """Only of the rows that are more than one plain question and its answer."""
    tools: pa.Array
    images: Column | None
    is_rejected: Bools
    """The source marks the answer as one not to learn from."""
    columns: dict[str, str]
    """The role of each column that has one: one of the five, `messages` or `context`."""
    has_conversations: bool
    """Some of those turns came from a column of turns, which a flat config would lose."""


class _Finder:
    """Looks up a batch's columns by their usual names, and notes the role of each that is used."""

    def __init__(self, records: Records, turns_read: TurnsRead) -> None:
        self.records = records
        self.used: dict[str, str] = {}
        self._turns_read = turns_read
        self._names: dict[str, list[str]] = {}
        for name in records.columns:
            self._names.setdefault(column_key(name), []).append(name)

    def names(self, keys: Sequence[str]) -> list[str]:
        return [name for key in keys for name in self._names.get(key, ())]

    def text(self, keys: Sequence[str], role: str | None = None) -> pa.Array:
        """Each row's first cell among these columns that is not blank."""
        found, lacking = pa.nulls(self.records.rows, TEXT), np.ones(self.records.rows, np.bool_)
        previous = None
        for name in self.names(keys):
            is_twin = column_key(name) == previous
            if not lacking.any() and not is_twin:
                break
            if (
                role
                and self.used.get(name) == "messages"
                and _is_arrow_list(self.records.columns[name])
            ):
                continue
            cells, previous = as_text(self.records.columns[name]), column_key(name)
            filled = ~blank(Texts.from_arrow(cells))
            if is_twin and (filled & ~lacking).any():
                row = int(np.argmax(filled & ~lacking))
                raise BadRecords([(row, f"it has two columns named {previous!r}. Rename one")])
            usable = (filled & lacking) | to_numpy(found.is_null())
            if role and ((filled & lacking).any() or role not in self.used.values()):
                self.used.setdefault(name, role)
            found = cells if usable.all() else single(pc.if_else(to_arrow(usable), cells, found))
            lacking &= ~filled
        return found

    def gave(self, texts: pa.Array, keys: Iterable[str]) -> Bools:
        """The rows whose text is that of one of these columns."""
        same = np.zeros(self.records.rows, np.bool_)
        for name in self.names(list(keys)):
            if not _is_arrow_list(column := self.records.columns[name]):
                same |= to_numpy(pc.equal(as_text(column), texts))
        return same

    def is_false(self, key: str) -> Bools:
        found = np.zeros(self.records.rows, np.bool_)
        for name in self.names([key]):
            cells = pc.ascii_lower(as_text(self.records.columns[name]))
            found |= to_numpy(pc.equal(cells, scalar("false")))
        return found

    def turns(self, keys: Sequence[str], bare_texts: bool = False) -> Turns:
        """Each row's turns from the first of these columns that holds any."""
        parts, served = [], np.zeros(self.records.rows, np.bool_)
        for name in self.names(keys):
            if name not in self._turns_read:
                self._turns_read[name] = read_turns(self.records.columns[name], bare_texts)
            turns = self._turns_read[name]
            parts.append(turns.where(~served[turns.rows]))
            served[turns.rows] = True
            if len(parts[-1].rows):
                self.used[name] = "context" if column_key(name) == "history" else "messages"
        return Turns.join(parts)


def _is_arrow_list(column: Column) -> bool:
    return not isinstance(column, list) and is_list(column.type)


def find_roles(records: Records, named: RoleColumns, turns_read: TurnsRead | None = None) -> Roles:
    find = _Finder(records, {} if turns_read is None else turns_read)
    rows = records.rows
    chat = find.turns(() if named.question or named.answer else CONVERSATIONS, bare_texts=True)
    asked, answered = find.turns(named.questions), find.turns(named.answers)
    has_lists = marks_of(np.concatenate([chat.rows, asked.rows, answered.rows]), rows)
    bare, answer = find.text(named.questions, "question"), find.text(named.answers, "answer")
    are_instructions = find.gave(bare, {"instruction"} & set(named.questions))
    contexts = {key: find.text([key], "context") for key in CONTEXTS if find.names([key])}
    choices = {n: records.columns[n] for n in find.names((*CHOICES, *LETTERS))}
    question = with_context(bare, are_instructions, contexts, choices, answer)
    turns = _conversations(find, named, question, answer, chat, asked, answered)

    is_rejected = find.is_false("kto_tag")
    if (labelled_false := find.is_false("label")).any():
        judged = [key for key in _JUDGED_ANSWERS if key in named.answers]
        spoken = np.concatenate([chat.rows, find.turns(judged).rows])
        is_rejected |= labelled_false & (find.gave(answer, judged) | marks_of(spoken, rows))
    if len(turns.rows):
        question, answer, carries_no_loss = _from_turns(turns, question, answer)
        is_rejected |= carries_no_loss
        turns = turns.where(~_is_plain(turns, rows)[turns.rows])
    wanted = {"question": named.questions, "answer": named.answers}
    stated = {r: find.text([r]) for r, keys in wanted.items() if r in keys and find.names([r])}
    level, odd_levels = _levels(find.text(["level"], "level"))
    return Roles(
        question=question,
        answer=answer,
        subject=_labels(find.text(["subject"], "subject")),
        level=level,
        subtopics=_labels(find.text(["subtopics"], "subtopics")),
        stated=stated,
        odd_levels=odd_levels,
        turns=turns,
        tools=_tools(find),
        images=next((records.columns[name] for name in find.names(IMAGES)), None),
        is_rejected=is_rejected,
        columns=find.used,
        has_conversations=bool(has_lists[turns.rows].any()),
    )


def _conversations(
    find: _Finder,
    named: RoleColumns,
    question: pa.Array,
    answer: pa.Array,
    chat: Turns,
    asked: Turns,
    answered: Turns,
) -> Turns:
    """The system prompt, the history, what was asked and what was answered, for rows with any."""
    rows = find.records.rows

    def has(turns: Turns) -> Bools:
        return marks_of(turns.rows, rows)

    def filled(texts: pa.Array) -> Bools:
        return ~blank(Texts.from_arrow(texts))

    system, reasoning = find.text(_SYSTEMS, "context"), find.text(REASONING_KEYS, "context")
    history = find.turns(["history"], bare_texts=True)
    involved = has(chat) | has(asked) | has(answered) | has(history)
    involved |= filled(system) | filled(reasoning)
    if not involved.any():
        return Turns.none()
    # `chosen` may be the whole conversation, and so repeat the prompt.
    is_whole = marks_of(answered.rows[answered.of_role("user")], rows) & ~has(chat)
    opening = Turns.join([chat, asked.where(~(has(chat) | is_whole)[asked.rows])])
    is_open = has(opening) & ~_ends_with_answer(opening, rows)
    needs_question = involved & ~has(opening) & ~is_whole
    needs_answer = needs_question | is_open
    # `raw` has a derived `answer`, which must not be added to the turns that it came from.
    others = find.text([key for key in named.answers if key != "answer"])
    was_answered = marks_of(opening.rows[opening.of_role("assistant")], rows)
    reply = single(pc.if_else(to_arrow(was_answered), others, answer))
    replying = np.flatnonzero(needs_answer & ~has(answered) & filled(reply))
    replies = Turns.spoken("assistant", reply, replying)
    has_system = marks_of(opening.rows[opening.of_role("system")], rows)
    return Turns.join(
        [
            Turns.spoken("system", system, np.flatnonzero(filled(system) & ~has_system)),
            history,
            opening,
            Turns.spoken("user", question.fill_null(scalar("")), np.flatnonzero(needs_question)),
            answered.where((needs_answer | is_whole)[answered.rows]),
            replies._replace(reasoning=null_if_empty(reasoning.take(to_arrow(replying)))),
        ]
    )


def _ends_with_answer(turns: Turns, rows: int) -> Bools:
    return turns.last(turns.of_role("assistant"), rows) == turns.offsets(rows)[1:] - 1  # type: ignore[no-any-return]


def answer_turns(turns: Turns, rows: int) -> tuple[I64, Bools]:
    """Each row's last assistant turn that carries loss, or -1; and where none of them does."""
    assistant = turns.of_role("assistant")
    trained, last = turns.last(assistant & ~turns.without_loss, rows), turns.last(assistant, rows)
    return np.where(trained >= 0, trained, last), (trained < 0) & (last >= 0)


def _from_turns(turns: Turns, question: pa.Array, answer: pa.Array) -> tuple[Any, Any, Bools]:
    rows, users = len(question), turns.of_role("user")
    offsets = to_arrow(offsets_of(np.bincount(turns.rows[users], minlength=rows)))
    asked = pa.LargeListArray.from_arrays(offsets, turns.content.filter(to_arrow(users)))
    last, is_rejected = answer_turns(turns, rows)
    padded = pa.chunked_array([pa.repeat(scalar(""), 1), turns.content])
    spoken = (pc.binary_join(asked, scalar("\n\n")), single(padded.take(to_arrow(last + 1))))
    involved = marks_of(turns.rows, rows)
    if not involved.all():
        mask = to_arrow(involved)
        spoken = (pc.if_else(mask, spoken[0], question), pc.if_else(mask, spoken[1], answer))
    return *spoken, is_rejected


def _is_plain(turns: Turns, rows: int) -> Bools:
    """Rows of exactly a user's turn and the assistant's, with nothing but their text."""
    offsets = turns.offsets(rows)
    position = np.arange(len(turns.rows)) - offsets[turns.rows]
    fits = np.where(position == 0, turns.of_role("user"), turns.of_role("assistant"))
    fits &= to_numpy(turns.reasoning.is_null()) & to_numpy(turns.extra.is_null())
    return (np.diff(offsets) == 2) & (np.bincount(turns.rows[fits], minlength=rows) == 2)  # type: ignore[no-any-return]


def _tools(find: _Finder) -> pa.Array:
    tools: list[str | None] = [None] * find.records.rows
    for name in find.names(TOOLS):
        column = find.records.columns[name]
        for row, cell in enumerate(python_values(column)):
            value = (parsed_cell(cell) if isinstance(cell, str) else cell) if cell else None
            if value and isinstance(value, list) and all(isinstance(tool, dict) for tool in value):
                is_padded = not isinstance(column, list) and not isinstance(cell, str)
                tools[row] = json.dumps(
                    without_nulls(value) if is_padded else value, ensure_ascii=False, default=str
                )
    return text_array(tools) if any(tools) else pa.nulls(len(tools), TEXT)


def _labels(cells: pa.Array) -> pa.Array:
    """A list of labels is joined with commas, as the published corpus has them."""
    if not pc.any(pc.starts_with(cells, "[")).as_py():
        return cells

    def joined(cell: str | None) -> str | None:
        with suppress(ValueError, TypeError, RecursionError):
            if cell and isinstance(labels := json.loads(cell), list):
                return ", ".join(labels).encode().decode()
        return cell

    return text_array([joined(cell) for cell in cells.to_pylist()])


def _levels(cells: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Each cell as an integer, and the cells that are none."""
    encoded = cells.dictionary_encode()
    texts = encoded.dictionary.to_pylist()
    levels = [_integer(text) for text in texts]
    odd = [
        t if level is None and t.strip() else None for t, level in zip(texts, levels, strict=True)
    ]
    numbers = text_array([None if level is None else str(level) for level in levels])
    return numbers.cast(pa.int64()).take(encoded.indices), text_array(odd).take(encoded.indices)


def _integer(text: str) -> int | None:
    with suppress(ArithmeticError, ValueError):
        number = Decimal(text)
        if abs(number) < 2**63 and number == int(number):
            return int(number)
    return None

"""Checked rows, with the views of them that several scans share."""

import re
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.corpus.answers import Faults, find_faults
from glan.corpus.conversations import CONTENT_KEYS, ROLE_KEYS, role_named
from glan.corpus.derived import without_derived
from glan.corpus.fields import Leaf, leaves_of
from glan.corpus.hashes import other_hashes, role_hashes
from glan.corpus.roles import RoleColumns, answer_turns
from glan.kernels.arrays import I64, U64, AnyArray, Bools, marks_of, offsets_of, to_arrow, to_numpy
from glan.tables.records import Records, column_key
from glan.text.endings import without_end_tokens
from glan.text.normalise import blank, composed, readable
from glan.text.texts import Texts, joined, texts_at

View = TypeVar("View")
_SPOKEN = re.compile(rf"[^.\[]+\[\]\.({'|'.join(CONTENT_KEYS)})(\[\]\.text)?")
"""The path of what a turn says."""


class view(Generic[View]):
    """`cached_property`, without the one lock that it makes every thread share before 3.12."""

    def __init__(self, compute: Callable[[Any], View]) -> None:
        self._compute = compute

    def __get__(self, batch: Any, owner: object = None) -> View:
        value = batch.__dict__[self._compute.__name__] = self._compute(batch)
        return value


class Fields(NamedTuple):
    """A batch's text as the audit reads it. Fields are numbered through the leaves in turn."""

    leaves: list[Leaf]
    firsts: I64
    """The number of each leaf's first field."""
    rows: I64

    def text(self, field: int) -> str:
        leaf = int(np.searchsorted(self.firsts, field, "right")) - 1
        return self.leaves[leaf].texts.string(field - self.firsts[leaf])

    def texts(self, fields: I64) -> Texts:
        owners = np.searchsorted(self.firsts, fields, "right") - 1
        by_leaf = [
            texts_at(self.leaves[leaf].texts, fields[owners == leaf] - self.firsts[leaf])
            for leaf in np.unique(owners).tolist()
        ]
        return texts_at(joined(by_leaf), np.argsort(np.argsort(owners, stable=True)))

    def by_row(self, rows: int) -> tuple[I64, I64]:
        """The fields in the order of their rows, and where each row's start."""
        order = np.argsort(self.rows, stable=True)
        return order, np.searchsorted(self.rows[order], np.arange(rows + 1))


class Questions(NamedTuple):
    texts: Texts
    rows: I64
    fields: AnyArray


def _leaves_after(leaves: list[Leaf], before: Records, after: Records) -> list[Leaf]:
    """The leaves of rows that lost some cells, without reading the other columns again."""
    kept = [
        leaf for leaf in leaves if after.columns.get(leaf.column) is before.columns[leaf.column]
    ]
    changed = {name: c for name, c in after.columns.items() if c is not before.columns[name]}
    return leaves_of(Records(after.rows, changed)) + kept


class Batch:
    """Raises BadRecords if a row cannot be read."""

    def __init__(self, records: Records, named: RoleColumns = RoleColumns()) -> None:  # noqa: B008
        self.rows = records.rows
        self.named = named
        leaves = leaves_of(records)  # first, since it checks the text
        self.records, self.roles = without_derived(records, named)
        self.leaves = _leaves_after(leaves, records, self.records)

    def take(self, rows: AnyArray) -> "Batch":
        return Batch(self.records.take(rows), self.named)

    @view
    def role_hashes(self) -> U64:
        return role_hashes(self.roles)

    @view
    def hashes(self) -> U64:
        """Of each whole row."""
        return self.role_hashes + other_hashes(self.roles, self.leaves)

    @view
    def question(self) -> Texts:
        """In NFC."""
        return composed(Texts.from_arrow(self.roles.question))

    @view
    def answer(self) -> Texts:
        """In NFC."""
        return composed(Texts.from_arrow(self.roles.answer))

    @view
    def is_empty(self) -> Bools:
        """Rows without a question or without an answer. A tool call or an image counts as one."""
        turns = self.roles.turns
        has_more = turns.with_extra("tool_calls") | turns.with_extra("parts")
        shows = marks_of(turns.rows[has_more & turns.of_role("user")], self.rows)
        calls = np.append(has_more, False)[answer_turns(turns, self.rows)[0]]
        asks = ~blank(Texts.from_arrow(self.roles.question)) | shows
        return ~asks | (blank(self.trimmed_answer[0]) & ~calls)  # type: ignore[no-any-return]

    @view
    def trimmed_answer(self) -> tuple[Texts, Bools]:
        """As written, less any stray end-of-text token; and which had one."""
        return without_end_tokens(Texts.from_arrow(self.roles.answer))

    @view
    def faults(self) -> Faults:
        return find_faults(self.roles, *self.trimmed_answer)

    @view
    def fields(self) -> Fields:
        leaves = [leaf._replace(texts=readable(leaf.texts)) for leaf in self.leaves if leaf.is_text]
        rows = np.concatenate([np.empty(0, np.int64), *(leaf.rows for leaf in leaves)])
        return Fields(leaves, offsets_of([len(leaf.rows) for leaf in leaves]), rows)

    @view
    def questions(self) -> Questions:
        """Each row's question as it was stated, or each of its turns that asks.

        In a row without a question, such as a plain document, every field may be one.
        """
        roles, turns = self.roles, self.roles.turns
        stated = roles.stated.get("question", roles.question)
        if stated.null_count:
            stated = pc.coalesce(stated, roles.question)
        has_turns = marks_of(turns.rows, self.rows)
        lacking = to_numpy(stated.is_null()) & ~has_turns
        if not (has_turns | lacking).any():
            names = np.full(self.rows, "question", object)
            return Questions(readable(Texts.from_arrow(stated)), np.arange(self.rows), names)
        plain, asking = ~has_turns & ~lacking, turns.of_role("user") | turns.of_role("system")
        texts = [stated.filter(to_arrow(plain)), turns.content.filter(to_arrow(asking))]
        rows = np.concatenate([np.flatnonzero(plain), turns.rows[asking]])
        names = np.full(len(rows), "question", object)
        if lacking.any():
            others = np.flatnonzero(lacking[self.fields.rows])
            leaves = self.fields.leaves
            texts += [leaf.texts.to_arrow().filter(to_arrow(lacking[leaf.rows])) for leaf in leaves]
            rows = np.concatenate([rows, self.fields.rows[others]])
            names = np.concatenate([names, self.field_names(others)])
        order = np.argsort(rows, stable=True)
        ordered = Texts.from_arrow(pa.concat_arrays(texts).take(to_arrow(order)))
        return Questions(readable(ordered), rows[order], names[order])

    def field_names(self, fields: I64) -> AnyArray:
        """`question` or `answer` for those roles, and the path of any other text."""
        names = np.empty(len(fields), object)
        owners = np.searchsorted(self.fields.firsts, fields, "right") - 1
        for owner in np.unique(owners).tolist():
            leaf, chosen = self.fields.leaves[owner], np.flatnonzero(owners == owner)
            if len(leaf.steps) == 1:
                names[chosen] = self._column_role(leaf.column) or leaf.column
                continue
            distinct, which = np.unique(
                fields[chosen] - self.fields.firsts[owner], return_inverse=True
            )
            spoken = zip(distinct.tolist(), self._speakers(leaf, distinct), strict=True)
            names[chosen] = np.array([role or leaf.path(field) for field, role in spoken], object)[
                which
            ]
        return names

    def _column_role(self, column: str) -> str | None:
        roles = {column_key(name): role for name, role in self.roles.columns.items()}
        key = column_key(column)
        is_input = key == "input" or (key == "context" and roles.get("instruction") == "question")
        role = "question" if is_input and key in roles else roles.get(key)
        return role if role in ("question", "answer") else None

    def _speakers(self, leaf: Leaf, fields: I64) -> list[str | None]:
        """`question` or `answer` for what a turn says, by who says it."""
        siblings = [
            other
            for other in self.fields.leaves
            if len(other.steps) == 3
            and other.steps[:2] == leaf.steps[:2]
            and other.steps[2] in ROLE_KEYS
        ]
        is_turns = self.roles.columns.get(leaf.column) == "messages"
        if not (is_turns and siblings and _SPOKEN.fullmatch(leaf.path())):
            return [self._column_role(leaf.column)] * len(fields)
        speakers = siblings[0]
        turn_keys = speakers.rows << 32 | speakers.indexes[0]
        found = np.searchsorted(turn_keys, leaf.rows[fields] << 32 | leaf.indexes[0][fields])
        names = {"user": "question", "system": "question", "assistant": "answer"}
        return [
            names.get(role_named(speakers.texts.string(turn)))
            for turn in np.minimum(found, len(turn_keys) - 1).tolist()
        ]

"""A benchmark's rows as items."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from glan.audit.benchmarks.catalogue import Layout
from glan.audit.benchmarks.cells import (
    label_index,
    options_in,
    prompt_parts,
    right_options,
    split_at_marks,
    text_of,
    texts_of,
    without_marks,
)
from glan.audit.benchmarks.columns import SUBJECTS, Cells
from glan.errors import GlanError
from glan.tables.literals import parsed_cell

_FEWEST_INLINE_OPTIONS = 3


class Item(NamedTuple):
    """One question. A benchmark's row of several turns gives an item for each."""

    stems: tuple[str, ...]
    """The stem, in the parts that a prompt may set apart, such as WiC's two sentences."""
    passage: str = ""
    options: tuple[str, ...] = ()
    answer: str = ""
    """The right option's text, or else the answer as the benchmark gives it."""
    subject: str = ""
    turn: int = 0
    solution: str = ""
    """A reference solution that the benchmark gives beside the answer."""

    @property
    def stem(self) -> str:
        return " ".join(self.stems)

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (self.passage, *self.stems, *self.options)))


def read_items(
    cells: Cells, layout: Layout, subject: str, place: Callable[[int], str]
) -> Iterator[Item]:
    """An item with `turn` 0 starts a row. `place` says where a row stands, for a message."""
    rows = len(cells[layout.stem[0]])

    def texts(key: str | None) -> list[str]:
        return texts_of(cells[key]) if key else [""] * rows

    answers, passages = texts(layout.answer), texts(layout.passage)
    solutions = texts(layout.solution)
    subjects = (
        [subject] * rows if subject else texts(next((k for k in SUBJECTS if k in cells), None))
    )
    turns = [_turns(cell, place, row) for row, cell in enumerate(cells[layout.stem[0]])]
    more_stems = list(zip(*map(texts, layout.stem[1:]), strict=True)) or [()] * rows
    if len(layout.options) == 1:
        options = list(map(options_in, cells[layout.options[0]]))
    elif layout.options:
        columns = zip(*map(texts, layout.options), strict=True)
        options = [without_marks(list(own)) for own in columns]
    else:
        options = [_inline_options(own, answer) for own, answer in zip(turns, answers, strict=True)]
    usual_base = int(len(layout.options) != 1 and not "".join(layout.options[:1]).endswith("0"))
    rights = right_options(answers, options, layout.answer_from, usual_base)
    for row, (first, *later) in enumerate(turns):
        passage, right = passages[row], rights[row]
        if "##" in first and (parts := prompt_parts(first, layout.headings)):
            first, passage = parts[0], "\n".join(filter(None, (passage, parts[1])))
        stems, own = (
            tuple(filter(None, (first, *more_stems[row]))),
            tuple(filter(None, options[row])),
        )
        if not stems and not own:
            raise GlanError(
                f"{place(row)}: the item's question is empty. Fill it or remove the row."
            )
        if not own and len(layout.options) > 1:
            raise GlanError(
                f"{place(row)}: {first[:30]!r} has no options. If it is a total, a unit or a note, "
                "remove the row."
            )
        answer = answers[row] if right is None else options[row][right]
        yield Item(stems or ("",), passage, own, answer, subjects[row], solution=solutions[row])
        for turn, text in enumerate(later, 1):
            yield Item((text,), subject=subjects[row], turn=turn)


def _turns(cell: Any, place: Callable[[int], str], row: int) -> list[str]:
    """What the user asks: one text, or each of a list of turns."""
    if isinstance(cell, str):
        value = parsed_cell(cell) if cell[:1] in "[{" else None
        if not value or (isinstance(value, list) and not isinstance(value[0], str | dict)):
            return [text_of(cell)]
        cell = value
    members = cell if isinstance(cell, list) else [cell]
    asked = [
        member.get("content", member.get("value", member)) if isinstance(member, dict) else member
        for member in members
        if not isinstance(member, dict)
        or member.get("role", member.get("from", "user")) in ("user", "human")
    ]
    if nested := next((each for each in asked if isinstance(each, dict | list)), None):
        keys = f" with the keys {', '.join(map(str, nested))[:100]}" * isinstance(nested, dict)
        raise GlanError(
            f"{place(row)}: the question is an object{keys}, and no text. Give the path of its "
            "text with --stem-column, such as question.stem."
        )
    return [text for text in map(text_of, asked) if text] or [""]


def _inline_options(turns: list[str], answer: str) -> list[str]:
    """Options that end the question's own cell, if the answer names one. They leave the stem."""
    label = label_index(answer) if len(turns) == 1 else None
    if label is None:
        return []
    stem, options = split_at_marks(turns[0])
    if not stem or len(options) < max(_FEWEST_INLINE_OPTIONS, label[0]):
        return []
    turns[0] = stem
    return options

"""A question together with the columns that it cannot be answered without."""

from string import ascii_uppercase
from typing import Any

import numpy as np
import pyarrow as pa

from glan.kernels.arrays import Bools, to_arrow
from glan.tables.literals import parsed_cell
from glan.tables.records import Column, cell_text, column_key, python_values, taken, text_array
from glan.text.normalise import blank
from glan.text.texts import Texts

CONTEXTS = ("input", "context", "passage", "paragraph", "지문")
CHOICES = ("choices", "options", "선택지")
LETTERS = tuple("abcdefghij")


def with_context(
    questions: pa.Array,
    are_instructions: Bools,
    contexts: dict[str, pa.Array],
    choices: dict[str, Column],
    answers: pa.Array,
) -> pa.Array:
    """Each question with its context and its choices, a blank line apart.

    A passage comes before a question but after an instruction, and an input always comes after.
    A part that the question already holds is not added again.
    """
    if not {"a", "b"} <= set(map(column_key, choices)):
        choices = {name: column for name, column in choices.items() if column_key(name) in CHOICES}
    has_more = np.full(len(questions), bool(choices))
    for cells in contexts.values():
        has_more |= ~blank(Texts.from_arrow(cells))
    rows = np.flatnonzero(has_more & ~blank(Texts.from_arrow(questions)))
    if not len(rows):
        return questions

    def values(column: Column) -> list[Any]:
        return python_values(taken(column, rows))

    prompts = values(questions)
    for key, cells in contexts.items():
        comes_first = ~are_instructions[rows] & (key != "input")
        prompts = list(map(_joined, prompts, values(cells), comes_first.tolist()))
    if choices:
        keys = [column_key(name) for name in choices]
        cells = zip(*map(values, choices.values()), strict=True)
        blocks = map(
            _choices_block, (dict(zip(keys, c, strict=True)) for c in cells), values(answers)
        )
        prompts = [_joined(*pair, False) for pair in zip(prompts, blocks, strict=True)]
    order = np.arange(len(questions))
    order[rows] = len(questions) + np.arange(len(rows))
    return pa.concat_arrays([questions, text_array(prompts)]).take(to_arrow(order))


def _joined(prompt: str, part: str | None, comes_first: bool) -> str:
    if not part or not part.strip() or f"\n\n{part}\n\n" in f"\n\n{prompt}\n\n":
        return prompt
    return f"{part}\n\n{prompt}" if comes_first else f"{prompt}\n\n{part}"


def _choices_block(cells: dict[str, Any], answer: str | None) -> str:
    """The choices a line each. A number in the answer may count from 0 or 1, so none is given."""
    marks: list[Any] = [key.upper() for key in cells if key in LETTERS]
    texts: Any = [cells[key] for key in cells if key in LETTERS]
    if listed := next((cells[key] for key in CHOICES if cells.get(key)), None):
        texts = (parsed_cell(listed) or listed) if isinstance(listed, str) else listed
        marks = list(ascii_uppercase) * ((answer or "").strip(" ().") in tuple(ascii_uppercase))
    if isinstance(texts, dict):
        marks, texts = texts.get("label") or list(texts), texts.get("text") or list(texts.values())
    if not isinstance(texts, list) or not isinstance(marks, list):
        return cell_text(texts) or ""
    lines = (
        f"{marks[index]}. {text}" if index < len(marks) else f"- {text}"
        for index, text in enumerate(map(cell_text, texts))
        if text
    )
    return "\n".join(lines).encode(errors="replace").decode()

"""Which of a benchmark's columns are its stem, passage, options and answer."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from glan.audit.benchmarks.catalogue import Layout, published_layouts
from glan.errors import require, some_of
from glan.tables.records import column_key

Cells = Mapping[str, list[Any]]
"""A file's columns by their keys."""

STEMS = (
    *("question", "questions", "query", "stem", "problem", "질문", "문제", "turns", "prompt"),
    *("sentence", "instruction", "input", "inputs", "text", "ctx", "goal", "messages"),
)
PASSAGES = ("passage", "paragraph", "context", "article", "지문")
ANSWERS = (
    *("answer", "label", "정답", "gold", "answerkey", "answer_key", "correct_answer", "cop"),
    *("correct_answer_num", "answer_index", "target", "solution", "output", "canonical_solution"),
)
SOLUTIONS = ("solution", "canonical_solution", "reference_solution", "code", "풀이", "해설")
SUBJECTS = ("category", "subject", "과목")
_OPTION_CELLS = ("options", "choices", "endings", "선택지", "보기")
KNOWN = frozenset((*STEMS, *PASSAGES, *ANSWERS, *SUBJECTS, *_OPTION_CELLS, *"abcd"))
_SERIES = re.compile(r"(?P<word>.*?)[#_ .-]?\(?(?P<mark>[a-j]|\d{1,2})\)?(번.*|_text)?")
_OPTION_WORDS = re.compile(
    r"|op|opt|options?|choices?|alternative|ending|sol|ans|(mc_)?answer|선택지|보기|선지|답"
)
_INSTRUCTIONS = ("instruction", "prompt")
_SETTINGS = ("body", "story", "scenario", "table", "본문")
"""Columns that state the problem, which the stem only asks about."""
_PAIRED = (("premise", "hypothesis"), ("sentence1", "sentence2"), ("statement1", "statement2"))
_ROWS_PER_TEMPLATE = 20
"""A column with no more than one value for so many rows is a template, and no item's own text."""


def _option_series(keys: Sequence[str]) -> list[str]:
    """The longest run of columns such as `A` to `D`, `option#1`, `opa` or `1번`."""
    series: dict[tuple[str, bool], dict[int, str]] = defaultdict(dict)
    for key in keys:
        if found := _SERIES.fullmatch(key):
            mark = found["mark"]
            series[found["word"], mark.isdigit()][
                int(mark) if mark.isdigit() else ord(mark) - 96
            ] = key
    runs = [
        [members[number] for number in sorted(members)]
        for (word, _), members in series.items()
        if min(members) <= 1
        and max(members) - min(members) == len(members) - 1
        and len(members) >= (2 if _OPTION_WORDS.fullmatch(word) else 3)
        and word not in (*STEMS, *PASSAGES)
    ]
    return max(runs, key=len, default=[])


def _is_template(values: list[Any]) -> bool:
    distinct = len(set(map(str, values[:2000])))
    return len(values) > 1 and (
        distinct == 1 or distinct * _ROWS_PER_TEMPLATE <= len(values[:2000])
    )


def _holds_words(values: list[Any]) -> bool:
    return any(isinstance(v, str | list | dict) and " " in str(v).strip() for v in values[:200])


def _is_another_part(cells: Cells, name: str, stem: str) -> bool:
    """False for a column that only says the stem again, inside a prompt."""
    pairs = zip(cells[name][:200], cells[stem], strict=False)
    repeats = all(str(own) in str(asked) or str(asked) in str(own) for own, asked in pairs)
    return _holds_words(cells[name]) and not repeats


def _usual_layout(cells: Cells) -> Layout:
    def among(names: Sequence[str]) -> list[str]:
        return [
            name
            for name in names
            if name in cells and any(v not in (None, "") for v in cells[name])
        ]

    options, passage = _option_series(list(cells)) or among(_OPTION_CELLS)[:1], among(PASSAGES)[:1]
    stems = among(STEMS)
    own = [name for name in stems if not _is_template(cells[name])]
    pair = next((list(pair) for pair in _PAIRED if among(pair) == list(pair)), [])
    if own[:1] and own[0] in _INSTRUCTIONS and "input" in own:
        stem = [own[0], "input"]
    elif own or pair or not stems:
        stem = own[:1] or pair
    elif stems[0] in _INSTRUCTIONS and passage:
        stem, passage = passage, []
    else:  # "다음 중 옳은 것은?" may head every item, unless another column could be the stem
        others = cells.keys() - {*stems, *options, *passage, *ANSWERS, *SUBJECTS}
        stem = [] if any(_holds_words(cells[name]) for name in others) else stems[:1]
    settings = [
        name for name in among(_SETTINGS) if stems and _is_another_part(cells, name, stems[0])
    ]
    return Layout(
        stem=(*settings, *(stem or stems[: len(settings[:1])])),
        passage=next(iter(passage), None),
        options=tuple(options),
        answer=next(iter(among(ANSWERS)), None),
        solution=next((name for name in among(SOLUTIONS) if _holds_words(cells[name])), None),
    )


def choose_layout(label: str, cells: Cells, given: Layout) -> Layout:
    """The columns that were named, and for the other parts those with usual names."""
    usual = _usual_layout(cells)
    # A file with a published set's columns is read as that set is, unless it holds more.
    fitting = [
        layout
        for layout in published_layouts()
        if layout.required <= cells.keys() and len(layout.required) > 1
        if set(map(column_key, layout.stem)) - set(STEMS) or layout.required > usual.required
    ]
    best = max([*fitting, usual], key=lambda layout: (bool(layout.stem), len(layout.required)))
    stem = tuple(map(column_key, given.stem or best.stem))
    require(
        stem,
        f"{label} has no column of questions that differ from item to item (found "
        f"{some_of(map(repr, cells), 200)}). Name it, or its path, with --stem-column.",
    )
    missing = sorted(given.required - cells.keys())
    require(
        not missing,
        f"{label} lacks the column {', '.join(missing)} (found {some_of(map(repr, cells), 200)}).",
    )
    passage, answer = (
        column_key(name or "")
        for name in (given.passage or best.passage, given.answer or best.answer or usual.answer)
    )
    solution = column_key(given.solution or best.solution or usual.solution or "")
    return given.model_copy(
        update={
            "stem": stem,
            "passage": passage if passage and passage not in stem else None,
            "options": tuple(map(column_key, given.options or best.options)),
            "answer": answer if answer in cells else None,
            "solution": solution if solution in cells.keys() - {answer, *stem} else None,
            "answer_from": best.answer_from if given.answer_from is None else given.answer_from,
            "headings": given.headings
            or next(each.headings for each in published_layouts() if each.headings),
        }
    )


def unused_text(cells: Cells, layout: Layout) -> list[str]:
    """Columns that hold words and were not read."""
    used = {*layout.required, layout.answer, layout.solution, *SUBJECTS}
    return [name for name, values in cells.items() if name not in used and _holds_words(values)]


def nested_input(cells: Cells) -> str:
    """The path of the inputs that an instruction is to be applied to, such as `instances.input`."""
    if cells.keys() & set(STEMS) <= {"instruction"}:
        for name, values in cells.items():
            firsts = (value[0] if isinstance(value, list) and value else value for value in values)
            if all(
                isinstance(first, dict) and "input" in map(column_key, first) for first in firsts
            ):
                return f"{name}.input"
    return ""


def flattened(rows: list[dict[str, Any]], path: str) -> list[dict[str, Any]] | None:
    """A row for each object on the path to a nested stem, with the values of those around it.

    `paragraphs[].qas[].question` gives a row per question, which also has its `context`.
    """
    *steps, _ = (column_key(step) for step in re.sub(r"\[\d*\]", "", path).split("."))
    keyed = [{column_key(name): value for name, value in row.items()} for row in rows]
    if steps and not any(steps[0] in row for row in keyed):
        steps = steps[1:]  # the key that held the rows, such as `data`
    for step in steps:
        if not all(step in row for row in keyed):
            return None
        keyed = [
            {name: value for name, value in row.items() if name != step}
            | {column_key(name): value for name, value in member.items()}
            for row in keyed
            for member in (row[step] if isinstance(row[step], list) else [row[step]])
            if isinstance(member, dict)
        ]
    return keyed

"""A benchmark's columns as items."""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import Any, NamedTuple

import pyarrow as pa

from glan.corpus.cells import text_cells
from glan.errors import GlanError, require
from glan.tables.shard import Shard, column_key
from glan.text.normalise import first_blank
from glan.text.utf8 import Texts

_STEMS = (
    "question",
    "query",
    "stem",
    "prompt",
    "problem",
    "질문",
    "문제",
    "sentence",
    "instruction",
    "text",
)
_PASSAGES = ("passage", "paragraph", "context", "지문")
_ANSWERS = ("answer", "label", "정답")
_SUBJECTS = ("category", "subject", "과목")
_OPTION_SERIES = [
    ("options",), ("choices",), ("선택지",), ("보기",), tuple("abcdefghij"),
    *(
        tuple(f"{word}{gap}{mark}" for mark in marks)
        for word in ("option", "choice", "alternative", "ending", "선택지", "보기")
        for gap in ("", "_", " ")
        for marks in ("0123456789", "abcdefghij")
    ),
    tuple("123456789"),
]  # fmt: skip
USUAL_COLUMNS = frozenset().union(_STEMS, _PASSAGES, _ANSWERS, _SUBJECTS, *_OPTION_SERIES)
_HEADING = re.compile(r"(?:^|(?<=\s))###[ \t]*([^\n:#]{1,20}?)[ \t]*:")
_OPTION_MARK = re.compile(r"^\s*(\([A-Ea-e1-5]\)|[A-E][.)]\s|[①-⑤])\s*")


class Item(NamedTuple):
    stem: str
    passage: str = ""
    options: tuple[str, ...] = ()
    answer: str = ""
    subject: str = ""

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (self.passage, self.stem, *self.options)))


@dataclass(frozen=True)
class Layout:
    """Which columns hold which part: one set of benchmarks.yaml."""

    stem: Sequence[str] = ()
    passage: str | None = None
    options: Sequence[str] = ()
    answer: str | None = None
    headings: dict[str, str] = field(default_factory=dict)
    subset: str | None = None
    paper: dict[str, Any] = field(default_factory=dict)

    @property
    def required(self) -> frozenset[str]:
        return frozenset(map(column_key, filter(None, (*self.stem, self.passage, *self.options))))


def guess_layout(names: Sequence[str], given: Layout, published: Iterable[Layout]) -> Layout:
    """The columns that the user named, and for the other parts those with usual names."""

    def among(candidates: Sequence[str]) -> list[str]:
        return [name for name in candidates if name in names]

    usual = Layout(
        stem=among(_STEMS)[:1],
        passage=next(iter(among(_PASSAGES)), None),
        options=max(map(among, _OPTION_SERIES), key=len),
        answer=next(iter(among(_ANSWERS)), None),
    )
    fitting = [layout for layout in published if layout.required <= set(names)]
    # A file with a published set's columns is read as that set is, unless it holds more.
    best = max([*fitting, usual], key=lambda layout: (bool(layout.stem), len(layout.required)))
    stem = given.stem or best.stem
    passage = given.passage or (
        None if best.passage in [column_key(name) for name in stem] else best.passage
    )
    headings = next((layout.headings for layout in published if layout.headings), {})
    return replace(
        best, stem=stem, passage=passage, options=given.options or best.options, headings=headings
    )


def read_items(shard: Shard, table: pa.Table, layout: Layout, subject: str) -> Iterator[Item]:
    found = ", ".join(map(repr, table.column_names[:12]))
    require(
        layout.stem,
        f"{shard.label} has no question column (found {found}). Name it with --stem-column.",
    )
    missing = sorted(layout.required - set(table.column_names))
    require(not missing, f"{shard.label} lacks the column {', '.join(missing)} (found {found}).")

    def cells(name: str | None) -> Iterable[str]:
        if name is None or column_key(name) not in table.column_names:
            return repeat("", table.num_rows)
        return [cell or "" for cell in text_cells(shard, table, column_key(name)).to_pylist()]

    stem_cells = text_cells(shard, table, column_key(layout.stem[0]))
    if (row := first_blank(Texts.from_arrow(stem_cells))) >= 0:
        raise GlanError(
            f"{shard.place(row)}: the item's question is empty. Fill it or remove the row."
        )
    options: Iterable[tuple[str, ...]] = repeat((), table.num_rows)
    if len(layout.options) == 1:
        options = map(_split_options, cells(layout.options[0]))
    elif layout.options:
        options = (
            tuple(filter(None, row)) for row in zip(*map(cells, layout.options), strict=True)
        )
    subjects = cells(next((name for name in _SUBJECTS if name in table.column_names), None))
    stems = map(" ".join, zip(*map(cells, layout.stem), strict=True))
    rows = zip(stems, cells(layout.passage), options, cells(layout.answer), subjects, strict=True)
    for row, (stem, passage, choices, answer, own_subject) in enumerate(rows):
        if not choices and len(layout.options) > 1:
            raise GlanError(
                f"{shard.place(row)}: {stem[:30]!r} has no options. If it is a total, a unit "
                "or a note, remove the row."
            )
        item = Item(stem, passage, choices, answer, subject or own_subject.strip())
        yield _without_prompt(item, layout.headings) if "###" in stem else item


def _split_options(cell: str) -> tuple[str, ...]:
    """A JSON or Python list, a `{"text": [...]}` object, or options joined by " | "."""
    options: Any = re.split(r"\s\|\s|\n", cell)
    for parse in (json.loads, ast.literal_eval) if cell.lstrip().startswith(("[", "{")) else ():
        try:
            options = parse(cell.strip())
            break
        except (ValueError, SyntaxError, RecursionError):
            continue
    if isinstance(options, dict):
        options = options.get("text", options.values())
    texts = (str(each.get("text", "") if isinstance(each, dict) else each) for each in options)
    return tuple(_OPTION_MARK.sub("", text).strip() for text in texts if text.strip())


def _without_prompt(item: Item, headings: dict[str, str]) -> Item:
    _, *sections = _HEADING.split(item.stem)
    parts: dict[str, list[str]] = {"stem": [], "passage": [item.passage], "drop": []}
    for heading, text in zip(sections[::2], sections[1::2], strict=True):
        parts[headings.get(heading, "stem")].append(text.strip())
    stem, passage = ("\n".join(filter(None, parts[part])) for part in ("stem", "passage"))
    is_prompt = stem and parts["drop"]  # other headings are the item's own Markdown
    return item._replace(stem=stem, passage=passage) if is_prompt else item

"""The ways that benchmarks write options, answers and prompts into a cell."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from glan.tables.literals import parsed_cell
from glan.tables.records import cell_text

_ALPHABETS = ("ABCDEFGHIJ", "abcdefghij", "①②③④⑤⑥⑦⑧⑨⑩", "가나다라마바사", "123456789")
_LABELS = {mark: index for marks in _ALPHABETS[:4] for index, mark in enumerate(marks)}
_HEADING = re.compile(r"(?:^|(?<=\s))#{2,3}[ \t]*([^\n:#]{1,20}?)[ \t]*:")
_ABSENT = ("", "nan")
"""pandas writes a missing value as nan."""


def text_of(cell: Any) -> str:
    text = (cell if isinstance(cell, str) else cell_text(cell) or "").strip()
    return "" if text in _ABSENT else text


def texts_of(cells: Sequence[Any]) -> list[str]:
    """`text_of` each, without a call for the usual cell."""
    return [
        text if type(cell) is str and (text := cell.strip()) != "nan" else text_of(cell)
        for cell in cells
    ]


def _marked(mark: str) -> re.Pattern[str]:
    if mark in _ALPHABETS[2]:
        return re.compile(mark)
    return re.compile(rf"(?:^|(?<=[\s,;|]))(?:\({mark}\)|{mark}[.):](?!\d))")


_MARKS = [[_marked(mark) for mark in marks] for marks in _ALPHABETS]
_FIRST_MARK = re.compile("|".join(marks[0].pattern for marks in _MARKS))
_PARTICLE = re.compile(r"(?:[은는이가의와과을를]|에서?는?)\s")
_LINKS = r"[\s,~·>→⇒–-]"
_SEQUENCES = [re.compile(rf"(?:{_LINKS}*\(?[{marks}]\)?)+") for marks in _ALPHABETS[:4]]


def _is_sequence(text: str) -> bool:
    """Only marks, joined by dashes or arrows."""
    return bool(re.search("[-→]", text)) and any(
        each.fullmatch(text.strip()) for each in _SEQUENCES
    )


def _are_marks(alphabet: int, rests: Sequence[str]) -> bool:
    """Given what follows each. They are none in `(가)-(다)-(나)`, or in `(가)는 고려이다`."""
    if all(_PARTICLE.match(rest) for rest in rests):
        return False
    return not all(
        alphabet < len(_SEQUENCES)
        and _SEQUENCES[alphabet].fullmatch(rest.strip())
        and mark not in rest
        for mark, rest in zip(_ALPHABETS[alphabet], rests, strict=False)
    )


def _rests(text: str, run: list[re.Match[str]]) -> list[str]:
    ends = [found.start() for found in run[1:]] + [len(text)]
    return [text[found.end() : end] for found, end in zip(run, ends, strict=False)]


def split_at_marks(text: str) -> tuple[str, list[str]]:
    """What precedes a run of marks such as `A.` `B.` or `①` `②`, and the text after each."""
    best: list[re.Match[str]] = []
    for alphabet, marks in enumerate(_MARKS):
        starts = list(marks[0].finditer(text))
        for start in starts[-3:]:
            run = [start]
            for mark in marks[1:]:
                if not (found := mark.search(text, run[-1].end())):
                    break
                run.append(found)
            if len(run) >= max(len(best), 2) and _are_marks(alphabet, _rests(text, run)):
                best = run
    options = [rest.strip(" \t\r\n,;|") for rest in _rests(text, best)]
    return text[: best[0].start()].strip() if best else text, options


def options_in(cell: Any) -> list[str]:
    """A list, an object such as `{"text": [...]}`, or text with marks or separators."""
    value = (parsed_cell(cell) or cell) if isinstance(cell, str) else cell
    if isinstance(value, dict):
        value = value.get("text") or list(value.values())
    if not isinstance(value, list):
        text = text_of(value)
        separator = next((mark for mark in (" | ", "\n", "|", ";", " / ") if mark in text), ", ")
        are_sequences = all(map(_is_sequence, text.split(separator)))
        before, marked = ("", []) if separator == " | " or are_sequences else split_at_marks(text)
        value = marked if marked and not before else text.split(separator) if text else []
    texts = texts_of([each.get("text") if isinstance(each, dict) else each for each in value])
    return without_marks(texts)


def without_marks(options: list[str]) -> list[str]:
    """Only if every option starts with its own mark: "(A), (B)" may be an option's text."""
    if len(options) < 2 or not _FIRST_MARK.match(options[0]):
        return options
    for alphabet, marks in enumerate(_MARKS):
        found = (mark.match(option) for mark, option in zip(marks, options, strict=False))
        rests = [each.string[each.end() :] for each in found if each]
        if len(rests) == len(options) and _are_marks(alphabet, rests):
            return [rest.strip() or whole for rest, whole in zip(rests, options, strict=True)]
    return options


def label_index(answer: str) -> tuple[int, bool] | None:
    """The option that `(B)`, `②` or `2번` names, and whether that is a number of unknown base."""
    bare = answer.strip("(). ").removesuffix("번").removesuffix(".0")
    if bare in _LABELS:
        return _LABELS[bare], False
    return (int(bare), True) if bare.isdecimal() and len(bare) < 3 else None


def right_options(
    answers: Sequence[str], options: Sequence[Sequence[str]], base: int | None, usual_base: int
) -> list[int | None]:
    """The index of each item's right option, from a column of labels, numbers or texts."""
    parsed = {answer: label_index(answer) for answer in set(answers)}
    asked = [(answer, own) for answer, own in zip(answers, options, strict=True) if answer and own]
    numbers = [(label[0], len(own)) for a, own in asked if (label := parsed[a]) and label[1]]
    are_labels = all((label := parsed[a]) and label[0] <= len(own) for a, own in asked)
    if any(number == 0 for number, _ in numbers):
        base = 0
    elif any(number == count for number, count in numbers):
        base = 1
    first = usual_base if base is None else base

    def index(answer: str, own: Sequence[str]) -> int | None:
        if not are_labels and answer in own:
            return own.index(answer)
        label = parsed[answer]
        position = label[0] - first * label[1] if label else -1
        return position if 0 <= position < len(own) else None

    return [index(answer, own) for answer, own in zip(answers, options, strict=True)]


def prompt_parts(prompt: str, headings: Mapping[str, str]) -> tuple[str, str] | None:
    """The stem and passage of a prompt with `### heading:` sections, if it is one."""
    opening, *sections = _HEADING.split(prompt)
    parts: dict[str, list[str]] = {"stem": [], "passage": [], "drop": []}
    for heading, text in zip(sections[::2], sections[1::2], strict=True):
        parts[headings.get(heading, "stem")].append(text_of(text))
    stem, passage = ("\n".join(filter(None, parts[part])) for part in ("stem", "passage"))
    stem = stem or opening.strip()
    return (stem, passage) if stem and parts["drop"] else None  # else its own Markdown

"""Leaks made on purpose, in the forms that they take in real training data."""

import random
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from glan.audit.benchmarks.items import Item

Row = dict[str, Any]
Host = tuple[str, str]
"""The question and the answer of the row that a leak is put into."""
Plant = Callable[[Item, Host, random.Random], Row]

_MARKS = ("{letter}. ", "({number}) ", "{circled} ", "{number}) ", "{hangul}. ", "- ")
_TEMPLATES = (
    "{passage}\n{stem}\n{options}",
    "다음 문제를 푸시오.\n\n### 지문:\n{passage}\n"
    "### 질문:\n{stem}\n### 선택지:\n{options}\n### 정답:",
    "Context: {passage}\nQuestion: {stem}\nChoices:\n{options}\nAnswer:",
    "문제: {stem}\n보기:\n{options}\n\n참고 자료: {passage}",
)


def _option_lines(options: Sequence[str], mark: str) -> list[str]:
    def label(i: int) -> str:
        marks = {"letter": chr(65 + i % 26), "circled": chr(0x2460 + i % 20)}
        return mark.format(number=i + 1, hangul="가나다라마"[i % 5], **marks)

    return [label(i) + option for i, option in enumerate(options)]


def written_out(item: Item, mark: str = _MARKS[0], template: str = _TEMPLATES[0]) -> str:
    options = "\n".join(_option_lines(item.options, mark))
    return template.format(
        passage=item.passage, stem="\n".join(item.stems), options=options
    ).strip()


def inside(host: str, text: str, rng: random.Random) -> str:
    words = host.split(" ")
    at = rng.randrange(len(words) + 1)
    return " ".join([*words[:at], text, *words[at:]])


def _anywhere(text: str, host: Host, rng: random.Random) -> Row:
    """As the question, or inside the question or the answer."""
    question, answer = host
    place = rng.randrange(3)
    return {
        "question": (text, inside(question, text, rng), question)[place],
        "answer": inside(answer, text, rng) if place == 2 else answer,
    }


def _in_template(item: Item, host: Host, rng: random.Random) -> Row:
    return _anywhere(written_out(item, rng.choice(_MARKS), rng.choice(_TEMPLATES)), host, rng)


def _spread(item: Item, host: Host, rng: random.Random) -> Row:
    fields = [("context", item.passage), ("choices", list(item.options)), ("answer", host[1])]
    fields += [(f"question{index or ''}", stem) for index, stem in enumerate(item.stems)]
    return dict(rng.sample(fields, len(fields)))


def _respaced(item: Item, host: Host, rng: random.Random) -> Row:
    letters = (char for char in written_out(item) if char != " ")
    return _anywhere("".join(char + " " * (rng.random() < 0.2) for char in letters), host, rng)


def _decomposed(item: Item, host: Host, rng: random.Random) -> Row:
    return _anywhere(unicodedata.normalize("NFD", written_out(item)), host, rng)


def _reordered(item: Item, host: Host, rng: random.Random) -> Row:
    options = tuple(rng.sample(item.options, len(item.options)))
    return _anywhere(written_out(item._replace(options=options), rng.choice(_MARKS)), host, rng)


def _edited(item: Item, host: Host, rng: random.Random) -> Row:
    """One word in ten of the item's own is dropped, or replaced by one of the host's."""
    texts = [text.split() for text in (item.passage, *item.stems, *item.options)]
    places = [(words, at) for words in texts for at in range(len(words))]
    others = host[1].split() or [""]
    for words, at in rng.sample(places, round(len(places) / 10)):
        words[at] = rng.choice(["", rng.choice(others)])
    passage, *rest = (" ".join(filter(None, words)) for words in texts)
    stems, options = tuple(rest[: len(item.stems)]), tuple(rest[len(item.stems) :])
    return _anywhere(written_out(Item(stems, passage, options)), host, rng)


def _with_answer(item: Item, host: Host, rng: random.Random) -> Row:
    answer = rng.choice(
        ["{}", "정답은 {}입니다.", "{}\n\n" + host[1].replace("{", "").replace("}", "")]
    )
    question = item.stem if rng.random() < 0.7 else f"{host[0]}\n\n{item.stem}"
    return {"question": question, "answer": answer.format(item.answer)}


def _worked(item: Item, host: Host, rng: random.Random) -> Row:
    """An explanation of 60 to 160 characters follows each option."""
    filler = (host[1] + " ") * (1 + 200 // (len(host[1]) + 1))
    lines = [item.passage, *item.stems]
    for line in _option_lines(item.options, _MARKS[0]):
        at = rng.randrange(len(filler) - 160)
        lines += [line, filler[at : at + rng.randint(60, 160)]]
    return {"question": host[0], "answer": "\n".join(lines)}


PLANTS: dict[str, Plant] = {
    "whole": _in_template,
    "spread": _spread,
    "respaced": _respaced,
    "decomposed": _decomposed,
    "reordered": _reordered,
    "edited": _edited,
    "with_answer": _with_answer,
    "worked": _worked,
}


def can_plant(form: str, item: Item) -> bool:
    """Whether the item has what the form needs. Whether it can be judged does not matter."""
    if form == "with_answer":
        return item.answer in item.options
    return bool(item.options) or form not in ("reordered", "worked")

"""What the lexical layers find of real exam items in real rows, and flag without cause."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from bench import data, real
from bench.filters import word_grams
from bench.job import Rows
from bench.peers import trigrams
from glan.audit.benchmarks.items import Item
from glan.audit.benchmarks.loading import Benchmark, load_benchmarks
from glan.audit.planting import PLANTS, Row, can_plant, inside, written_out

FORMS = ("whole", "spread", "respaced", "reordered", "edited", "with_answer")
HEADER = ("Benchmark", "Items", "Not judged", *FORMS)
CASES_HEADER = ("A row holds", "Cases", "Flagged")
_EXAMS = data.PUBLIC / "exams"
_NAMES = (
    *(str(_EXAMS / f"{name}.parquet") for name in ("licence-exams", "mmlu")),
    *(f"{name}={_EXAMS / name}" for name in ("kobest", "haerae", "kmmlu")),
    *(
        f"{name}={_EXAMS}/hub-rows/{file}.json"
        for name, file in (("humaneval", "openai_humaneval"), ("mbpp", "mbpp"))
    ),
)
_PROMPTS = ("다음 리뷰의 감정을 분류하세요: {}", '"{}" 이 문장은 긍정인가요?', "문장: {} 긍부정:")


@cache
def _benchmarks() -> list[Benchmark]:
    return load_benchmarks(_NAMES)


def _strings(row: Row) -> list[str]:
    return [text for cell in row.values() for text in (cell if isinstance(cell, list) else [cell])]


def _by_word_13_grams(item: Item, row: Row) -> bool:
    return not word_grams(item.text).isdisjoint(word_grams("\n".join(_strings(row))))


def _by_the_papers_jaccard(item: Item, row: Row) -> bool:
    stem, question = (trigrams(" ".join(text.split())) for text in (item.stem, row["question"]))
    return len(stem & question) >= 0.8 * len(stem | question)


_BASELINES: dict[str, Callable[[Item, Row], bool]] = {
    "word 13-grams": _by_word_13_grams,
    "the paper's Jaccard": _by_the_papers_jaccard,
}


def planted_items(half: int) -> Rows:
    """Every item of this half is planted once in each form, with all the exams in one run."""
    rng, hosts = (
        random.Random(half),
        [(q[:600], a[:1500] or "네.") for q, a in real.every_row()[:-20_000]],
    )
    own = {found.name: list(enumerate(found.items))[half::2] for found in _benchmarks()}
    cells: dict[tuple[str, str], list[str]] = defaultdict(list)
    for form in FORMS:
        cases = [
            (name, at, item) for name in own for at, item in own[name] if can_plant(form, item)
        ]
        rows = [PLANTS[form](item, rng.choice(hosts), rng) for _, _, item in cases]
        result = real.audited(rows, _NAMES)
        flagged = real.pairs_of(result)
        for name in own:
            chosen = [row for row, case in enumerate(cases) if case[0] == name]
            hits = sum((name, cases[row][1], row) in flagged for row in chosen)
            cells[name, "glan"].append(real.share(hits, len(chosen)))
            for baseline, finds in _BASELINES.items():
                hits = sum(finds(cases[row][2], rows[row]) for row in chosen)
                cells[name, baseline].append(real.share(hits, len(chosen)))
    for found in result.manifest.benchmarks:
        unjudged = real.share(found.unjudgeable_items, found.items)
        yield found.name, len(own[found.name]), unjudged, *cells[found.name, "glan"]
        yield from ((f"… by {name}", "", "", *cells[found.name, name]) for name in _BASELINES)


def _flagged_rows(rows: Sequence[Any], names: object = _NAMES) -> int:
    return real.audited(rows, names).manifest.flagged_rows


def _folded(text: str) -> str:
    return re.sub(r"\W", "", text).lower()


def _alone(half: int) -> Iterator[tuple[str, list[str]]]:
    """Texts that are no evidence without the rest of their item."""
    items = [item for found in _benchmarks() for item in found.items]
    answers = defaultdict(set)
    for item in items:
        answers[item.stem].add(_folded(item.answer))
    yield (
        "Only a stem that three items share",
        [s for s in answers if len(answers[s]) >= 3][half::2],
    )
    yield "Only a passage", list({item.passage: 0 for item in items if item.passage})[half::2]
    numeric = (
        i.options
        for i in items
        if i.options and all(re.fullmatch(r"[\d.,]+ ?\S{0,3}", o) for o in i.options)
    )
    yield "Only numeric options", [", ".join(options) for options in numeric][half::2]


def _siblings(half: int) -> Rows:
    """The rows are one half of an exam, and the benchmark is the other."""

    def is_like(one: str, other: str) -> bool:
        a, b = (trigrams(f"  {_folded(text)}") for text in (one, other))
        return len(a & b) >= 0.5 * len(a | b)

    for found, name in zip(_benchmarks(), ("licence-exams", "mmlu"), strict=False):
        exam = pa.Table.from_pylist(real.records(f"exams/{name}")[1 - half :: 2])
        items, others = found.items[1 - half :: 2], found.items[half::2]
        rows = [
            {"question": written_out(item), "answer": f"정답: {item.answer}"} for item in others
        ]
        pairs = [
            (items[at], others[row], row) for _, at, row in real.pairs_of(real.audited(rows, exam))
        ]
        tests: dict[str, Callable[[str, str], bool]] = {
            "any difference": lambda one, other: _folded(one) == _folded(other),
            "under half their trigrams shared": is_like,
        }
        for label, same in tests.items():
            wrong = {
                r for a, b, r in pairs if not same(a.stem, b.stem) and not same(a.answer, b.answer)
            }
            yield (
                f"Another item of {name}, with another stem and answer ({label})",
                len(rows),
                len(wrong),
            )


def other_cases(half: int) -> Rows:
    rng, hosts = random.Random(half), real.every_row()
    result = real.audited(real.as_table(hosts), _NAMES).manifest
    items = sum(found.items for found in result.benchmarks)
    yield f"Nothing, in {len(hosts):,} real rows (items)", items, result.flagged_items
    yield "The same: pairs for review", items, result.review_pairs
    for name, texts in _alone(half):
        rows = [
            {
                "question": rng.choice([text, inside(asked[:600], text, rng)]),
                "answer": answer[:1500],
            }
            for text, (asked, answer) in zip(
                texts, rng.choices(hosts[:12_000], k=len(texts)), strict=True
            )
        ]
        yield name, len(rows), _flagged_rows(rows)
    yield from _siblings(half)
    sentences = next(found for found in _benchmarks() if found.name == "kobest-sentineg").items
    chosen = np.arange(len(sentences))[half::2].tolist()
    rows = [
        {"question": rng.choice(_PROMPTS).format(sentences[at].stem), "answer": "긍정"}
        for at in chosen
    ]
    audit = real.audited(rows, _NAMES)
    seen = real.pairs_of(audit) | real.pairs_of(audit, "review")
    hits = sum(("kobest-sentineg", at, row) in seen for row, at in enumerate(chosen))
    yield "A SentiNeg sentence in a prompt (flagged or for review)", len(rows), hits
    prompts = [row["korean"] for row in real.records("reworded/arena-hard")]
    turns = pa.table({"turns": [prompts[at : at + 2] for at in range(0, len(prompts), 2)]})
    rows = [
        {"question": rng.choice(hosts)[0] + "\n" + text, "answer": "네."}
        for text in prompts[half::2]
    ]
    flagged = real.pairs_of(real.audited(rows, turns))
    yield (
        "One turn of two, from Arena-Hard's prompts",
        len(rows),
        sum(at == row for _, at, row in flagged),
    )

"""Leaks made on purpose, to measure how many the audit finds."""

import random
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from glan.audit.items import Item
from glan.audit.matches import Layer
from glan.audit.probes import MIN_STEM_ALONE, Probes
from glan.corpus.batch import Batch
from glan.corpus.columns import SCHEMA
from glan.corpus.reader import sample_ids
from glan.kernel import Array
from glan.manifest.contamination import Recall
from glan.text.arrays import strings

Row = tuple[str, str]
Plant = Callable[[Item, Row, random.Random], Row]

_ITEMS_PER_KIND = 100
_HOST_CHARS = 3000
_MARKS = ("{letter}. ", "({number}) ", "{circled} ", "{number}) ", "{hangul}. ")


def written_out(item: Item, mark: str = _MARKS[0], notes: Sequence[str] = ()) -> str:
    lines = [item.passage, item.stem]
    for i, option in enumerate(item.options):
        labels = {
            "letter": chr(65 + i % 26),
            "circled": chr(0x2460 + i % 20),
            "hangul": "가나다라마"[i % 5],
        }
        lines += [mark.format(number=i + 1, **labels) + option, *notes[i : i + 1]]
    return "\n".join(filter(None, lines))


def inside(host: str, text: str, rng: random.Random) -> str:
    words = host.split(" ")
    at = rng.randrange(len(words) + 1)
    return " ".join([*words[:at], text, *words[at:]])


def _anywhere(write: Callable[[Item, Row, random.Random], str]) -> Plant:
    def plant(item: Item, host: Row, rng: random.Random) -> Row:
        (question, answer), text = host, write(item, host, rng)
        return (
            (inside(question, text, rng), answer)
            if rng.random() < 0.5
            else (question, inside(answer, text, rng))
        )

    return plant


def _respaced(item: Item, host: Row, rng: random.Random) -> str:
    return "".join(char + " " * (rng.random() < 0.2) for char in written_out(item) if char != " ")


def _reordered(item: Item, host: Row, rng: random.Random) -> str:
    options = tuple(rng.sample(item.options, len(item.options)))
    return written_out(item._replace(options=options), rng.choice(_MARKS[1:]))


def _edited(item: Item, host: Row, rng: random.Random) -> str:
    words, others = written_out(item).split(" "), host[1].split()
    for at in rng.sample(range(len(words)), round(len(words) / 10)):
        words[at] = rng.choice(["", rng.choice(others)])
    return " ".join(filter(None, words))


def _worked(item: Item, host: Row, rng: random.Random) -> Row:
    """An explanation of 60 to 160 characters follows each option."""
    filler = host[1] * (1 + 200 // len(host[1]))
    starts = (rng.randrange(len(filler) - 160) for _ in item.options)
    return host[0], written_out(
        item, notes=[filler[at : at + rng.randint(60, 160)] for at in starts]
    )


PLANTS: dict[str, Plant] = {
    "as_question": lambda item, host, rng: (written_out(item), host[1]),
    "in_question": lambda item, host, rng: (inside(host[0], written_out(item), rng), host[1]),
    "in_answer": lambda item, host, rng: (host[0], inside(host[1], written_out(item), rng)),
    "respaced": _anywhere(_respaced),
    "decomposed": _anywhere(
        lambda item, host, rng: unicodedata.normalize("NFD", written_out(item))
    ),
    "reordered": _anywhere(_reordered),
    "edited": _anywhere(_edited),
    "stem_as_question": lambda item, host, rng: (item.stem, host[1]),
    "stem_alone": _anywhere(lambda item, host, rng: item.stem),
    "worked": _worked,
}


def plantable(kind: str, probes: Probes, can_judge: Array) -> Array:
    """The items that can leak in this way."""
    needs = {
        "stem_as_question": probes.owns_stem & (probes.stem_size >= MIN_STEM_ALONE),
        "stem_alone": probes.owns_stem & (probes.stem_size >= MIN_STEM_ALONE),
        "reordered": probes.usable_options >= 2,
        "worked": probes.usable_options >= 2,
    }
    return np.flatnonzero(can_judge & needs[kind][: len(can_judge)] if kind in needs else can_judge)


def as_batch(rows: Sequence[Row]) -> Batch:
    texts = {name: strings(row[i] for row in rows) for i, name in enumerate(("question", "answer"))}
    return Batch(
        pa.Table.from_arrays(
            [texts.get(f.name, pa.nulls(len(rows), f.type)) for f in SCHEMA], schema=SCHEMA
        )
    )


def measure_recall(
    layers: Sequence[Layer],
    items: Sequence[Item],
    probes: Probes,
    can_judge: Array,
    hosts: Batch,
    seed: int,
) -> dict[str, Recall]:
    rng = random.Random(seed)
    questions, answers = hosts.texts("question"), hosts.texts("answer")
    kinds, planted, rows = [], [], []
    for kind, plant in PLANTS.items():
        eligible = plantable(kind, probes, can_judge)
        for item in eligible[sample_ids(len(eligible), _ITEMS_PER_KIND, seed)]:
            host = rng.randrange(hosts.rows)
            texts = (
                questions.string(host).strip()[:_HOST_CHARS],
                answers.string(host).strip()[:_HOST_CHARS],
            )
            kinds.append(kind)
            planted.append(item)
            rows.append(plant(items[item], texts, rng))
    missed = np.arange(len(rows))
    for layer in layers:
        if len(missed):
            found = layer.detect(as_batch([rows[i] for i in missed]))
            caught = found.rows[
                found.flagged & (found.items == np.array(planted)[missed[found.rows]])
            ]
            missed = np.delete(missed, caught)
    lost = [kinds[i] for i in missed]
    return {
        kind: Recall(planted=kinds.count(kind), flagged=kinds.count(kind) - lost.count(kind))
        for kind in dict.fromkeys(kinds)
    }

"""Corpora and benchmarks that nothing was tuned on."""

import json
import random
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from pydoc_data.topics import topics

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as pcsv
import pyarrow.parquet as pq

from bench import data
from bench.peers import texts

ROWS = 100_000


def saved(name: str, make: Callable[[], pa.Table]) -> Path:
    path = data.WORK / name
    if not path.exists():
        table, draft = make(), path.with_stem("draft")
        if path.suffix == ".parquet":
            pq.write_table(table, draft, row_group_size=1000)
        elif path.suffix == ".csv":
            pcsv.write_csv(table, draft)
        else:
            with draft.open("w", encoding="utf-8") as file:
                for batch in table.to_batches(4096):
                    file.writelines(
                        json.dumps(row, ensure_ascii=False) + "\n" for row in batch.to_pylist()
                    )
        draft.replace(path)
    return path


def characters(table: pa.Table) -> int:
    return sum(pc.sum(pc.utf8_length(table[name])).as_py() for name in ("question", "answer"))


def _base() -> pa.Table:
    return pq.read_table(data.stand_in("corpus", ROWS))


def _with(**columns: list[str]) -> pa.Table:
    table = _base()
    for name, values in columns.items():
        table = table.set_column(table.column_names.index(name), name, [values])
    return table


def _statutes() -> pa.Table:
    rng, provisions = random.Random(0), data.statutes()
    question, answer = (
        [" ".join(rng.choices(provisions, k=count)) for _ in range(ROWS)] for count in (3, 10)
    )
    return _with(question=question, answer=answer)


def _templated() -> pa.Table:
    rng, questions = random.Random(0), _base()["question"].to_pylist()
    templates = [question[:280] for question in questions if len(question) > 280][:3]
    return _with(
        question=[f"{rng.choice(templates)} {question[-100:-30]}" for question in questions]
    )


def _duplicated() -> pa.Table:
    rng, questions = random.Random(0), _base()["question"].to_pylist()
    copies = [
        rng.choice(questions[: ROWS // 3]) + rng.choice(["", " 네."]) for _ in range(ROWS // 3)
    ]
    return _with(question=questions[: ROWS - len(copies)] + copies)


def near_copies(corpus: Path) -> pa.Table:
    """Distinct questions, then each again with up to a fifth cut off its end."""
    rng, questions = random.Random(0), list(dict.fromkeys(islice(texts(str(corpus)), 5000)))
    cut = (text[: int(len(text) * rng.uniform(0.8, 1))].strip() for text in questions)
    both = list(dict.fromkeys(filter(None, [*questions, *cut])))
    return pa.table({"question": both, "answer": both})


def _english(rows: int, runs: int, seed: int) -> list[str]:
    """Runs of three words from Python's own reference manual."""
    rng, words = (
        random.Random(seed),
        [word for word in " ".join(topics.values()).split() if word.isalpha()],
    )
    starts = range(len(words) - 3)
    return [
        " ".join(word for at in rng.choices(starts, k=runs) for word in words[at : at + 3]) + "."
        for _ in range(rows)
    ]


def _english_exam() -> pa.Table:
    options = {letter: _english(35_030, 1, seed) for seed, letter in enumerate("ABCD", 3)}
    return pa.table({"question": _english(35_030, 4, 2), **options})


def _passages() -> pa.Table:
    """As many characters as the stand-in exam's stems, in items of about 560."""
    passages = list(dict.fromkeys(passage for _, passage in data.korquad()))
    provisions = data.statutes()
    return pa.table(
        {
            "question": [*passages, *(" ".join(provisions[16_000 + n :: 800]) for n in range(800))]
            * 2
        }
    )


def untuned() -> dict[str, tuple[Path, Path, int]]:
    """By name: a corpus, a benchmark, and the corpus's characters. The first is the yardstick."""
    base, exam = data.stand_in("corpus", ROWS), data.stand_in("exam", 35_030)
    english = saved(
        "english.parquet",
        lambda: _with(question=_english(ROWS, 20, 0), answer=_english(ROWS, 70, 1)),
    )
    cases = {
        "The stand-in": (base, exam),
        "A new seed": (data.stand_in("corpus", ROWS, 7), data.stand_in("exam", 35_030, 7)),
        "Real statutes": (saved("statutes.parquet", _statutes), exam),
        "Questions 80% template": (saved("templated.parquet", _templated), exam),
        "One-third duplicates": (saved("duplicated.parquet", _duplicated), exam),
        "Long passages as items": (base, saved("passages.csv", _passages)),
        "English": (english, saved("english-exam.csv", _english_exam)),
    }
    sized = {name: (*case, characters(pq.read_table(case[0]))) for name, case in cases.items()}
    return sized | {"JSON Lines": (saved("corpus.jsonl", _base), exam, sized["The stand-in"][2])}

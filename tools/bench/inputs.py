"""Corpora at full size: real text repeated with changes, and the shapes that are hard to read."""

import json
import random
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bench import data, real
from bench.peers import batches, texts

_CHANGED = 0.2
"""The share of each copy's words that are replaced by others of the corpus."""


def saved(name: str, make: Callable[[], Iterable[pa.Table]]) -> Path:
    """Made once. The name's ending gives the format."""
    path = data.WORK / name
    if not path.exists():
        tables, draft = iter(make()), path.with_stem("draft")
        if path.suffix == ".parquet":
            with pq.ParquetWriter(draft, (first := next(tables)).schema) as writer:
                for table in chain([first], tables):
                    writer.write_table(table, row_group_size=1000)
        else:
            with draft.open("w", encoding="utf-8") as file:
                rows = (row for table in tables for row in table.to_pylist())
                file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        draft.replace(path)
    return path


def _changed(column: pa.ChunkedArray, rng: np.random.Generator) -> pa.Array:
    words = pc.split_pattern(column.combine_chunks(), " ")
    chosen = np.arange(len(words.values))
    replaced = rng.random(len(chosen)) < _CHANGED
    chosen[replaced] = rng.integers(len(chosen), size=replaced.sum())
    return pc.binary_join(pa.ListArray.from_arrays(words.offsets, words.values.take(chosen)), " ")


def _repeated(table: pa.Table, rows: int) -> Iterator[pa.Table]:
    rng = np.random.default_rng(0)
    for done in range(0, rows, table.num_rows):
        copy = pa.table({name: _changed(table[name], rng) for name in table.column_names})
        yield (copy if done else table).slice(0, rows - done)


def real_text(rows: int = data.FULL_ROWS) -> Path:
    """The Korean model answers with their prompts."""
    every = random.Random(0).sample(real.answered("korean-answers"), 12_000)
    return saved(f"real-{rows}.parquet", lambda: _repeated(real.as_table(every), rows))


def english(rows: int = 300_000) -> Path:
    """Word problems and code, in one column, as the n-gram filters take them."""
    every = [
        f"{asked}\n{answer}" for asked, answer in real.answered("gsm8k-train") + real.code_alpaca()
    ]
    return saved(f"english-{rows}.parquet", lambda: _repeated(pa.table({"text": every}), rows))


def _reshaped(corpus: Path, shape: Callable[[str, str], object]) -> Iterator[pa.Table]:
    for batch in batches(str(corpus), ["question", "answer"]):
        yield pa.Table.from_pylist(list(map(shape, *batch.to_pydict().values())))


def chat(corpus: Path, suffix: str = "parquet") -> Path:
    def shape(question: str, answer: str) -> object:
        turns = (("user", question), ("assistant", answer))
        return {"messages": [{"role": role, "content": text} for role, text in turns]}

    return saved(f"chat-{corpus.stem}.{suffix}", lambda: _reshaped(corpus, shape))


def nested(corpus: Path) -> Path:
    """Tool calls and parts of content, six levels deep, in JSON Lines."""

    def shape(question: str, answer: str) -> object:
        arguments = json.dumps({"query": answer[:100]}, ensure_ascii=False)
        call = {
            "id": "1",
            "type": "function",
            "function": {"name": "search", "arguments": arguments},
        }
        turns: Any = (
            ("user", question, []),
            ("assistant", "", [call]),
            ("assistant", answer[100:], []),
        )
        return {
            "messages": [
                {"role": role, "content": [{"type": "text", "text": text}], "tool_calls": calls}
                for role, text, calls in turns
            ]
        }

    return saved(f"nested-{corpus.stem}.jsonl", lambda: _reshaped(corpus, shape))


def small_files(corpus: Path, rows_each: int = 100) -> Path:
    folder = data.WORK / f"files-{corpus.stem}"
    if not folder.exists():
        folder.mkdir()
        for number, batch in enumerate(pq.ParquetFile(corpus).iter_batches(rows_each)):
            lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in batch.to_pylist())
            (folder / f"{number:05}.jsonl").write_text("".join(lines), "utf-8")
    return folder


def one_template(rows: int) -> Path:
    """Stand-in rows whose questions differ only in a sum at their end."""

    def make() -> Iterator[pa.Table]:
        table, rng = pq.read_table(data.stand_in("corpus", rows)), random.Random(0)
        template = next(text for text in table["question"].to_pylist() if len(text) > 300)[:300]
        sums = [f"{template} {rng.randrange(10**4)} + {rng.randrange(10**4)}?" for _ in range(rows)]
        yield table.set_column(0, "question", [sums])

    return saved(f"template-{rows}.parquet", make)


def with_leaks(corpus: Path, stems: Path) -> Path:
    """Every 500th question is a long stem, so no part of the file can be copied as it is."""

    def make() -> Iterator[pa.Table]:
        leaks = cycle(stem for stem in texts(str(stems)) if len(stem) > 60)
        for batch in pq.ParquetFile(corpus).iter_batches(10_000):
            columns = batch.to_pydict()
            for row in range(0, batch.num_rows, 500):
                columns["question"][row] = next(leaks)
            yield pa.table(columns, batch.schema)

    return saved(f"leaks-{corpus.stem}.parquet", make)


def many_questions(copies: int) -> Path:
    """The stand-in's questions alone, each copy with changes."""
    source = data.stand_in("corpus", data.FULL_ROWS)
    rows = copies * data.FULL_ROWS
    return saved(
        f"questions-{rows}.parquet",
        lambda: _repeated(pq.read_table(source, columns=["question"]), rows),
    )


def near_copies(corpus: Path) -> pa.Table:
    """Distinct questions, then each again with up to a fifth cut off its end."""
    rng, questions = random.Random(0), list(dict.fromkeys(islice(texts(str(corpus)), 5000)))
    cut = (text[: int(len(text) * rng.uniform(0.8, 1))].strip() for text in questions)
    both = list(dict.fromkeys(filter(None, [*questions, *cut])))
    return pa.table({"question": both, "answer": both})

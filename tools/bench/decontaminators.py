"""N-gram filters, in an environment of their own: `decontaminators.py NAME FOLDER`.

The folder has `evals/items.jsonl`, and a file for each core in `rows/` and `parquet/`. Each
filter prints the ids of the rows that it flags.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from multiprocessing import Pool
from pathlib import Path
from typing import Any

_PIECE = 20
_is_flagged: Callable[[str], bool]


def _records(path: Path) -> Iterator[dict[str, Any]]:
    import orjson

    with path.open("rb") as lines:
        yield from map(orjson.loads, lines)


def _filter(path: Path) -> list[int]:
    return [row["id"] for row in _records(path) if _is_flagged(row["text"])]


def _on_every_core(is_flagged: Callable[[str], bool], folder: Path) -> list[int]:
    global _is_flagged
    _is_flagged = is_flagged
    with Pool() as pool:
        return [row for rows in pool.map(_filter, sorted(folder.glob("rows/*"))) for row in rows]


def decon(folder: Path) -> list[int]:
    import decon

    places = (str(folder / name) for name in ("rows", "evals", "report"))
    decon.detect(decon.Config(*places, worker_threads=os.cpu_count()))
    shards = len(list(folder.glob("rows/*")))
    matches = (match for path in folder.glob("report/*.jsonl") for match in _records(path))
    return [
        match["training_line"] * shards + int(Path(match["training_file"]).stem)
        for match in matches
    ]


def corpus_assay(folder: Path) -> list[int]:
    """Its two commands. It reads Parquet, and takes its benchmarks through `datasets`."""
    program, index, config = (
        Path(sys.executable).with_name("corpus-assay"),
        folder / "index.native",
        folder / "config.yaml",
    )
    source = {"dataset": str(folder / "evals"), "configs": ["default"], "splits": ["train"]}
    benchmark = {"name": "exam", "fields": ["question"]} | source
    config.write_text(json.dumps({"benchmarks": [benchmark], "ngram": 13, "min_hits": 3}))
    scan = ["--index", index, "--input", folder / "parquet", "--out-dir", folder / "report"]
    for command in (
        ["build-index", "--out-index", index, "--allow-unpinned"],
        ["scan", *scan, "--id-key", "id", "--max-return-records", "100000"],
    ):
        subprocess.run(
            [program, *map(str, command), "--config", config], check=True, stdout=sys.stderr
        )
    found = folder.glob("report/contaminated_docs/*.ndjson")
    return [int(row["doc_id"].split("-")[0]) for path in found for row in _records(path)]


def aho_corasick(folder: Path) -> list[int]:
    """Flags a row that holds any 20-character piece of an item, spaces aside."""
    import ahocorasick

    automaton = ahocorasick.Automaton(ahocorasick.STORE_LENGTH)
    for item in _records(folder / "evals/items.jsonl"):
        text = "".join(item["question"].split())
        for start in range(0, len(text) - _PIECE + 1, _PIECE):
            automaton.add_word(text[start : start + _PIECE])
    automaton.make_automaton()
    return _on_every_core(lambda text: any(automaton.iter("".join(text.split()))), folder)


def datatrove(folder: Path) -> list[int]:
    """Its filter. Its indexer needs lighteval, so the same hashes are written here."""
    import numpy as np
    from datatrove.data import Document
    from datatrove.pipeline.decont.n_grams import NGramsDecontFilter
    from datatrove.utils.text import ngrams, simplify_text

    step = NGramsDecontFilter(str(folder))
    texts = (
        simplify_text(item["question"], step.config.norm_config)
        for item in _records(folder / "evals/items.jsonl")
    )
    grams = (
        gram
        for text in texts
        for gram in ngrams(step.tokenizer.word_tokenize(text), step.config.n_grams)
    )
    np.array([step.hash_func(" ".join(gram)) for gram in grams], np.uint64).tofile(
        folder / "items.index.hashes"
    )
    step.load_index_hashes()
    return _on_every_core(lambda text: step.filter(Document(text, "")) is not True, folder)


if __name__ == "__main__":
    print("\n" + json.dumps(globals()[sys.argv[1]](Path(sys.argv[2]))))

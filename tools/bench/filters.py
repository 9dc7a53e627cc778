"""The usual n-gram filters, as the pairs of an item and a row that they flag."""

import json
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from bench import data

Filter = Callable[[Sequence[tuple[str, str]], Sequence[str]], set[tuple[int, int]]]
"""It takes each item's question and answer, and each row's text."""

_PACKAGES = "corpus-assay decontaminate datatrove spacy regex xxhash<4 orjson pyahocorasick"


def peers_python() -> Path:
    """Of an environment that has the other tools. It is made on first use."""
    python = data.WORK / "peers/bin/python"
    if not python.exists():
        subprocess.run(["python3.12", "-m", "venv", python.parents[1]], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *_PACKAGES.split()], check=True)
    return python


def word_grams(text: str) -> set[tuple[str, ...]]:
    words = re.sub(r"[^\w\s]", "", text.lower()).split()
    return {tuple(words[at : at + 13]) for at in range(len(words) - 12)}


def word_13_grams(items: Sequence[tuple[str, str]], rows: Sequence[str]) -> set[tuple[int, int]]:
    owners = defaultdict(set)
    for item, (question, answer) in enumerate(items):
        for gram in word_grams(question) | word_grams(answer):
            owners[gram].add(item)
    return {
        (item, row)
        for row, text in enumerate(rows)
        for gram in word_grams(text) & owners.keys()
        for item in owners[gram]
    }


def decon_record(number: int, question: str) -> dict[str, object]:
    keys = {"eval_key": "exam", "split": "test", "eval_instance_index": number}
    return keys | {"doc_id": number + 1, "fingerprint": str(number), "question": question}


def decon(items: Sequence[tuple[str, str]], rows: Sequence[str]) -> set[tuple[int, int]]:
    """allenai's, with its defaults.

    Given an answer, it would miss a question without it. So a long one is an entry of its own.
    """
    entries = [(item, question) for item, (question, _) in enumerate(items)]
    entries += [(item, answer) for item, (_, answer) in enumerate(items) if len(answer) >= 100]
    folder = data.WORK / "decon"
    shutil.rmtree(folder, ignore_errors=True)
    records: dict[str, list[dict[str, object]]] = {
        "evals": [decon_record(at, text) for at, (_, text) in enumerate(entries)],
        "rows": [{"text": text} for text in rows],
    }
    for name, own in records.items():
        (folder / name).mkdir(parents=True)
        (folder / name / "0.jsonl").write_text("".join(json.dumps(each) + "\n" for each in own))
    script = Path(__file__).with_name("decontaminators.py")
    run = subprocess.run(
        [peers_python(), script, "decon", folder], check=False, capture_output=True
    )
    if b"minimum length requirements" not in run.stderr:  # it takes no item under 20 tokens
        run.check_returncode()
    lines = (line for path in folder.glob("report/*.jsonl") for line in path.open())
    return {
        (entries[m["eval_instance_index"]][0], m["training_line"]) for m in map(json.loads, lines)
    }

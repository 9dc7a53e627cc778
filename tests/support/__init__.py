"""Model-written text, slow references and small helpers that the tests share."""

import csv
import json
import random
import subprocess
import sys
import tempfile
import unicodedata
from importlib.resources import files
from pathlib import Path

import pyarrow as pa
import pytest

from glan import api
from glan.corpus.mixture import open_corpus
from glan.corpus.options import SourceOptions
from glan.release.plans import plan_one
from glan.runtime import Runtime
from glan.shape.configs import CONFIGS
from glan.shape.shaper import Shaper
from glan.shape.stream import split_tables

ROOT = Path(__file__).resolve().parents[2]
GLAN = str(Path(sys.executable).with_name("glan"))
SAMPLE = Path(str(files("glan.demo") / "sample.jsonl"))
EXAM = SAMPLE.with_name("sample-exam.csv")
CASES = ROOT / "tests/data/cases"
LEAK = (CASES / "exam.csv").read_text("utf-8").splitlines()[1].partition(",")[0]
"""The first stem of the cases' exam."""
ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SPACES = [chr(code) for code in range(0x3001) if chr(code).isspace()]


def shared(name):
    path = ROOT.parent / "shared/data" / name
    return (
        path
        if path.exists()
        else pytest.skip(f"the public data ({name}) is not beside the checkout")
    )


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_jsonl(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    return path


def glan(*arguments, **options):
    options = {"stdin": subprocess.DEVNULL} | options
    return subprocess.run(
        [GLAN, *map(str, arguments)], capture_output=True, encoding="utf-8", check=False, **options
    )


def python(code, executable=sys.executable, **options):
    done = subprocess.run(
        [executable, "-c", code], capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def snapshot(folder):
    paths = (
        path for path in Path(folder).rglob("*") if path.is_file() and ".glan" not in path.parts
    )
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def words(rng, count):
    """Hangul that shares no phrase with anything else."""
    return " ".join(
        "".join(chr(0xAC00 + rng.randrange(11172)) for _ in range(rng.randint(2, 4)))
        for _ in range(count)
    )


def prose(rng, sentences):
    return " ".join(f"{words(rng, rng.randint(3, 8))}입니다." for _ in range(sentences))


def make_rows(count, seed=0, levels=(100, 200, 300)):
    rng = random.Random(seed)
    return [
        {
            "question": f"{words(rng, 12)}?",
            "subject": rng.choice(["Physics", "Contract Law", "Marketing"]),
            "level": levels[row % len(levels)],
            "subtopics": "Basics, Methods",
            "answer": prose(rng, rng.randint(1, 6)),
        }
        for row in range(count)
    ]


def flagged_pairs(result, layer=None):
    matches = result.matches.to_pylist()
    return {(m["item"], m["row"]) for m in matches if m["flagged"] and layer in (None, m["layer"])}


def flagged_rows(result):
    return {row for _, row in flagged_pairs(result)}


def exam_of(items):
    columns = ("question", "passage", "options", "answer")
    return [
        dict(zip(columns, (i.stem, i.passage, list(i.options), i.answer), strict=True))
        for i in items
    ]


def audited(rows, items, **options):
    """The result for these items, in rows that may be pairs of a question and an answer."""
    rows = [
        row if isinstance(row, dict) else {"question": row[0], "answer": row[1]} for row in rows
    ]
    with tempfile.TemporaryDirectory() as out:
        return api.audit(rows, out, benchmark=pa.Table.from_pylist(exam_of(items)), **options)


def rows_read(source, **options):
    """Each row as `raw` has it."""
    corpus = open_corpus(source, SourceOptions(**options), Runtime())
    swept, plan = plan_one(corpus, Shaper(CONFIGS["raw"]), None, 0)
    tables = (table for split in plan.splits for table in split_tables(swept, plan, split))
    return [row for table in tables for row in table.to_pylist()]


def as_rows(questions):
    return [{"question": question, "answer": "답입니다."} for question in questions]


def awkward_text(rng, most=40):
    """Few letters, so that texts overlap, among whatever normalising could get wrong."""
    pieces = [*"가나다각ab.", "😀", "\0", "e\u0301", "\u212b", "\uf900", "\U00020000"]
    pieces += [unicodedata.normalize("NFD", "각"), " ", " ", rng.choice(SPACES)]
    return "".join(
        rng.choices(pieces, k=rng.choice([1, 2, 3, rng.randint(1, most), rng.randint(1, most)]))
    ) + rng.choice("가나")


def normal(text):
    return " ".join(unicodedata.normalize("NFC", text).split())


def trigrams(text):
    text = normal(text)
    return {text[i : i + 3] for i in range(len(text) - 2)}


def jaccard(one, other):
    return len(one & other) / len(one | other) if one and other else 0.0

"""What `sft` keeps of real answers, and drops of answers that were cut."""

import random
import re
import tempfile

from bench import data, real
from bench.job import Rows
from glan import api

HEADER = ("Answers within the length limit", "Rows", "Kept", "Removed")
_LIMIT = 4096
_WEAK = re.compile(r"(?i)(?<![\d.])([0-3](\.\d)?)b")
"""A model of under four billion parameters."""


def _cut_in_prose(answer: str, rng: random.Random) -> str | None:
    """At a random Korean letter that is outside code, and not where a sentence or line ends."""
    for _ in range(20):
        at = rng.randrange(len(answer) // 5, len(answer))
        if (
            answer[:at].count("```") % 2 == 0
            and re.search("[가-힣] ?$", answer[:at])
            and answer[at] not in "\n."
        ):
            return answer[:at]
    return None


def _row(name: str, answers: list[str]) -> tuple[object, ...]:
    own = [answer for answer in answers if answer.strip() and len(answer) <= _LIMIT]
    rows = real.as_table([(f"{number}번 질문", answer) for number, answer in enumerate(own)])
    with tempfile.TemporaryDirectory() as out:
        exam = data.ROOT / "tools/glan/demo/sample-exam.csv"
        removed = api.refresh(rows, out, benchmark=exam, config="sft").build.configs["sft"].removed
    reasons = ", ".join(f"{rule} {count}" for rule, count in removed.items())
    return name, len(own), real.share(len(own) - sum(removed.values()), len(own)), reasons


def kept_answers(half: int) -> Rows:
    rng, rows = random.Random(half), real.records("corpora/korean-answers")
    models = sorted({row["model"] for row in rows})[half::2]
    strong = [
        r["answer"] or "" for r in rows if r["model"] in models and not _WEAK.search(r["model"])
    ]
    yield _row("Strong models'", strong)
    yield _row(
        "GSM8K's training set", [answer for _, answer in real.answered("gsm8k-train")[half::2]]
    )
    yield _row("CodeAlpaca", [answer for _, answer in real.code_alpaca()[half::2]])
    cut = (_cut_in_prose(answer, rng) for answer in strong if 0 < len(answer) <= _LIMIT)
    yield _row("Strong models', cut in prose", list(filter(None, cut)))

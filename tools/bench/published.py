"""Benchmarks of maths, code and puzzles, as their authors published them.

Nothing here goes through glan's own reading of an item, so a part that it misses shows as a miss.
"""

import gzip
import json
from functools import cache
from typing import Any, NamedTuple

from bench import data, real

Record = dict[str, Any]

CODE = ("humaneval", "mbpp")
_TUNED_ON = (
    *("aime24", "college_math", "svamp", "humaneval", "gsm8k-test", "boolean_expressions"),
    *("date_understanding", "dyck_languages", "logical_deduction_three_objects"),
    *("penguins_in_a_table", "tracking_shuffled_objects_three_objects", "word_sorting"),
)


class Published(NamedTuple):
    name: str
    records: list[Record]
    asks: tuple[str, ...]
    """The columns that a harness puts into its prompt."""
    answer: str
    solution: str | None = None

    def problem(self, record: Record) -> str:
        return " ".join(record[column] for column in self.asks)

    def reply(self, record: Record) -> str:
        return str(record.get(self.solution or self.answer, ""))


def _lines(name: str) -> list[Record]:
    with gzip.open(data.PUBLIC / f"{name}.jsonl.gz") as lines:
        return list(map(json.loads, lines))


def _puzzles() -> list[Published]:
    found = []
    for path in sorted((data.PUBLIC / "puzzles").glob("*.json.gz")):
        examples = json.loads(gzip.decompress(path.read_bytes()))["examples"]
        found.append(Published(path.name.split(".")[0], examples, ("input",), "target"))
    return found


@cache
def every_benchmark() -> list[Published]:
    gsm8k = real.records("reworded/gsm8k-test")
    return [
        Published("aime24", _lines("maths/aime24"), ("problem",), "answer", "solution"),
        Published("amc23", _lines("maths/amc23"), ("problem",), "answer"),
        Published("college_math", _lines("maths/college_math"), ("question",), "answer"),
        Published("gsm8k-test", gsm8k, ("question",), "answer", "answer"),
        Published("minerva_math", _lines("maths/minerva_math"), ("problem",), "", "solution"),
        Published("svamp", _lines("maths/svamp"), ("Body", "Question"), "Answer"),
        Published("humaneval", _lines("code/humaneval"), ("prompt",), "", "canonical_solution"),
        Published("mbpp", _lines("code/mbpp"), ("text",), "", "code"),
        *_puzzles(),
    ]


def benchmarks_of(half: int) -> list[Published]:
    """Half 0 is what the rules were tuned on. Half 1 has whole benchmarks that were held out."""
    return [each for each in every_benchmark() if (each.name in _TUNED_ON) == (half == 0)]


def other_kinds() -> list[Published]:
    """Kinds of benchmark that were in neither half."""
    inference = json.loads((data.PUBLIC / "klue/klue-nli-v1.1_dev.json").read_bytes())
    pairs = data.tsv_rows("korsts", ["sts-test"])
    similar = [{"sentence1": row[5], "sentence2": row[6]} for row in pairs]
    articles = json.loads((data.PUBLIC / "korquad/KorQuAD_v1.0_dev.json").read_bytes())["data"]
    reading = [
        {"context": part["context"], "question": asked["question"], "answer": answer["text"]}
        for article in articles
        for part in article["paragraphs"]
        for asked in part["qas"]
        for answer in asked["answers"][:1]
    ]
    return [
        Published("klue-nli", inference, ("premise", "hypothesis"), "gold_label"),
        Published("korsts", similar, ("sentence1", "sentence2"), ""),
        Published("korquad", reading, ("context", "question"), "answer"),
        Published("strategyqa", real.records("reworded/strategyqa"), ("question",), "answer"),
    ]

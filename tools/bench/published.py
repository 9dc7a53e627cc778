"""Benchmarks of maths, code and puzzles, as their authors published them.

Nothing here goes through glan's own reading of an item, so a part that it misses shows as a miss.
"""

import gzip
import json
from functools import cache
from typing import Any, NamedTuple

from bench import data, real

Record = dict[str, Any]

_TUNED_ON = (
    *("aime24", "college_math", "svamp", "humaneval", "gsm8k-test", "boolean_expressions"),
    *("date_understanding", "dyck_languages", "logical_deduction_three_objects"),
    *("penguins_in_a_table", "tracking_shuffled_objects_three_objects", "word_sorting"),
)


class Published(NamedTuple):
    name: str
    kind: str
    records: list[Record]
    asks: tuple[str, ...]
    """The columns that a harness puts into its prompt."""
    answer: str
    solution: str | None = None

    def problem(self, record: Record) -> str:
        return " ".join(record[column] for column in self.asks)

    def reply(self, record: Record) -> str:
        return str(record[self.solution or self.answer])


def _lines(name: str) -> list[Record]:
    with gzip.open(data.PUBLIC / f"{name}.jsonl.gz") as lines:
        return list(map(json.loads, lines))


def _puzzles() -> list[Published]:
    found = []
    for path in sorted((data.PUBLIC / "puzzles").glob("*.json.gz")):
        examples = json.loads(gzip.decompress(path.read_bytes()))["examples"]
        found.append(Published(path.name.split(".")[0], "puzzles", examples, ("input",), "target"))
    return found


@cache
def every_benchmark() -> list[Published]:
    gsm8k = real.records("reworded/gsm8k-test")
    return [
        Published("aime24", "maths", _lines("maths/aime24"), ("problem",), "answer", "solution"),
        Published("amc23", "maths", _lines("maths/amc23"), ("problem",), "answer"),
        Published("college_math", "maths", _lines("maths/college_math"), ("question",), "answer"),
        Published("gsm8k-test", "maths", gsm8k, ("question",), "answer", "answer"),
        Published(
            "minerva_math", "maths", _lines("maths/minerva_math"), ("problem",), "", "solution"
        ),
        Published("svamp", "maths", _lines("maths/svamp"), ("Body", "Question"), "Answer"),
        Published(
            "humaneval", "code", _lines("code/humaneval"), ("prompt",), "", "canonical_solution"
        ),
        Published("mbpp", "code", _lines("code/mbpp"), ("text",), "", "code"),
        *_puzzles(),
    ]


def benchmarks_of(half: int) -> list[Published]:
    """Half 0 is what the rules were tuned on. Half 1 has whole benchmarks that were held out."""
    return [each for each in every_benchmark() if (each.name in _TUNED_ON) == (half == 0)]

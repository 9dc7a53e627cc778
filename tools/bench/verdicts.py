"""The lexical verdict on maths, code and puzzles, with no leak from glan's own planter."""

import json
import random
import re
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bench import data, filters, real
from bench.job import Rows
from bench.published import CODE, Published
from bench.respelling import in_other_latex, in_unicode
from glan.audit.planting import Host

HEADER = ("A row holds", "Rows", "glan", "decon", "Word 13-grams", "glan's worst benchmark")
_WRAPPER = (
    "Work through the problem below, showing each step. End with a line that starts with "
    '"Final:".\n\n{}\n\nDo not forget the last line.'
)
_PROMPTS = ("{}", "다음 문제를 풀어 주세요.\n{}", "Q: {}\nA:", "문제: {} 풀이 과정도 보여 줘.")
_SOLUTION_CHARS = 100
_SIGN = r"(?<![A-Za-z]{2})(?!(?<=\n)- )[+-](?![A-Za-z]{2}|>|-)"
"""No hyphen, bullet or arrow."""


class Trial(NamedTuple):
    """One benchmark's items, and rows that each stand for one of them."""

    benchmark: Published
    rows: list[Host]
    items: list[int] | None
    """For each row, the item that it leaks. None if a flag by any item counts."""


Case = Callable[[Published, random.Random], Trial]


def _asked(benchmark: Published, rng: random.Random, spell: Callable[[str], str]) -> Trial:
    """Without the answer, which would give the item away by itself."""
    problems = map(benchmark.problem, benchmark.records)
    changed = {at: spell(text) for at, text in enumerate(problems) if spell is str or "\\" in text}
    rows = [(rng.choice(_PROMPTS).format(text), "모르겠습니다.") for text in changed.values()]
    return Trial(benchmark, rows, list(changed))


def _bare(benchmark: Published, rng: random.Random) -> Trial:
    wrapped = [{"prompt": _WRAPPER.format(benchmark.problem(each))} for each in benchmark.records]
    trial = _asked(benchmark, rng, str)
    return trial._replace(benchmark=benchmark._replace(records=wrapped, asks=("prompt",)))


def _solutions(benchmark: Published, rng: random.Random) -> Trial:
    written = (benchmark.reply(record) for record in benchmark.records if benchmark.solution)
    long = {at: text for at, text in enumerate(written) if len(text) >= _SOLUTION_CHARS}
    return Trial(benchmark, [("예시를 하나 보여 줘.", text) for text in long.values()], list(long))


def _ported(benchmark: Published, rng: random.Random) -> Trial:
    ports = real.records("code/humaneval-in-javascript") * (benchmark.name == "humaneval")
    rows = [(port["prompt"], "모르겠습니다.") for port in ports]
    return Trial(benchmark, rows, [int(port["task_id"].split("_")[1]) for port in ports])


def _siblings(benchmark: Published, rng: random.Random) -> Trial:
    """The even items are the benchmark.

    An odd one is left out if it is one of them again, or has the whole solution of one. Minerva's
    later subproblems quote the earlier ones, and MBPP has some tasks twice.
    """

    def plain(text: str) -> str:
        return re.sub(r"\s", "", text).lower().rstrip(".")

    even = benchmark.records[0::2]
    problems = {plain(benchmark.problem(record)) for record in even}
    solutions = [plain(benchmark.reply(record)) for record in even if benchmark.solution]

    def repeats(problem: str, reply: str) -> bool:
        text = plain(problem + reply)
        return plain(problem) in problems or any(solution in text for solution in solutions)

    odd = [
        (benchmark.problem(record), benchmark.reply(record)) for record in benchmark.records[1::2]
    ]
    rows = [row for row in odd if not repeats(*row)]
    return Trial(benchmark._replace(records=even), rows, None)


def _changed(pattern: str, change: Callable[[str], str], count: int | None) -> Case:
    """Another problem: so many of an item's numbers or signs are changed, or all of them.

    A code task has none. Its numbers are in its examples, and it stays the same task.
    """

    def case(benchmark: Published, rng: random.Random) -> Trial:
        rows = {}
        for at, record in enumerate([] if benchmark.name in CODE else benchmark.records):
            problem, mark, options = benchmark.problem(record).partition("\nOptions:")
            pieces = re.split(f"({pattern})", problem)
            if places := range(1, len(pieces), 2):
                for place in rng.sample(places, count or len(places)):
                    pieces[place] = change(pieces[place])
                rows[at] = "".join([*pieces, mark, options]), "모르겠습니다."
        return Trial(benchmark, list(rows.values()), list(rows))

    return case


def _another_number(number: str) -> str:
    return str(int(number) * 3 + 1)


_LEAKS: dict[str, Case] = {
    "A whole item": lambda benchmark, rng: _asked(benchmark, rng, str),
    "The bare problem of a wrapped benchmark": _bare,
    "An item with its LaTeX respelt": lambda benchmark, rng: _asked(benchmark, rng, in_other_latex),
    "An item in Unicode maths": lambda benchmark, rng: _asked(benchmark, rng, in_unicode),
    "A reference solution of 100 characters or more": _solutions,
    "A docstring, in JavaScript": _ported,
}
CASES = _LEAKS | {
    "No leak: another item of the same benchmark": _siblings,
    "No leak: one sign changed": _changed(_SIGN, {"+": "-", "-": "+"}.__getitem__, 1),
    "No leak: one number changed": _changed(r"\d+", _another_number, 1),
    "No leak: every number changed": _changed(r"\d+", _another_number, None),
}


def _saved(benchmark: Published, folder: str) -> Path:
    path = Path(folder) / f"{benchmark.name}.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in benchmark.records))
    return path


def by_glan(trial: Trial) -> set[tuple[int, int]]:
    """Flagged pairs of an item and a row."""
    with tempfile.TemporaryDirectory() as folder:
        result = real.audited(real.as_table(trial.rows), _saved(trial.benchmark, folder))
    return {(item, row) for _, item, row in real.pairs_of(result)}


def _as_texts(benchmark: Published) -> list[tuple[str, str]]:
    return [(benchmark.problem(each), benchmark.reply(each)) for each in benchmark.records]


def _by_filter(find: filters.Filter, trial: Trial) -> set[tuple[int, int]]:
    return find(_as_texts(trial.benchmark), ["\n".join(row) for row in trial.rows])


_FILTERS = (filters.decon, filters.word_13_grams)
_DETECTORS: list[Callable[[Trial], set[tuple[int, int]]]] = [
    by_glan,
    *(partial(_by_filter, find) for find in _FILTERS),
]


def rows_flagged(trial: Trial, pairs: set[tuple[int, int]]) -> set[int]:
    return {row for item, row in pairs if trial.items is None or trial.items[row] == item}


def trials_of(case: Case, benchmarks: list[Published]) -> list[Trial]:
    trials = (case(benchmark, random.Random(0)) for benchmark in benchmarks)
    return [trial for trial in trials if trial.rows]


def _real_rows() -> Iterator[Host]:
    yield from real.every_row()
    for path in sorted((data.PUBLIC / "trainers").iterdir()):
        yield from (("", text) for text in real.record_texts(path))


def cases(benchmarks: list[Published]) -> Rows:
    for name, case in CASES.items():
        if not (trials := trials_of(case, benchmarks)):
            continue
        hits = [[len(rows_flagged(each, find(each))) for each in trials] for find in _DETECTORS]
        total = sum(len(trial.rows) for trial in trials)
        rates = [own / len(trial.rows) for own, trial in zip(hits[0], trials, strict=True)]
        worst = rates.index(min(rates) if name in _LEAKS else max(rates))
        shares = (real.share(sum(own), total) for own in hits)
        yield name, total, *shares, f"{trials[worst].benchmark.name}, {rates[worst]:.1%}"
    rows = list(_real_rows())
    ours = sum(len({item for item, _ in by_glan(Trial(each, rows, None))}) for each in benchmarks)
    items = [item for benchmark in benchmarks for item in _as_texts(benchmark)]
    texts = ["\n".join(row) for row in rows]
    theirs = (len({item for item, _ in find(items, texts)}) for find in _FILTERS)
    counts = (f"{count} of {len(items):,} items" for count in (ours, *theirs))
    yield "No leak: real answers, statutes, code and trainers' files", len(rows), *counts, ""

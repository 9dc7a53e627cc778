"""The lexical verdict on maths, code and puzzles, with no leak from glan's own planter."""

import json
import random
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from bench import data, filters, real
from bench.job import Rows
from bench.published import Published, Record, benchmarks_of
from bench.respelling import in_other_latex, in_unicode
from glan.audit.planting import Host

HEADER = ("A row holds", "Rows", "glan", "decon", "Word 13-grams", "glan's worst benchmark")
_WRAPPER = (
    "Work through the problem below, showing each step. End with a line that starts with "
    '"Final:".\n\n{}\n\nDo not forget the last line.'
)
_PROMPTS = ("{}", "다음 문제를 풀어 주세요.\n{}", "Q: {}\nA:", "문제: {} 풀이 과정도 보여 줘.")
_SOLUTION_CHARS = 100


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
    """The even items are the benchmark. An odd one that repeats one of them is left out."""

    def plain(record: Record) -> str:
        return re.sub(r"\s", "", benchmark.problem(record)).lower().rstrip(".")

    even = benchmark.records[0::2]
    known = set(map(plain, even))
    odd = [record for record in benchmark.records[1::2] if plain(record) not in known]
    rows = [(benchmark.problem(record), benchmark.reply(record)) for record in odd]
    return Trial(benchmark._replace(records=even), rows, None)


CASES: dict[str, Case] = {
    "A whole item": lambda benchmark, rng: _asked(benchmark, rng, str),
    "The bare problem of a wrapped benchmark": _bare,
    "An item with its LaTeX respelt": lambda benchmark, rng: _asked(benchmark, rng, in_other_latex),
    "An item in Unicode maths": lambda benchmark, rng: _asked(benchmark, rng, in_unicode),
    "A reference solution of 100 characters or more": _solutions,
    "A docstring, in JavaScript": _ported,
    "Another item of the same benchmark": _siblings,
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


def _by_filter(find: filters.Filter) -> Callable[[Trial], set[tuple[int, int]]]:
    def flagged(trial: Trial) -> set[tuple[int, int]]:
        benchmark = trial.benchmark
        answer = benchmark.solution or benchmark.answer
        items = [(benchmark.problem(each), str(each.get(answer, ""))) for each in benchmark.records]
        return find(items, ["\n".join(row) for row in trial.rows])

    return flagged


_DETECTORS = (by_glan, _by_filter(filters.decon), _by_filter(filters.word_13_grams))


def rows_flagged(trial: Trial, pairs: set[tuple[int, int]]) -> set[int]:
    return {row for item, row in pairs if trial.items is None or trial.items[row] == item}


def trials_of(case: Case, half: int) -> list[Trial]:
    trials = (case(benchmark, random.Random(0)) for benchmark in benchmarks_of(half))
    return [trial for trial in trials if trial.rows]


def _real_rows() -> Iterator[Host]:
    yield from real.every_row()
    for path in sorted((data.PUBLIC / "trainers").iterdir()):
        yield from (("", text) for text in real.record_texts(path))


def cases(half: int) -> Rows:
    for name, case in CASES.items():
        if not (trials := trials_of(case, half)):
            continue
        hits = [[len(rows_flagged(each, find(each))) for each in trials] for find in _DETECTORS]
        total = sum(len(trial.rows) for trial in trials)
        rates = [own / len(trial.rows) for own, trial in zip(hits[0], trials, strict=True)]
        worst = rates.index(min(rates) if trials[0].items else max(rates))
        shares = (real.share(sum(own), total) for own in hits)
        yield name, total, *shares, f"{trials[worst].benchmark.name}, {rates[worst]:.1%}"
    rows = list(_real_rows())
    trials = [Trial(benchmark, rows, None) for benchmark in benchmarks_of(half)]
    items = sum(len(trial.benchmark.records) for trial in trials)
    flagged = (sum(len({item for item, _ in find(each)}) for each in trials) for find in _DETECTORS)
    yield "Nothing", len(rows), *(f"{count} of {items:,} items" for count in flagged), ""

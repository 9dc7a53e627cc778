"""What glan finds and keeps on real data, as the tables of docs/accuracy.md.

Even items and models, and half of the benchmarks of maths, code and puzzles, are for tuning
(--half 0). The docs report the others.
"""

import argparse
from collections.abc import Callable, Iterator

from bench import data, exams, meaning, published, training, verdicts
from bench.job import Rows

Tables = Iterator[tuple[tuple[str, ...], Rows]]


def _published(half: int, encoder: str) -> Tables:
    yield verdicts.HEADER, verdicts.cases(published.benchmarks_of(half))
    if half == 1:
        yield verdicts.HEADER, verdicts.cases(published.other_kinds())


def _exams(half: int, encoder: str) -> Tables:
    yield exams.HEADER, exams.planted_items(half)
    yield exams.CASES_HEADER, exams.other_cases(half)


def _rewordings(half: int, encoder: str, rows: int = meaning.ROWS) -> Tables:
    headers = (meaning.HEADER, meaning.CLEAN_HEADER)
    yield from zip(headers, meaning.rewordings(half, rows, encoder), strict=True)


def _look_alikes(half: int, encoder: str) -> Tables:
    yield exams.CASES_HEADER, meaning.templates(half)
    yield ("Subject", "F1, rephrased", "F1, in Chinese"), meaning.yang(encoder)


PARTS: dict[str, Callable[[int, str], Tables]] = {
    "published": _published,
    "exams": _exams,
    "training": lambda half, _: iter([(training.HEADER, training.kept_answers(half))]),
    "meaning": _rewordings,
    "pairs": _look_alikes,
    "english": lambda *given: iter([(exams.CASES_HEADER, meaning.in_english(*given))]),
    "meaning-full": lambda half, encoder: _rewordings(half, encoder, data.FULL_ROWS),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; or else the first three")
    parser.add_argument("--half", type=int, choices=(0, 1), default=1)
    parser.add_argument("--encoder", default=data.ENCODER)
    arguments = parser.parse_args()
    data.WORK.mkdir(exist_ok=True)
    for name in arguments.parts or list(PARTS)[:3]:
        for header, rows in PARTS[name](arguments.half, arguments.encoder):
            data.print_table(header, rows)


if __name__ == "__main__":
    main()

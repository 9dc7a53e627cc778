"""A corpus with its benchmarks, and a row of a table of timings."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.timing import OUT, Timing, glan

Rows = Iterator[tuple[object, ...]]
BESIDE = ("Job", "glan", "Peer", "Peer's time", "Peer / glan")


@dataclass(frozen=True)
class Job:
    name: str
    corpus: Path
    benchmarks: tuple[Path, ...]

    def auditing(self, command: str, *more: object, fresh: bool = True, repeats: int = 3) -> Timing:
        exams = (f"--benchmark={path}" for path in self.benchmarks)
        return glan(command, self.corpus, *exams, "--out", OUT, *more, fresh=fresh, repeats=repeats)


def beside(name: str, ours: Timing, peer_name: str, theirs: Timing) -> tuple[object, ...]:
    return name, ours, peer_name, theirs, f"{theirs.seconds / ours.seconds:.2f}"

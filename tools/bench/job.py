"""A corpus with a benchmark, and a row of a table of timings."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.timing import OUT, Timing, glan

Rows = Iterator[tuple[object, ...]]
BESIDE = ("Job", "glan", "Peer", "Peer's time", "Peer / glan")


@dataclass(frozen=True)
class Job:
    corpus: Path
    benchmark: Path

    def audit(self, layers: str, *more: object, **options: int) -> Timing:
        return glan(
            "audit",
            self.corpus,
            "--benchmark",
            self.benchmark,
            "--layers",
            layers,
            "--out",
            OUT,
            *more,
            **options,
        )


def beside(name: str, ours: Timing, peer_name: str, theirs: Timing) -> tuple[object, ...]:
    return name, ours, peer_name, theirs, f"{theirs.seconds / ours.seconds:.2f}"

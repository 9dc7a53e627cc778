"""The audit's matches as the tables that a release holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np
import pyarrow as pa

from glan.audit.benchmarks import Benchmark
from glan.audit.matches import Matches
from glan.corpus.batch import FIELDS
from glan.kernel import Array, offsets_of
from glan.manifest.common import Histogram
from glan.manifest.contamination import BenchmarkResult, Coverage, Line, Scores, Subject
from glan.tables.spreadsheet import csv_bytes
from glan.text.arrays import strings, to_arrow

LINES = {"jaccard": (0.7, 0.8), "overlap": (0.6, 0.8), "semantic": (0.85, 0.9, 0.95)}
_EDGES = np.arange(21) / 20


def _labels(names: Sequence[str], indexes: Array) -> pa.Array:
    return strings(names).cast(pa.string()).take(to_arrow(indexes))


def coverage(compared: int, rows: int, layers: Sequence[str]) -> Coverage:
    def miss(leaks: int) -> float:
        return prod(max(rows - compared - i, 0) / (rows - i) for i in range(min(leaks, rows)))

    fields = list(FIELDS if set(layers) - {"jaccard"} else FIELDS[:1])
    return Coverage(
        rows=compared, share=compared / rows, fields=fields, miss_one=miss(1), miss_ten=miss(10)
    )


@dataclass(frozen=True)
class Findings:
    """Items are numbered through all the benchmarks in turn."""

    benchmarks: Sequence[Benchmark]
    matches: dict[str, Matches]
    """By layer."""
    can_judge: Array
    passages: Matches

    @cached_property
    def flagged(self) -> Matches:
        return Matches.join([found.where(found.flagged) for found in self.matches.values()])

    def _spans(self) -> Iterator[tuple[Benchmark, Array]]:
        starts = offsets_of(np.array([len(benchmark.items) for benchmark in self.benchmarks]))
        return zip(self.benchmarks, map(np.arange, starts, starts[1:]), strict=True)

    def _marks(self, items: Array) -> Array:
        return np.bincount(items, minlength=len(self.can_judge)) > 0

    def table(self) -> pa.Table:
        every = Matches.join(list(self.matches.values()))
        layers = np.repeat(
            np.arange(len(self.matches)), [len(found.items) for found in self.matches.values()]
        )
        order = np.argsort(every.items, stable=True)
        every, sizes = every.where(order), [len(benchmark.items) for benchmark in self.benchmarks]
        columns = {
            "benchmark": _labels(
                [b.name for b in self.benchmarks],
                np.repeat(np.arange(len(sizes)), sizes)[every.items],
            ),
            "item": to_arrow(np.concatenate([b.positions for b in self.benchmarks])[every.items]),
            "layer": _labels(list(self.matches), layers[order]),
            "score": to_arrow(every.scores),
            "row": to_arrow(every.rows),
            "field": _labels(FIELDS, every.fields),
            "flagged": to_arrow(every.flagged),
        }
        return pa.Table.from_arrays(list(columns.values()), list(columns))

    def flagged_items_csv(self) -> bytes:
        flagged = self._marks(self.flagged.items)
        rows = [
            (
                benchmark.name,
                benchmark.positions[i],
                benchmark.items[i].subject,
                benchmark.subject_positions[i],
            )
            for benchmark, span in self._spans()
            for i in np.flatnonzero(flagged[span])
        ]
        return csv_bytes(("benchmark", "item", "subject", "item_in_subject"), rows)

    def results(self) -> list[BenchmarkResult]:
        pairs, best = self.flagged, {}
        for layer, found in self.matches.items():
            best[layer] = np.zeros(len(self.can_judge))
            np.maximum.at(best[layer], found.items, found.scores)
        by_layer = {
            layer: self._marks(found.items[found.flagged]) for layer, found in self.matches.items()
        }
        flagged, has_passage = self._marks(pairs.items), self._marks(self.passages.items)

        def counts(items: Array) -> dict[str, int]:
            unjudged = ~self.can_judge[items] & ~flagged[items]
            return {
                "unjudgeable_items": int(unjudged.sum()),
                "flagged_items": int(flagged[items].sum()),
            }

        results = []
        for benchmark, span in self._spans():
            subjects: dict[str, list[int]] = {}
            for index, item in zip(span.tolist(), benchmark.items, strict=True):
                subjects.setdefault(item.subject, []).append(index)
            results.append(
                BenchmarkResult(
                    name=benchmark.name,
                    origin=benchmark.origin,
                    revision=benchmark.revision,
                    argument=benchmark.argument,
                    fingerprint=benchmark.fingerprint,
                    items=benchmark.size,
                    items_audited=len(span),
                    flagged_rows=len(
                        np.unique(pairs.rows[(pairs.items >= span[0]) & (pairs.items <= span[-1])])
                    ),
                    passage_only_items=int((has_passage & ~flagged)[span].sum()),
                    layers={
                        layer: _scores(layer, best[layer][span], by_layer[layer][span])
                        for layer in best
                    },
                    subjects={
                        name: Subject(
                            items=len(items),
                            max={layer: scores[items].max() for layer, scores in best.items()},
                            **counts(np.array(items)),
                        )
                        for name, items in subjects.items()
                        if name
                    },
                    **counts(span),
                )
            )
        return results


def _scores(layer: str, best: Array, flagged: Array) -> Scores:
    return Scores(
        median=np.median(best),
        mean=round(best.mean(), 9),
        max=best.max(),
        at_least=[
            Line(line=line, items=int((best >= line).sum()), rate=(best >= line).mean())
            for line in LINES[layer]
        ],
        flagged_items=int(flagged.sum()),
        histogram=Histogram(edges=_EDGES.tolist(), counts=np.histogram(best, _EDGES)[0].tolist()),
    )

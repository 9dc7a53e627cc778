"""What an audit found, in a form that one run can add to another's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from glan.audit.matches import Matches
from glan.audit.options import LAYERS
from glan.audit.reasons import NAMES, Reason
from glan.kernels.arrays import (
    I8,
    I64,
    U64,
    AnyArray,
    Bools,
    offsets_of,
    table_of,
    to_arrow,
    to_numpy,
)
from glan.manifest.contamination import ITEMS, MATCHES, BenchmarkResult, Contamination
from glan.manifest.io import Manifests
from glan.text.texts import strings

SOURCES_OF_MATCHES = (*LAYERS, "decision")
VERDICTS = ("", "clean", "leak")
UNDECIDED, CLEAN, LEAK = range(3)


def labels(names: Sequence[str], indexes: AnyArray) -> pa.Array:
    return strings(names).cast(pa.string()).take(to_arrow(indexes))


def _indexes(column: pa.ChunkedArray, names: Sequence[str]) -> I64:
    encoded = column.combine_chunks().dictionary_encode()
    known = np.array([names.index(name) for name in encoded.dictionary.to_pylist()], np.int64)
    return known[to_numpy(encoded.indices)]


@dataclass(frozen=True)
class Findings:
    """Items are numbered through the benchmarks in turn. A row of several turns is one item."""

    benchmarks: list[BenchmarkResult]
    items: pa.Table
    """`item`, `subject`, `item_in_subject`, and the `digest` of its text."""
    matches: Matches
    # For each match:
    layers: I8
    """An index into SOURCES_OF_MATCHES."""
    verdicts: I8
    """A person's, as an index into VERDICTS."""

    @cached_property
    def benchmark_of(self) -> I64:
        """For each item."""
        return np.repeat(
            np.arange(len(self.benchmarks)), [b.items_audited for b in self.benchmarks]
        )

    def spans(self) -> Iterator[tuple[BenchmarkResult, slice]]:
        starts = offsets_of([benchmark.items_audited for benchmark in self.benchmarks]).tolist()
        return zip(self.benchmarks, map(slice, starts, starts[1:]), strict=True)

    @property
    def flagged(self) -> Bools:
        return np.where(self.verdicts == UNDECIDED, self.matches.flagged, self.verdicts == LEAK)

    @property
    def flagged_by_anyone(self) -> Bools:
        """Also the flags that a person overruled."""
        return self.flagged | self.matches.flagged

    @cached_property
    def pair_keys(self) -> I64:
        return self.matches.items << 36 | self.matches.rows

    @property
    def for_review(self) -> Bools:
        """Doubtful in some layer, flagged in none, and not decided."""
        doubtful = (self.matches.reasons > Reason.NONE) & (self.verdicts == UNDECIDED)
        return doubtful & ~np.isin(self.pair_keys, self.pair_keys[self.flagged])  # type: ignore[no-any-return]

    def where(self, chosen: AnyArray) -> "Findings":
        kept = (self.matches.where(chosen), self.layers[chosen], self.verdicts[chosen])
        return Findings(self.benchmarks, self.items, *kept)

    def of_benchmarks(self, names: Sequence[str]) -> "Findings":
        """These benchmarks alone, in this order."""
        spans = {benchmark.name: (benchmark, span) for benchmark, span in self.spans()}
        numbers = np.arange(self.items.num_rows)
        old = np.concatenate([numbers[:0], *(numbers[spans[name][1]] for name in names)])
        new = np.full(len(numbers), -1)
        new[old] = np.arange(len(old))
        kept = self.where(new[self.matches.items] >= 0)
        return replace(
            kept,
            benchmarks=[spans[name][0] for name in names],
            items=self.items.take(to_arrow(old)),
            matches=kept.matches._replace(items=new[kept.matches.items]),
        )

    def __add__(self, other: "Findings") -> "Findings":
        shifted = other.matches._replace(items=other.matches.items + self.items.num_rows)
        return Findings(
            self.benchmarks + other.benchmarks,
            pa.concat_tables([self.items, other.items]),
            Matches.join([self.matches, shifted]),
            np.concatenate([self.layers, other.layers]),
            np.concatenate([self.verdicts, other.verdicts]),
        )

    def before_decisions(self) -> "Findings":
        found = self.where(self.layers != SOURCES_OF_MATCHES.index("decision"))
        return replace(found, verdicts=np.full_like(found.layers, UNDECIDED))

    def tables(self, row_digests: U64) -> dict[str, pa.Table]:
        names = [benchmark.name for benchmark in self.benchmarks]
        ordered = self.where(np.lexsort((self.matches.rows, self.layers, self.matches.items)))
        found = ordered.matches
        fields = {name: index for index, name in enumerate(dict.fromkeys(found.fields.tolist()))}
        matches = table_of(
            benchmark=labels(names, self.benchmark_of[found.items]),
            item=to_numpy(self.items["item"])[found.items],
            layer=labels(SOURCES_OF_MATCHES, ordered.layers),
            score=found.scores,
            row=found.rows,
            field=labels(list(fields), np.fromiter(map(fields.get, found.fields), np.int64)),
            flagged=ordered.flagged,
            review=ordered.for_review,
            reason=labels(NAMES, found.reasons),
            decision=labels(VERDICTS, ordered.verdicts),
            row_digest=(row_digests[found.rows] * ordered.flagged_by_anyone).view(np.int64),
        )
        return {
            MATCHES: matches,
            ITEMS: self.items.add_column(0, "benchmark", labels(names, self.benchmark_of)),
        }


def item_table(positions: I64, subjects: Sequence[str], within: I64, digests: AnyArray) -> pa.Table:
    return table_of(
        item=positions,
        subject=strings(subjects).cast(pa.string()),
        item_in_subject=within,
        digest=digests.view(np.int64),
    )


def stored_findings(manifests: Manifests, audit: Contamination) -> tuple[Findings, U64]:
    """With the digest of each flagged match's row."""
    table = manifests.table(audit, MATCHES)
    items = manifests.table(audit, ITEMS).drop_columns("benchmark")
    names = [benchmark.name for benchmark in audit.benchmarks]
    benchmark_of = np.repeat(np.arange(len(names)), [b.items_audited for b in audit.benchmarks])
    keys = benchmark_of << 36 | to_numpy(items["item"])
    matches = Matches.of(
        np.searchsorted(keys, _indexes(table["benchmark"], names) << 36 | to_numpy(table["item"])),
        to_numpy(table["row"]),
        np.array(table["field"].to_pylist(), object),
        to_numpy(table["score"]),
        _indexes(table["reason"], NAMES).astype(np.int8),
    )
    layers = _indexes(table["layer"], SOURCES_OF_MATCHES).astype(np.int8)
    verdicts = _indexes(table["decision"], VERDICTS).astype(np.int8)
    row_digests = to_numpy(table["row_digest"]).view(np.uint64)
    return Findings(audit.benchmarks, items, matches, layers, verdicts), row_digests

"""What an audit found, in a form that one run can add to another's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from glan.audit.matches import Matches
from glan.audit.options import LAYERS
from glan.audit.reasons import NAMES, Reason
from glan.kernels.arrays import I8, I64, AnyArray, Bools, offsets_of, table_of, to_arrow, to_numpy
from glan.manifest.contamination import BenchmarkResult, Contamination
from glan.manifest.io import Manifests
from glan.tables.source import open_source
from glan.tables.spreadsheet import unguarded
from glan.text.texts import strings

MATCHES, ITEMS, FLAGGED_ITEMS = "matches.parquet", "items.parquet", "flagged-items.csv"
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

    def tables(self) -> dict[str, pa.Table]:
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


def stored_findings(manifests: Manifests, audit: Contamination) -> Findings:
    """As the layers found them, before any decision."""
    table = manifests.table(audit, MATCHES)
    names = [benchmark.name for benchmark in audit.benchmarks]
    if ITEMS in audit.tables:
        items = manifests.table(audit, ITEMS).drop_columns("benchmark")
        reasons = _indexes(table["reason"], NAMES)
    else:
        items = _format_1_items(manifests, audit)
        reasons = to_numpy(table["flagged"]) * int(Reason.UNRECORDED)
    benchmark_of = np.repeat(np.arange(len(names)), [b.items_audited for b in audit.benchmarks])
    keys = benchmark_of << 36 | to_numpy(items["item"])
    matches = Matches.of(
        np.searchsorted(keys, _indexes(table["benchmark"], names) << 36 | to_numpy(table["item"])),
        to_numpy(table["row"]),
        np.array(table["field"].to_pylist(), object),
        to_numpy(table["score"]),
        reasons.astype(np.int8),
    )
    layers = _indexes(table["layer"], SOURCES_OF_MATCHES).astype(np.int8)
    found = Findings(audit.benchmarks, items, matches, layers, np.zeros_like(layers))
    return found.where(layers != SOURCES_OF_MATCHES.index("decision"))


def _format_1_items(manifests: Manifests, audit: Contamination) -> pa.Table:
    """Format 1 kept no digests, and a subject only for each flagged item."""
    known: dict[tuple[str, str], dict[str, str]] = {}
    if path := manifests.find(f"manifests/{FLAGGED_ITEMS}"):
        lines = (
            line for s in open_source(path).shards(frozenset()) for line in s.records().to_dicts()
        )
        known = {
            (unguarded(line.get("benchmark", "")), line.get("item", "")): line for line in lines
        }
    every = [
        (item, known.get((benchmark.name, str(item)), {}))
        for benchmark in audit.benchmarks
        for item in range(benchmark.items)
    ]
    return item_table(
        np.array([item for item, _ in every]),
        [unguarded(line.get("subject", "")) for _, line in every],
        np.array([int(line.get("item_in_subject", item)) for item, line in every]),
        np.zeros(len(every), np.int64),
    )

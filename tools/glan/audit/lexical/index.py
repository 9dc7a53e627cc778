"""All the items of a run, ready to be looked for. Each benchmark's share is cached by content."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from zipfile import BadZipFile

import numpy as np

from glan.audit.benchmarks.items import Item
from glan.audit.benchmarks.loading import Benchmark
from glan.audit.lexical.probes import Probes, join_probes, make_probes
from glan.audit.lexical.seeds import Seeds, SeedTable, choose_seeds, seed_table
from glan.audit.lexical.verdict import Extent, extent_of, reasons_for_copies
from glan.audit.reasons import is_flag
from glan.digests import code_digest, digest_of
from glan.files import atomic_write, cache_folder, trim_cache
from glan.kernels.arrays import I64, Bools, offsets_of, spans_of, starts_of_runs
from glan.runtime import Runtime

_WORTH_CACHING = 2000
"""Items. Fewer are indexed as fast as a file is opened."""
_CACHE_BYTES = 1 << 30


@dataclass(frozen=True)
class Lookup:
    """What a scan needs of the items. It holds no Python strings, so it ships cheaply."""

    probes: Probes
    seeds: SeedTable
    extent: Extent
    of_item: I64
    """Each item's probe."""

    @cached_property
    def _items_by_probe(self) -> tuple[I64, I64]:
        counts = np.bincount(self.of_item, minlength=len(self.probes.stems))
        return np.argsort(self.of_item, stable=True), offsets_of(counts)

    def items_of(self, probes: I64) -> tuple[I64, I64]:
        """Every item of these probes, and for each the index of its probe among them."""
        order, offsets = self._items_by_probe
        counts = offsets[probes + 1] - offsets[probes]
        return order[spans_of(offsets[probes], counts)], np.repeat(np.arange(len(probes)), counts)

    @property
    def passage_probes(self) -> I64:
        """For each item, the probe of its passage, or -1."""
        parts = self.probes.passage[self.of_item]
        return np.where(parts >= 0, np.searchsorted(self.probes.parts, parts), -1)

    @property
    def can_judge(self) -> Bools:
        """The items whose exact copy would be found and flagged."""
        return (is_flag(reasons_for_copies(self.extent)) & (self.seeds.needed > 0))[self.of_item]


@dataclass(frozen=True)
class Index:
    benchmarks: Sequence[Benchmark]
    items: list[Item]
    """Through all the benchmarks in turn."""
    lookup: Lookup

    @property
    def row_numbers(self) -> I64:
        """For each item, the number of its benchmark row. The turns of one row share it."""
        starts = [starts_of_runs(benchmark.positions) for benchmark in self.benchmarks]
        return np.cumsum(np.concatenate(starts)) - 1


def _indexed(benchmark: Benchmark) -> tuple[Probes, Seeds, I64]:
    key = digest_of(code_digest(), benchmark.fingerprint, benchmark.positions[-1].item())
    path, is_large = (
        cache_folder("benchmarks") / f"{key}.npz",
        len(benchmark.items) >= _WORTH_CACHING,
    )
    with suppress(OSError, ValueError, KeyError, BadZipFile, EOFError), np.load(path) as saved:
        probes = Probes(*(saved[name] for name in Probes._fields))
        return probes, Seeds(*(saved[name] for name in Seeds._fields)), saved["of_item"]
    made = make_probes(benchmark.items)
    seeds = choose_seeds(made)
    if is_large:
        with suppress(OSError):  # without a cache, only time is lost
            with atomic_write(path, durable=False) as draft, draft.open("wb") as file:
                np.savez(file, **made.probes._asdict(), **seeds._asdict(), of_item=made.of_item)
            trim_cache(path.parent, _CACHE_BYTES)
    return made.probes, seeds, made.of_item


def make_index(benchmarks: Sequence[Benchmark], runtime: Runtime) -> Index:
    every, seeds, of_item = zip(*runtime.map(_indexed, benchmarks), strict=True)
    firsts = offsets_of([len(probes.stems) for probes in every])
    probes = join_probes(every)
    lookup = Lookup(
        probes,
        seed_table(seeds, [len(each.codes) for each in every]),
        extent_of(probes),
        np.concatenate([own + first for own, first in zip(of_item, firsts, strict=False)]),
    )
    return Index(benchmarks, [item for each in benchmarks for item in each.items], lookup)

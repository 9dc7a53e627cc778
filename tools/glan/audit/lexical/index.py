"""All the items of a run, ready to be looked for. Each benchmark's share is cached by content."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np

from glan.audit.benchmarks.items import Item
from glan.audit.benchmarks.loading import Benchmark
from glan.audit.lexical.extent import Extent, extent_of
from glan.audit.lexical.forms import Form
from glan.audit.lexical.pairs import exact_copies
from glan.audit.lexical.probes import Probes, join_probes, make_probes
from glan.audit.lexical.seeds import Seeds, SeedTable, choose_seeds, seed_table
from glan.audit.lexical.verdict import judge
from glan.audit.matches import Matches
from glan.audit.reasons import is_flag
from glan.digests import code_digest, digest_of
from glan.files import atomic_write, cache_folder, trim_cache
from glan.kernels.arrays import I64, Bools, offsets_of, spans_of, starts_of_runs
from glan.runtime import Runtime
from glan.text.texts import Texts, joined

_WORTH_CACHING = 2000
"""Items. Fewer are indexed as fast as a file is opened."""
_CACHE_BYTES = 1 << 30


class _ByProbe:
    """Numbers, each filed under a probe."""

    def __init__(self, numbers: I64, probes: I64, probe_count: int) -> None:
        self._numbers = numbers[np.argsort(probes, stable=True)]
        self._offsets = offsets_of(np.bincount(probes, minlength=probe_count))

    def of(self, probes: I64) -> tuple[I64, I64]:
        """The numbers under these probes, and for each the index of its probe among them."""
        starts = self._offsets[probes]
        counts = self._offsets[probes + 1] - starts
        return self._numbers[spans_of(starts, counts)], np.repeat(np.arange(len(probes)), counts)


@dataclass(frozen=True)
class Lookup:
    """What a scan needs of the items. It holds no Python strings, so it ships cheaply."""

    probes: Probes
    written: Texts
    """Each part as it was written."""
    seeds: SeedTable
    extent: Extent
    of_item: I64
    """Each item's probe."""

    @cached_property
    def _items_by_probe(self) -> _ByProbe:
        return _ByProbe(np.arange(len(self.of_item)), self.of_item, len(self.probes.stems))

    def by_item(self, found: Matches) -> Matches:
        """Matches of probes as those of their items. Another form counts only if it is flagged."""
        found = found.where(found.flagged | (self.probes.form[found.items] == Form.ITEM))
        items, matches = self._items_by_probe.of(self.probes.owner[found.items])
        return found.where(matches)._replace(items=items)

    @cached_property
    def _companions(self) -> _ByProbe:
        probes = self.probes
        bare, reading = (
            np.flatnonzero(probes.form == Form.BARE),
            np.flatnonzero(probes.passage >= 0),
        )
        leads = np.append(bare, np.searchsorted(probes.parts, probes.passage[reading]))
        return _ByProbe(np.append(probes.owner[bare], reading), leads, len(probes.form))

    def companions_of(self, probes: I64) -> tuple[I64, I64]:
        """The probes to weigh wherever these are found, and for each the index of its lead.

        A bare problem is judged beside its whole item. A passage brings its questions, which may
        be too short or too common to be found by themselves.
        """
        return self._companions.of(probes)

    @property
    def passage_probes(self) -> I64:
        """For each item, the probe of its passage, or -1."""
        parts = self.probes.passage[self.of_item]
        return np.where(parts >= 0, np.searchsorted(self.probes.parts, parts), -1)

    @property
    def can_judge(self) -> Bools:
        """The items whose exact copy would be found and flagged."""
        return (is_flag(judge(exact_copies(self.extent))) & (self.seeds.needed > 0))[self.of_item]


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


class _Own(NamedTuple):
    """One benchmark's share of a lookup."""

    probes: Probes
    written: Texts
    seeds: Seeds
    of_item: I64


def _indexed(items: Sequence[Item]) -> _Own:
    made = make_probes(items)
    return _Own(made.probes, made.written, choose_seeds(made), made.of_item)


def cache_path(benchmark: Benchmark, ending: str) -> Path:
    """For what follows from a benchmark's items and our code alone."""
    key = digest_of(code_digest(), benchmark.fingerprint, benchmark.positions[-1].item())
    return cache_folder("benchmarks") / f"{key}.{ending}"


def _cached(benchmark: Benchmark) -> _Own:
    path = cache_path(benchmark, "npz")
    with suppress(OSError, ValueError, KeyError, BadZipFile, EOFError), np.load(path) as saved:
        return _Own(
            Probes(*(saved[name] for name in Probes._fields)),
            Texts.over(saved["written"], saved["written_offsets"]),
            Seeds(*(saved[name] for name in Seeds._fields)),
            saved["of_item"],
        )
    own = _indexed(benchmark.items)
    if len(benchmark.items) >= _WORTH_CACHING:
        arrays: dict[str, Any] = (
            own.probes._asdict() | own.seeds._asdict() | {"of_item": own.of_item}
        )
        arrays |= {"written": own.written.data, "written_offsets": own.written.offsets}
        with suppress(OSError):  # without a cache, only time is lost
            with atomic_write(path, durable=False) as draft, draft.open("wb") as file:
                np.savez(file, **arrays)
            trim_cache(path.parent, _CACHE_BYTES)
    return own


def _joined(every: Sequence[_Own]) -> Lookup:
    firsts = offsets_of([len(own.probes.stems) for own in every])
    probes = join_probes([own.probes for own in every])
    return Lookup(
        probes,
        joined([own.written for own in every]),
        seed_table([own.seeds for own in every], [len(own.probes.codes) for own in every]),
        extent_of(probes),
        np.concatenate([own.of_item + first for own, first in zip(every, firsts, strict=False)]),
    )


def lookup_of(items: Sequence[Item]) -> Lookup:
    return _joined([_indexed(items)])


def make_index(benchmarks: Sequence[Benchmark], runtime: Runtime) -> Index:
    items = [item for each in benchmarks for item in each.items]
    return Index(benchmarks, items, _joined(list(runtime.map(_cached, benchmarks))))

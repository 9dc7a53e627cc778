"""Benchmarks by name or from a file. One that loads only in part is an error."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import count
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import xxhash

from glan.audit.items import USUAL_COLUMNS, Item, Layout, guess_layout, read_items
from glan.audit.options import AuditOptions
from glan.corpus.reader import sample_ids
from glan.errors import GlanError, require
from glan.files import bundled_yaml
from glan.kernel import Array
from glan.tables.layout import Listing
from glan.tables.shard import COMPRESSIONS, format_suffix
from glan.tables.source import Source, listed_files, open_listing, open_source

PAPER_ITEMS = 500
"""The paper protocol's sample of a benchmark that the paper did not audit."""


@dataclass(frozen=True)
class Benchmark:
    name: str
    origin: str
    revision: str | None
    argument: str
    items: list[Item]
    paper: dict[str, Any]
    size: int
    positions: Array
    """Each item's place in the whole benchmark."""
    subject_positions: Array

    @classmethod
    def whole(
        cls,
        name: str,
        origin: str,
        revision: str | None,
        argument: str,
        items: list[Item],
        paper: dict[str, Any],
    ) -> "Benchmark":
        counters: dict[str, Iterator[int]] = defaultdict(count)
        within = np.array([next(counters[item.subject]) for item in items])
        return cls(
            name,
            origin,
            revision,
            argument,
            items,
            paper,
            len(items),
            np.arange(len(items)),
            within,
        )

    @property
    def fingerprint(self) -> str:
        parts = (
            "\x1f".join((item.stem, item.passage, *item.options, item.subject))
            for item in self.items
        )
        return xxhash.xxh3_128_hexdigest("\x1e".join(parts).encode())

    def paper_sample(self, seed: int) -> "Benchmark":
        subsets = set(self.paper.get("subsets", ()))
        missing = subsets - {_subset_key(item.subject) for item in self.items}
        require(
            not missing, f"{self.name} lacks {', '.join(sorted(missing))}, which the paper sampled."
        )
        pool = [
            i
            for i, item in enumerate(self.items)
            if not subsets or _subset_key(item.subject) in subsets
        ]
        positions = np.array(pool)[
            sample_ids(len(pool), self.paper.get("items", PAPER_ITEMS), seed)
        ]
        items = [self.items[position] for position in positions]
        if self.paper.get("prompt") == "passage":
            items = [item._replace(stem=item.passage) for item in items]
        return replace(
            self,
            items=items,
            positions=positions,
            subject_positions=self.subject_positions[positions],
        )


@cache
def _entries() -> dict[str, dict[str, Any]]:
    return dict(bundled_yaml("glan.audit", "benchmarks.yaml"))


def _subset_key(name: str) -> str:
    return re.sub(r"[\s_]", "-", name.lower())


def load_benchmarks(options: AuditOptions) -> list[Benchmark]:
    benchmarks = [benchmark for wanted in options.benchmark for benchmark in _load(wanted, options)]
    names = [benchmark.name for benchmark in benchmarks]
    for name in names:
        require(names.count(name) == 1, f"Two benchmarks are named {name}. Rename one file.")
    return benchmarks


def _load(wanted: Any, options: AuditOptions) -> Iterator[Benchmark]:
    named = re.fullmatch(r"(\w+)(?:=(.+)|@(.+))?", wanted) if isinstance(wanted, str) else None
    if named and named[1].lower() in _entries():
        yield from _load_named(named[1].lower(), named[2], named[3])
        return
    if named and not Path(wanted).exists():
        raise GlanError(f"{wanted} is no file and no known benchmark ({', '.join(_entries())}).")
    given = Layout(
        stem=[options.stem_column] if options.stem_column else (),
        passage=options.passage_column,
        options=options.option_columns.split(",") if options.option_columns else (),
    )
    if isinstance(wanted, str | os.PathLike) and not Path(wanted).expanduser().is_file():
        listing, commit = open_listing(wanted)
        sources = {
            subset: Source(
                listing.label,
                listed_files(listing, splits.get("test") or listing.select(subset or None, None)),
            )
            for subset in listing.configs or [""]
            for splits in [listing.splits(subset or None)]
        }
        origin = name = _origin(listing, commit)
    else:
        sources, commit = {"": open_source(wanted)}, None
        origin = sources[""].name
        plain = PurePath(origin).stem if PurePath(origin).suffix.lower() in COMPRESSIONS else origin
        name = PurePath(plain).stem
    items = [
        item
        for subset, source in sources.items()
        for item in _read(source, given, subset, guess=True)
    ]
    yield Benchmark.whole(name, origin, commit, origin, items, {})


def _origin(listing: Listing, commit: str | None) -> str:
    return listing.label if commit else Path(listing.label).resolve().name


def _load_named(name: str, copy: str | None, revision: str | None) -> Iterator[Benchmark]:
    entry = _entries()[name]
    try:
        listing, commit = open_listing(Path(copy) if copy else entry["repo"], revision)
    except GlanError as error:
        raise GlanError(
            f"{name} did not load. {error} A copy goes in --benchmark {name}=FOLDER."
        ) from error
    subsets, origin = _subsets(listing, entry["split"]), _origin(listing, commit)
    require(
        len(subsets) >= entry.get("subsets", 1),
        f"{listing.label} has {len(subsets)} subsets with a {entry['split']} split, and {name} has "
        f"{entry.get('subsets', 1)} or more. Part of a benchmark cannot show that a "
        "corpus is clean.",
    )
    for set_name, columns in entry["sets"].items():
        layout = Layout(**columns)
        require(
            layout.subset in (None, *subsets), f"{listing.label} lacks the subset {layout.subset}."
        )
        items = [
            item
            for subset in ([layout.subset] if layout.subset else sorted(subsets, key=str.lower))
            for item in _read(
                Source(f"{listing.label} ({subset})", listed_files(listing, subsets[subset])),
                layout,
                subset,
            )
        ]
        yield Benchmark.whole(
            set_name,
            origin,
            commit,
            f"{name}@{commit}" if commit else f"{name}={origin}",
            items,
            layout.paper,
        )


def _subsets(listing: Listing, split: str) -> dict[str, Sequence[str]]:
    """The card's configs; without a card, what is left of each path without its split and shard."""
    if listing.configs:
        return {config: listing.select(config, split) for config in listing.configs}
    subsets: dict[str, list[str]] = {}
    splits = listing.splits(None)
    unsplit = [name for name in splits.get("train", []) if "train" not in name.lower()]
    for name in splits.get(split) or unsplit:
        bare = name[: name.lower().rindex(format_suffix(name))]
        subset = re.sub(rf"^data/|[-_/]?\b{split}\b|_{split}$|-\d+-of-\d+.*", "", bare)
        subsets.setdefault(subset or "default", []).append(name)
    return dict(subsets)


def _read(source: Source, layout: Layout, subset: str, guess: bool = False) -> list[Item]:
    published = [
        Layout(**columns) for entry in _entries().values() for columns in entry["sets"].values()
    ]
    known = USUAL_COLUMNS.union(layout.required, *(each.required for each in published))
    items: list[Item] = []
    for shard in source.shards(known):
        if (table := shard.table()).num_rows:
            chosen = guess_layout(table.column_names, layout, published) if guess else layout
            items += read_items(shard, table, chosen, "" if subset == "default" else subset)
    require(items, f"{source.name} is empty: it has no items.")
    return items

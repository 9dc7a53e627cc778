"""Benchmarks by name, by suite, from a file of entries, or from their own files."""

import os
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import chain
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import xxhash

from glan.audit.benchmarks.catalogue import SUITES, Entry, Layout, catalogue, read_entries, suite
from glan.audit.benchmarks.columns import KNOWN, choose_layout, flattened, nested_input, unused_text
from glan.audit.benchmarks.items import Item, read_items
from glan.audit.benchmarks.subsets import choose_subsets
from glan.audit.options import ColumnOptions
from glan.corpus.fields import leaves_of
from glan.corpus.mixture import sample_ids
from glan.errors import GlanError, require, some_of
from glan.kernels.arrays import I64, U64, offsets_of
from glan.manifest.contamination import Reading
from glan.options import listed
from glan.tables.records import Records, column_key, python_values
from glan.tables.shard import COMPRESSIONS, Shard
from glan.tables.source import Part, listed_parts, open_listing, open_source, own_name, printable

PAPER_ITEMS = 500
"""The paper protocol's sample of a benchmark that the paper did not audit."""
_NAMED = re.compile(r"([\w-]+)(?:=(.+)|@(.+))?")


@dataclass(frozen=True)
class Benchmark:
    name: str
    origin: str
    revision: str | None
    argument: str
    """The value of --benchmark that loads it again."""
    items: list[Item]
    positions: I64
    """Each item's row in the whole benchmark. The turns of one row share it."""
    subject_positions: I64
    size: int
    """The rows of the whole benchmark."""
    reading: Reading
    paper: dict[str, Any]
    path: Path | None = None
    """The local file or folder that `argument` names."""

    @cached_property
    def digests(self) -> U64:
        """Of each item's text. The order of its options does not count."""
        texts = ("\x1f".join((*i.stems, i.passage, *sorted(i.options))) for i in self.items)
        return np.fromiter((xxhash.xxh3_64_intdigest(t.encode()) for t in texts), np.uint64)

    @cached_property
    def fingerprint(self) -> str:
        rest = "\x1e".join(
            f"{i.options[:1]}{i.answer}{i.solution}\x1f{i.subject}" for i in self.items
        )
        return xxhash.xxh3_128_hexdigest(self.digests.astype("<u8").tobytes() + rest.encode())

    def paper_sample(self, seed: int) -> "Benchmark":
        subsets = set(self.paper.get("subsets", ()))
        keys = [re.sub(r"[\s_]", "-", item.subject.lower()) for item in self.items]
        missing = sorted(subsets - set(keys))
        require(not missing, f"{self.name} lacks {', '.join(missing)}, which the paper sampled.")
        pool = np.unique(self.positions[[not subsets or key in subsets for key in keys]])
        rows = pool[sample_ids(len(pool), self.paper.get("items", PAPER_ITEMS), seed)]
        chosen = np.flatnonzero(np.isin(self.positions, rows))
        items = [self.items[index] for index in chosen]
        if self.paper.get("prompt") == "passage":
            items = [item._replace(stems=(item.passage,)) for item in items]
        return replace(
            self,
            items=items,
            positions=self.positions[chosen],
            subject_positions=self.subject_positions[chosen],
        )


def load_benchmarks(names: Any, options: ColumnOptions = ColumnOptions()) -> list[Benchmark]:  # noqa: B008
    """`names` is a value of --benchmark, or a list of them."""
    option_columns = ",".join(listed(options.option_columns)).split(",")
    given = Layout(
        stem=tuple(listed(options.stem_column)),
        passage=options.passage_column,
        options=tuple(filter(None, option_columns)),
    )
    wanted: list[Any] = []
    for each in listed(names):
        is_suite = isinstance(each, str) and each.lower() in SUITES
        for member in suite(each.lower()) if is_suite else [each]:
            is_name = isinstance(member, str) and member in catalogue()
            if not (is_name and any(isinstance(w, str) and w == member for w in wanted)):
                wanted.append(member)
    benchmarks = [benchmark for each in wanted for benchmark in _load(each, given)]
    for name, count in Counter(benchmark.name for benchmark in benchmarks).items():
        require(count == 1, f"Two benchmarks are named {name}. Rename one, or list both in YAML.")
    return benchmarks


def _load(wanted: Any, given: Layout) -> Iterator[Benchmark]:
    if not isinstance(wanted, str | os.PathLike):
        source = open_source(wanted)
        yield _benchmark(source.name, source.name, {"": source.parts}, given)
        return
    text, path = os.fspath(wanted), Path(wanted).expanduser()
    named = _NAMED.fullmatch(text) if isinstance(wanted, str) else None
    if named and (name := named[1].lower()) in catalogue():
        entry = catalogue()[name].model_copy(update={"path": named[2], "revision": named[3]})
        try:
            loaded = list(_load_entry(name, entry, is_listed=True))
        except GlanError as error:
            advice = "" if named[2] else f" A copy goes in --benchmark {name}=FOLDER."
            raise GlanError(f"{name} did not load. {error}{advice}") from error
        for each in loaded:
            pinned = f"{name}@{each.revision}" if each.revision else f"{name}={each.origin}"
            yield replace(each, argument=pinned, path=Path(named[2]) if named[2] else None)
    elif path.suffix.lower() in (".yaml", ".yml"):
        for name, entry in read_entries(path).items():
            loaded = list(_load_entry(name, entry, is_listed=False))
            yield from (replace(each, argument=path.name, path=path) for each in loaded)
    elif path.exists():
        own = path.resolve().name
        plain = PurePath(own).stem if PurePath(own).suffix.lower() in COMPRESSIONS else own
        name = own if path.is_dir() else PurePath(plain).stem
        entry = Entry(path=text, **dict(given))
        yield from (replace(b, path=path) for b in _load_entry(name, entry, is_listed=False))
    else:
        require(
            "/" in text or path.suffix,
            f"{text} is no file and no known benchmark ({', '.join([*SUITES, *catalogue()])}).",
        )
        repo, _, configs = text.partition(":")
        known = [
            n for n, entry in catalogue().items() if (entry.repo or "").lower() == text.lower()
        ]
        if known and not given.required:
            yield from _load(known[0], given)
            return
        entry = Entry(repo=repo, configs=tuple(filter(None, configs.split(","))), **dict(given))
        yield from (replace(b, argument=text) for b in _load_entry(text, entry, is_listed=False))


def _load_entry(name: str, entry: Entry, is_listed: bool) -> Iterator[Benchmark]:
    if entry.path and Path(entry.path).expanduser().is_file():
        source = open_source(entry.path, encoding=entry.encoding)
        require(len(entry.sets) < 2, f"{name} has several sets, so its copy must be a folder.")
        for set_name, layout in entry.layouts(name).items():
            yield _benchmark(printable(set_name), source.name, {"": source.parts}, layout)
        return
    listing = open_listing(Path(entry.path) if entry.path else entry.repo or "", entry.revision)
    subsets = choose_subsets(listing, entry, is_listed or bool(entry.sets))
    parts = {
        subset: listed_parts(listing, dict.fromkeys(files, "test"), subset, entry.encoding)
        for subset, files in subsets.files.items()
    }
    for set_name, layout in entry.layouts(name).items():
        own = {name: parts[name] for name in parts if fnmatchcase(name, layout.subset or "*")}
        require(own, f"{listing.label} lacks the subset {layout.subset}.")
        found = _benchmark(printable(set_name), own_name(listing), own, layout, subsets.skipped)
        yield replace(found, revision=listing.commit)


def _benchmark(
    name: str,
    origin: str,
    subsets: dict[str, tuple[Part, ...]],
    given: Layout,
    skipped: list[str] | None = None,
) -> Benchmark:
    items: list[Item] = []
    used: dict[str, dict[str, None]] = {
        part: {} for part in ("stem", "passage", "options", "answer", "solution")
    }
    unused: dict[str, None] = {}
    for subset, parts in subsets.items():
        before, subject = len(items), "" if subset == "default" or len(subsets) == 1 else subset
        for shards in chain.from_iterable(_tables_of(part, given) for part in parts):
            found, layout, others = _read_table(shards, given, subject)
            items += found
            unused |= dict.fromkeys(others)
            for part, columns in used.items():
                columns |= dict.fromkeys(listed(getattr(layout, part)))
        require(len(items) > before, f"{parts[0].label} is empty: it has no items.")
    starts = np.array([item.turn == 0 for item in items])
    counts: Counter[str] = Counter()
    within = []
    for item in items:
        counts[item.subject] += item.turn == 0
        within.append(counts[item.subject] - 1)
    reading = Reading(
        columns={part: list(columns) for part, columns in used.items() if columns},
        unused_columns=list(unused),
        subsets=len(subsets),
        files=sum(map(len, subsets.values())),
        files_not_read=skipped or [],
    )
    positions = np.cumsum(starts) - 1
    return Benchmark(
        name,
        origin,
        None,
        origin,
        items,
        positions,
        np.array(within),
        int(starts.sum()),
        reading,
        given.paper,
    )


def _tables_of(part: Part, given: Layout) -> list[list[Shard]]:
    """A file's shards, apart for each sheet."""
    tables: dict[str, list[Shard]] = {}
    for shard in part.shards(KNOWN | given.required):
        tables.setdefault(shard.label, []).append(shard)
    return list(tables.values())


def _read_table(
    shards: list[Shard], given: Layout, subject: str
) -> tuple[list[Item], Layout, list[str]]:
    """The items, the columns that gave them, and the other columns of text."""
    label, pieces = shards[0].label, [_checked(shard) for shard in shards]
    starts = offsets_of([piece.rows for piece in pieces]).tolist()
    if not starts[-1]:
        return [], Layout(), []
    cells = _cells(pieces)

    def place(row: int) -> str:
        index = bisect_right(starts, row) - 1
        return shards[index].place(row - starts[index])

    path = given.stem[0] if given.stem else nested_input(cells)
    is_nested = "." in path and column_key(path) not in cells
    if is_nested:
        rows = flattened([row for piece in pieces for row in piece.to_dicts()], path)
        require(rows, f"{label} has nothing at the path {path} (found {some_of(cells, 200)}).")
        cells = _cells([Records.from_dicts(rows or [])])
        given = given.model_copy(update={"stem": [s.rpartition(".")[2] for s in given.stem]})
    layout = choose_layout(label, cells, given)
    items = read_items(
        cells, layout, subject, (lambda row: f"{label}, item {row}") if is_nested else place
    )
    return list(items), layout, unused_text(cells, layout)


def _checked(shard: Shard) -> Records:
    with shard.naming_faults():
        records = shard.read()
        leaves_of(records)
    return records


def _cells(pieces: list[Records]) -> dict[str, list[Any]]:
    """Whole columns by their keys. Rows may spell one name in several ways."""
    total, first = sum(piece.rows for piece in pieces), 0
    cells: dict[str, list[Any]] = {}
    for piece in pieces:
        for name, column in piece.columns.items():
            whole = cells.setdefault(column_key(name), [None] * total)
            values, held = python_values(column), whole[first : first + piece.rows]
            if any(value is not None for value in held):
                values = [
                    old if new is None else new for old, new in zip(held, values, strict=True)
                ]
            whole[first : first + piece.rows] = values
        first += piece.rows
    return cells

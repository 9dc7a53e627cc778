"""A person's verdicts on pairs, which outrank the layers'.

A decision arrives as positions: item 3 of an exam, row 41. It is *pinned* to the digests of that
item's and that row's content, and from then on holds wherever those stand. It *lapses* if no item
or no row has its digest any more.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from glan.audit.matches import Matches
from glan.audit.results.findings import SOURCES_OF_MATCHES, UNDECIDED, VERDICTS, Findings
from glan.corpus.batch import Batch
from glan.digests import quick_digest
from glan.errors import GlanError, require, some_of
from glan.kernels.arrays import U64, to_numpy
from glan.manifest.common import SourceInfo
from glan.options import Place
from glan.tables.records import as_text, column_key
from glan.tables.source import open_source
from glan.tables.spreadsheet import unguarded

_COLUMNS = ("benchmark", "item", "row", "verdict")
_ADDRESS = ("source", "source_row")
"""They may stand in for `row`."""
_NO_ROW = -(1 << 62)


class Decision(NamedTuple):
    benchmark: str
    item: int
    row: int
    """Both as they were given. The digests say where it holds now."""
    verdict: str
    """Empty to take an earlier decision back."""
    item_digest: str
    row_digest: str
    file_digest: str
    source: str | None = None
    source_row: int | None = None

    @property
    def position(self) -> tuple[str, int, str, str]:
        """What a line without digests says."""
        return self.benchmark, self.item, self.address, self.verdict

    @property
    def address(self) -> str:
        return f"row {self.source_row} of {self.source}" if self.source else f"row {self.row}"


class Line(NamedTuple):
    place: str
    decision: Decision


def spelled(digest: int) -> str:
    """With a letter first, or a spreadsheet might take it for a number and round it."""
    return f"x{digest & (1 << 64) - 1:016x}"


class RowDigests:
    """The scan that gives each row's digest, by which a decision or a flag follows it."""

    def __init__(self) -> None:
        self.parts: list[U64] = []

    @staticmethod
    def scanner(batch: Batch) -> U64:
        return batch.hashes

    def merge(self, partial: U64, first_row: int) -> None:
        self.parts.append(partial)


def read_decisions(file: Place | None) -> list[Line]:
    if file is None:
        return []
    path = Path(file).expanduser()
    require(path.is_file(), f"--decisions {file}: no such file.")
    lines, digest = [], quick_digest(path)
    for shard in open_source(path).shards(frozenset(_COLUMNS + _ADDRESS)):
        records = shard.records()
        cells = {column_key(n): as_text(c).to_pylist() for n, c in records.columns.items()}
        given = {*cells, "row"} if cells.keys() >= set(_ADDRESS) else cells.keys()
        missing = [name for name in _COLUMNS if name not in given]
        require(not (missing and records.rows), f"{file} lacks the column {some_of(missing)}.")
        for row, place in enumerate(shard.places(range(records.rows))):
            values = {name: (column[row] or "").strip() for name, column in cells.items()}
            lines.append(Line(place, _decision(place, values, digest)))
    return lines


def _decision(place: str, values: dict[str, str], file_digest: str) -> Decision:
    verdict = values["verdict"].lower()
    require(verdict in VERDICTS, f"{place}: the verdict {verdict[:40]!r} must be leak or clean.")
    has_address = all(values.get(name) for name in _ADDRESS)

    def number(name: str) -> int:
        try:
            return int(values.get(name, "").removesuffix(".0"))
        except ValueError:
            raise GlanError(f"{place}: {name} must be a whole number.") from None

    return Decision(
        benchmark=unguarded(values["benchmark"]),
        item=number("item"),
        row=_NO_ROW if has_address and not values.get("row") else number("row"),
        verdict=verdict,
        item_digest=values.get("item_digest", "").lower(),
        row_digest=values.get("row_digest", "").lower(),
        file_digest=file_digest,
        source=unguarded(values["source"]) if has_address else None,
        source_row=number("source_row") if has_address else None,
    )


def _located(line: Line, source: SourceInfo) -> Line:
    """With both `row` and the address. A line that has digests goes by those instead."""
    place, decision = line
    if decision.item_digest and decision.row_digest and decision.row != _NO_ROW:
        return line
    if decision.source is None or decision.source_row is None:
        if not 0 <= decision.row < source.rows:
            return line  # pinning reports it
        name, source_row = source.address(decision.row)
        return Line(place, decision._replace(source=name, source_row=source_row))
    files = [file for file in source.files if file.name == decision.source] or [
        file for file in source.files if file.name.endswith(f"/{decision.source}")
    ]
    require(
        len(files) == 1,
        f"{place}: the source must be one of {some_of(file.name for file in source.files)}.",
    )
    require(
        0 <= decision.source_row < files[0].rows,
        f"{place}: there is no {decision.address}. They count from 0 to {files[0].rows - 1}.",
    )
    row = files[0].first_row + decision.source_row
    require(
        decision.row in (_NO_ROW, row),
        f"{place}: {decision.address} is row {row} of the corpus, not {decision.row}. Give one.",
    )
    return Line(place, decision._replace(row=row))


def decisions_table(decisions: Sequence[Decision]) -> pa.Table:
    return pa.Table.from_pylist([decision._asdict() for decision in sorted(decisions)])


def stored_decisions(table: pa.Table | None) -> list[Decision]:
    return [Decision(**row) for row in table.to_pylist()] if table else []


@dataclass(frozen=True)
class _Places:
    """Where each digest stands now."""

    items: dict[tuple[str, str], list[int]]
    item_at: dict[tuple[str, int], int]
    item_digests: list[str]
    rows: dict[str, list[int]]

    @classmethod
    def of(cls, findings: Findings, row_digests: U64, wanted: set[str]) -> "_Places":
        names = [findings.benchmarks[index].name for index in findings.benchmark_of.tolist()]
        digests = list(map(spelled, to_numpy(findings.items["digest"]).tolist()))
        items, rows = defaultdict(list), defaultdict(list)
        for number, key in enumerate(zip(names, digests, strict=True)):
            items[key].append(number)
        numbers = np.array([int(d[1:], 16) for d in wanted if _is_digest(d)], np.uint64)
        for row in np.flatnonzero(np.isin(row_digests, numbers)).tolist():
            rows[spelled(int(row_digests[row]))].append(row)
        positions = zip(names, to_numpy(findings.items["item"]).tolist(), strict=True)
        return cls(items, {key: number for number, key in enumerate(positions)}, digests, rows)

    def pairs(self, decision: Decision) -> Iterator[tuple[int, int]]:
        items = self.items.get((decision.benchmark, decision.item_digest), [])
        return ((item, row) for item in items for row in self.rows.get(decision.row_digest, []))


def _is_digest(text: str) -> bool:
    return len(text) == 17 and set(text[1:]) <= set("0123456789abcdef")


class Decided(NamedTuple):
    findings: Findings
    decisions: list[Decision]
    """All that the release keeps, also those on a benchmark that it no longer has results for."""
    lapsed: list[Decision]


def decide(
    findings: Findings,
    stored: list[Decision],
    lines: list[Line],
    row_digests: U64,
    source: SourceInfo,
) -> Decided:
    if not stored and not lines:
        return Decided(findings, [], [])
    as_written = [line.decision.position for line in lines]
    lines = [_located(line, source) for line in lines]
    given = [line.decision for line in lines]
    wanted = {decision.row_digest for decision in (*stored, *given)}
    wanted |= {spelled(int(row_digests[d.row])) for d in given if 0 <= d.row < len(row_digests)}
    places = _Places.of(findings, row_digests, wanted)
    by_layer = set(findings.pair_keys[findings.matches.reasons > 0].tolist())
    earlier = {d.position: d for d in stored} | {
        d._replace(source=None).position: d for d in stored
    }
    kept = {(d.benchmark, d.item_digest, d.row_digest): d for d in stored}
    seen: dict[tuple[str, int, int], str] = {}
    for (place, decision), position in zip(lines, as_written, strict=True):
        verdict = seen.setdefault(decision[:3], decision.verdict)
        require(
            verdict == decision.verdict, f"{place}: an earlier line decides this pair otherwise."
        )
        if not (decision.item_digest and decision.row_digest):
            # The same line again must not move to whatever now stands at its positions.
            if before := earlier.get(position):
                item = places.item_at.get((decision.benchmark, decision.item), -1)
                is_fresh = before.file_digest != decision.file_digest
                if not (is_fresh and item << 36 | decision.row in by_layer):
                    continue
            decision = _pinned(place, decision, findings, places, row_digests)
        kept[decision.benchmark, decision.item_digest, decision.row_digest] = decision
    decisions = [decision for decision in kept.values() if decision.verdict]
    verdicts: dict[tuple[int, int], int] = {}
    for decision in decisions:
        verdicts |= dict.fromkeys(places.pairs(decision), VERDICTS.index(decision.verdict))
    names = {benchmark.name for benchmark in findings.benchmarks}
    for place, decision in lines:
        is_known = decision.benchmark in names or any(d[0] == decision.benchmark for d in stored)
        require(is_known, f"{place}: no benchmark is named {decision.benchmark[:80]!r}.")
    lapsed = [d for d in decisions if d.benchmark in names and not any(places.pairs(d))]
    return Decided(_with_verdicts(findings, verdicts, by_layer), decisions, lapsed)


def _pinned(
    place: str, decision: Decision, findings: Findings, places: _Places, rows: U64
) -> Decision:
    results = {benchmark.name: benchmark for benchmark in findings.benchmarks}
    name = decision.benchmark[:80]
    require(name in results, f"{place}: no benchmark is named {name!r}, only {some_of(results)}.")
    require(
        results[name].reading,
        f"{place}: {name} has no digests of its items. Add --benchmark for it.",
    )
    item = places.item_at.get((name, decision.item))
    if item is None:
        raise GlanError(f"{place}: {name} has no item {decision.item}. They count from 0.")
    require(
        0 <= decision.row < len(rows),
        f"{place}: there is no row {decision.row}. They count from 0 to {len(rows) - 1}.",
    )
    row_digest = spelled(int(rows[decision.row]))
    return decision._replace(item_digest=places.item_digests[item], row_digest=row_digest)


def _with_verdicts(
    findings: Findings, verdicts: dict[tuple[int, int], int], by_layer: set[int]
) -> Findings:
    """A decided pair that no layer matched gets a match of its own."""
    keys = {item << 36 | row: verdict for (item, row), verdict in verdicts.items()}
    new = np.array(sorted(keys.keys() - by_layer), np.int64)
    count = len(new)
    added = Matches.of(
        new >> 36,
        new & (1 << 36) - 1,
        np.full(count, "question", object),
        np.zeros(count),
        np.zeros(count, np.int8),
    )
    old = np.array([keys.get(key, UNDECIDED) for key in findings.pair_keys.tolist()], np.int8)
    old[findings.matches.reasons == 0] = UNDECIDED
    return replace(
        findings,
        matches=Matches.join([findings.matches, added]),
        layers=np.append(
            findings.layers, np.full(count, SOURCES_OF_MATCHES.index("decision"), np.int8)
        ),
        verdicts=np.append(old, np.array([keys[key] for key in new.tolist()], np.int8)),
    )

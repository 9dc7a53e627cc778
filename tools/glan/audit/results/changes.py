"""How an audit's flags stand to those of the audit before it.

A flag is the same if its benchmark, its item's text and its row's content are, wherever they stand.
"""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from glan.audit.matches import Matches
from glan.audit.results.findings import CLEAN, LEAK, SOURCES_OF_MATCHES, UNDECIDED, Findings
from glan.kernels.arrays import U64, Bools, spans_of, to_numpy
from glan.manifest.contamination import BenchmarkResult, Contamination

_ODD = np.uint64(0x9E3779B97F4A7C15)
_SEMANTIC = SOURCES_OF_MATCHES.index("semantic")


@dataclass(frozen=True)
class Earlier:
    manifest: Contamination
    findings: Findings
    """With the decisions that held."""
    row_digests: U64
    """For each match. It is 0 where the audit kept none."""

    def where(self, chosen: Bools) -> "Earlier":
        return Earlier(self.manifest, self.findings.where(chosen), self.row_digests[chosen])


def _item_digests(findings: Findings) -> U64:
    """For each match."""
    return to_numpy(findings.items["digest"]).view(np.uint64)[findings.matches.items]


def _pair_digests(findings: Findings, row_digests: U64) -> U64:
    return _item_digests(findings) * _ODD + row_digests


def _is_of(findings: Findings, benchmark: BenchmarkResult) -> Bools:
    index = [each.name for each in findings.benchmarks].index(benchmark.name)
    return np.equal(findings.benchmark_of[findings.matches.items], index)


def with_semantic_flags(fresh: Findings, earlier: Earlier, rows: U64) -> Findings:
    """The semantic verdict weighs a pair against other rows, so their edits could undo its flag.

    Where the items and the options are as they were, a flag stays with its row. `rows` has each
    row's digest now.
    """
    before = {benchmark.name: (benchmark, span) for benchmark, span in earlier.findings.spans()}
    by_meaning = (earlier.findings.layers == _SEMANTIC) & earlier.findings.matches.flagged
    if not by_meaning.any():
        return fresh
    order = np.argsort(rows, stable=True)
    carried = []
    for benchmark, span in fresh.spans():
        old, old_span = before.get(benchmark.name, (None, span))
        if old and (old.fingerprint, old.flags) == (benchmark.fingerprint, benchmark.flags):
            own = earlier.where(by_meaning & _is_of(earlier.findings, old))
            starts = np.searchsorted(rows[order], own.row_digests)
            counts = np.searchsorted(rows[order], own.row_digests, "right") - starts
            found = own.findings.matches.where(np.repeat(np.arange(len(counts)), counts))
            items = found.items - old_span.start + span.start
            carried.append(found._replace(items=items, rows=order[spans_of(starts, counts)]))
    others = fresh.where(fresh.layers != _SEMANTIC)
    semantic = Matches.join([fresh.matches.where(fresh.layers == _SEMANTIC), *carried])
    semantic = semantic.one_for_each_pair()
    layers = np.append(others.layers, np.full(len(semantic.items), _SEMANTIC, np.int8))
    return replace(
        fresh,
        matches=Matches.join([others.matches, semantic]),
        layers=layers,
        verdicts=np.full_like(layers, UNDECIDED),
    )


def flags_gone(earlier: Earlier, now: Findings, rows: U64) -> dict[str, int]:
    """Pairs that are no longer flagged, by cause, in the benchmarks that both audits have."""
    causes: Counter[str] = Counter()
    results = {benchmark.name: benchmark for benchmark in earlier.manifest.benchmarks}
    for benchmark, span in now.spans():
        old = results.get(benchmark.name)
        if not (old and old.flagged_rows and old.reading):  # without a reading, it has no digests
            continue
        was = earlier.where(earlier.findings.flagged & _is_of(earlier.findings, old))
        own = now.where(_is_of(now, benchmark))
        pairs = _pair_digests(own, rows[own.matches.rows])
        old_pairs, old_items = (
            _pair_digests(was.findings, was.row_digests),
            _item_digests(was.findings),
        )
        is_gone = ~np.where(
            was.row_digests == 0,
            np.isin(old_items, _item_digests(own)[own.flagged]),
            np.isin(old_pairs, pairs[own.flagged]),
        )
        tests = {
            "the row changed or was removed": ~np.isin(was.row_digests, rows),
            "the item changed": ~np.isin(
                old_items, to_numpy(now.items["digest"][span]).view(np.uint64)
            ),
            "a decision cleared the row": np.isin(old_pairs, pairs[own.verdicts == CLEAN]),
            "a decision was taken back": was.findings.verdicts == LEAK,
            "the layers or their options changed": old.flags != benchmark.flags,
            "the benchmark's other items changed": old.fingerprint != benchmark.fingerprint,
            "this version of glan judges otherwise": True,
        }
        for cause, holds in tests.items():
            causes[cause] += len(np.unique(old_pairs[is_gone & holds]))
            is_gone &= np.logical_not(holds)
    return dict(+causes)


def results_replaced(earlier: Contamination, now: Contamination) -> dict[str, str]:
    """Benchmarks that had flags, and were audited again for something else. Each has the reason."""
    results = {benchmark.name: benchmark for benchmark in now.benchmarks}
    replaced = {}
    for old in earlier.benchmarks:
        if not (old.flagged_rows and (new := results.get(old.name))):
            continue
        dropped = [
            n for n, scores in old.layers.items() if scores.flagged_items and n not in new.layers
        ]
        if old.reading and old.fingerprint != new.fingerprint:
            replaced[old.name] = "a benchmark of that name with other items replaced them"
        elif dropped:
            replaced[old.name] = f"this run left out the layer {' and '.join(dropped)}"
    return replaced

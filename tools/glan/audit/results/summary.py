"""Findings as the counts that the manifest, the card, the page and the terminal all show."""

from collections import Counter
from collections.abc import Mapping
from math import prod

import numpy as np

from glan.audit.results.findings import CLEAN, LEAK, UNDECIDED, Findings
from glan.kernels.arrays import F64, I64, Bools, marks_of, to_arrow
from glan.manifest.common import Histogram, SourceInfo
from glan.manifest.contamination import (
    AuditMethod,
    Contamination,
    Coverage,
    DecisionCounts,
    Line,
    Recall,
    Scores,
    SourceResult,
    Subject,
)
from glan.tables.spreadsheet import csv_bytes

_EDGES = np.arange(21) / 20


def coverage(compared: int, source: SourceInfo, fields: list[str]) -> Coverage:
    def miss(leaks: int) -> float:
        rows = source.rows
        return prod(max(rows - compared - i, 0) / (rows - i) for i in range(min(leaks, rows)))

    share = compared / source.rows
    return Coverage(rows=compared, share=share, fields=fields, miss_one=miss(1), miss_ten=miss(10))


def scores_of(best: F64, flagged: Bools, thresholds: tuple[float, ...]) -> Scores:
    """From each item's best score in one layer, and whether that layer flagged it."""
    return Scores(
        median=np.median(best),
        mean=round(best.mean(), 9),
        max=best.max(),
        at_least=[
            Line(
                line=threshold,
                items=int((best >= threshold).sum()),
                rate=(best >= threshold).mean(),
            )
            for threshold in thresholds
        ],
        flagged_items=int(flagged.sum()),
        histogram=Histogram(edges=_EDGES.tolist(), counts=np.histogram(best, _EDGES)[0].tolist()),
    )


def subjects_of(
    subjects: list[str], unjudged: Bools, best: Mapping[str, F64]
) -> dict[str, Subject]:
    members: dict[str, list[int]] = {}
    for item, subject in enumerate(subjects):
        members.setdefault(subject, []).append(item)
    return {
        name: Subject(
            items=len(items),
            unjudgeable_items=int(unjudged[items].sum()),
            max={layer: scores[items].max() for layer, scores in best.items()},
        )
        for name, items in members.items()
        if name
    }


def _distinct(values: I64) -> int:
    return len(np.unique(values))


def summarise(
    findings: Findings, source: SourceInfo, method: AuditMethod, lapsed: int, tables: dict[str, str]
) -> Contamination:
    found, flagged, review = findings.matches, findings.flagged, findings.for_review
    benchmark_of = findings.benchmark_of[found.items]
    is_flagged_item = marks_of(found.items[flagged], findings.items.num_rows)
    by_file: list[dict[str, int]] = [{} for _ in source.files]
    benchmarks = []
    for index, (benchmark, span) in enumerate(findings.spans()):
        own = benchmark_of == index
        rows = np.unique(found.rows[flagged & own])
        for file, count in Counter(source.file_indexes(rows).tolist()).items():
            by_file[file][benchmark.name] = count
        subjects = findings.items["subject"][span].filter(to_arrow(is_flagged_item[span]))
        leaking = Counter(subjects.to_pylist())
        counts = {
            "flagged_items": int(is_flagged_item[span].sum()),
            "flagged_rows": len(rows),
            "review_pairs": _distinct(findings.pair_keys[review & own]),
            "subjects": {
                name: subject.model_copy(update={"flagged_items": leaking[name]})
                for name, subject in benchmark.subjects.items()
            },
        }
        benchmarks.append(benchmark.model_copy(update=counts))
    rows = np.unique(found.rows[flagged])
    in_file = np.bincount(source.file_indexes(rows), minlength=len(source.files)).tolist()
    forms = dict.fromkeys(form for benchmark in benchmarks for form in benchmark.recall)
    return Contamination(
        source=source,
        method=method,
        benchmarks=benchmarks,
        flagged_items=int(is_flagged_item.sum()),
        flagged_rows=len(rows),
        flagged_pairs=_distinct(findings.pair_keys[flagged]),
        review_pairs=_distinct(findings.pair_keys[review]),
        sources=[
            SourceResult(name=file.name, rows=file.rows, flagged_rows=count, by_benchmark=leaking)
            for file, count, leaking in zip(source.files, in_file, by_file, strict=True)
        ],
        decisions=_decision_counts(findings, lapsed),
        recall={
            form: Recall(planted=sum(r.planted for r in own), flagged=sum(r.flagged for r in own))
            for form in forms
            for own in [[b.recall[form] for b in benchmarks if form in b.recall]]
        },
        tables=tables,
    )


def _decision_counts(findings: Findings, lapsed: int) -> DecisionCounts:
    keys, verdicts = findings.pair_keys, findings.verdicts
    was_flagged = np.isin(keys, keys[findings.matches.flagged])
    overruled = _distinct(keys[(verdicts == CLEAN) & was_flagged])
    added = _distinct(keys[(verdicts == LEAK) & ~was_flagged])
    agreed = _distinct(keys[verdicts != UNDECIDED]) - overruled - added
    return DecisionCounts(overruled=overruled, added=added, agreed=agreed, lapsed=lapsed)


def flagged_items_csv(findings: Findings) -> bytes:
    items = np.unique(findings.matches.items[findings.flagged])
    lines = findings.items.take(to_arrow(items)).drop_columns("digest").to_pylist()
    names = (findings.benchmarks[index].name for index in findings.benchmark_of[items])
    return csv_bytes(
        ("benchmark", "item", "subject", "item_in_subject"),
        ((name, *line.values()) for name, line in zip(names, lines, strict=True)),
    )

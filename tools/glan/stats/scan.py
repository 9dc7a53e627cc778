"""Lengths, labels, scripts and faults of every row."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.corpus.batch import FIELDS, Batch
from glan.corpus.reader import sample_ids
from glan.files import digest_of
from glan.kernel import Array
from glan.manifest.common import Histogram, Protocol, SourceInfo, versions
from glan.manifest.stats import AnswerFaults, Label, Labels, LanguageMix, Spread, Stats, StatsMethod
from glan.text.labels import UNMAPPED, label_key
from glan.text.scripts import SCRIPTS, scripts
from glan.text.utf8 import lengths

PAPER_LENGTH_ROWS = 100_000
PAPER_LANGUAGE_ROWS = 200
_TEXTS = ("question", "subject", "subtopics", "answer")
_PERCENTILES = {
    "p1": 1,
    "p5": 5,
    "p25": 25,
    "median": 50,
    "p75": 75,
    "p90": 90,
    "p95": 95,
    "p99": 99,
}
_SAMPLE_CHARS = 300


class _Partial(NamedTuple):
    per_row: dict[str, Array]
    counts: dict[str, pa.Array]
    faults: Counter[str]
    sample: dict[str, str | int | None]


def _scan(batch: Batch) -> _Partial:
    per_row = {name: lengths(batch.composed(name)) for name in _TEXTS}
    per_row |= {f"{field} script": scripts(batch.composed(field)) for field in FIELDS}
    labels = {name: batch.column(name) for name in ("level", "subject")}
    labels["subtopics"] = pc.split_pattern(batch.column("subtopics"), ",").flatten()
    loop_start, refusal, unfinished = batch.faults
    faults = {"loops": loop_start >= 0, "refusals": refusal, "unfinished": unfinished}
    sample = {name: batch.column(name)[0].as_py() for name in (*_TEXTS, "level")}
    return _Partial(
        per_row,
        {name: values.drop_null().value_counts() for name, values in labels.items()},
        Counter({name: int(found.sum()) for name, found in faults.items()}),
        {name: _shortened(value) for name, value in sample.items()},
    )


def _shortened(value: str | int | None) -> str | int | None:
    too_long = isinstance(value, str) and len(value) > _SAMPLE_CHARS
    return f"{str(value)[:_SAMPLE_CHARS]}…" if too_long else value


class StatsScan:
    scanner = staticmethod(_scan)

    def __init__(self) -> None:
        self._per_row: dict[str, list[Array]] = defaultdict(list)
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._faults: Counter[str] = Counter()
        self._sample: dict[str, str | int | None] = {}

    def merge(self, partial: _Partial, first_row: int) -> None:
        for name, values in partial.per_row.items():
            self._per_row[name].append(values)
        for name, counted in partial.counts.items():
            values, counts = (field.to_pylist() for field in counted.flatten())
            self._counts[name].update(dict(zip(values, counts, strict=True)))
        self._faults.update(partial.faults)
        self._sample = self._sample or partial.sample

    def labels(self, name: str) -> Counter[str]:
        """Labels counted without their stray spaces, and composed."""
        counts: Counter[str] = Counter()
        for label, count in self._counts[name].items():
            counts[unicodedata.normalize("NFC", label.strip())] += count
        del counts[""]
        return counts

    def finish(
        self, source: SourceInfo, protocol: Protocol, seed: int, domains: Mapping[str, str] | None
    ) -> Stats:
        per_row = {name: np.concatenate(parts) for name, parts in self._per_row.items()}
        paper = protocol == "paper"
        length_rows = min(source.rows, PAPER_LENGTH_ROWS) if paper else source.rows
        probe = (
            sample_ids(source.rows, PAPER_LANGUAGE_ROWS, seed) if paper else np.arange(source.rows)
        )
        sizes = {name: per_row[name][:length_rows] for name in _TEXTS if name in source.columns}
        subjects = self.labels("subject")
        return Stats(
            source=source,
            method=StatsMethod(
                seed=seed,
                versions=versions(),
                protocol=protocol,
                length_rows=length_rows,
                language_rows=len(probe),
                domain_map=digest_of(domains) if domains else None,
            ),
            rows=source.rows,
            lengths={name: _spread(values) for name, values in sizes.items()},
            questions_within_1206=float(np.mean(sizes["question"] <= 1206)),
            answer_question_ratio=_spread(sizes["answer"] / sizes["question"]),
            levels={int(level): rows for level, rows in sorted(self._counts["level"].items())},
            subjects=_labels(subjects),
            subtopics=_labels(self.labels("subtopics")),
            domains=_domain_shares(subjects, domains, source.rows) if domains else {},
            language={field: _language(per_row[f"{field} script"][probe]) for field in FIELDS},
            answers=AnswerFaults(**self._faults),
            sample={name: self._sample[name] for name in source.columns if name in self._sample},
        )


def _spread(values: Array) -> Spread:
    """The histogram has four bins to each doubling."""
    steps = np.floor(4 * np.log2(np.maximum(values, 1 if values.dtype.kind == "i" else 0))).astype(
        int
    )
    edges = np.round(2 ** (np.arange(steps.min(), steps.max() + 2) / 4), 6)
    points = np.round(np.percentile(values, list(_PERCENTILES.values())), 6).tolist()
    return Spread(
        min=values.min().item(),
        mean=round(float(values.mean()), 6),
        max=values.max().item(),
        histogram=Histogram(edges=edges.tolist(), counts=np.bincount(steps - steps.min()).tolist()),
        **dict(zip(_PERCENTILES, points, strict=True)),
    )


def _labels(counts: Counter[str]) -> Labels:
    top = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:20]
    return Labels(
        distinct=len(counts),
        top=[Label(label=str(_shortened(label)), rows=rows) for label, rows in top],
        top20_share=sum(rows for _, rows in top) / max(counts.total(), 1),
    )


def _domain_shares(
    subjects: Counter[str], domains: Mapping[str, str], rows: int
) -> dict[str, float]:
    counts = Counter({UNMAPPED: rows - subjects.total()})
    for subject, count in sorted(subjects.items()):
        counts[domains.get(label_key(subject), UNMAPPED)] += count
    return {domain: count / rows for domain, count in counts.most_common() if count}


def _language(found: Array) -> LanguageMix:
    return LanguageMix(**dict(zip(SCRIPTS, np.bincount(found, minlength=4).tolist(), strict=True)))

"""Lengths, labels, scripts and faults of every row."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glan.corpus.answers import unfinished_rows
from glan.corpus.batch import Batch
from glan.corpus.mixture import sample_ids
from glan.corpus.roles import FIVE
from glan.digests import digest_of
from glan.errors import require
from glan.kernels.arrays import I8, AnyArray
from glan.manifest.common import Histogram, Protocol, SourceInfo, versions
from glan.manifest.stats import AnswerFaults, Label, Labels, LanguageMix, Spread, Stats, StatsMethod
from glan.text.endings import Endings
from glan.text.labels import UNMAPPED, label_key
from glan.text.normalise import composed
from glan.text.scripts import LANGUAGES, SCRIPTS, languages, scripts
from glan.text.texts import Texts, lengths

PAPER_LENGTH_ROWS = 100_000
PAPER_LANGUAGE_ROWS = 200
_SPOKEN = ("question", "answer")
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
    per_row: dict[str, AnyArray]
    counts: dict[str, pa.Array]
    faults: Counter[str]
    endings: Endings
    sample: dict[str, str | int | None]


def _scan(batch: Batch) -> _Partial:
    roles, faults = batch.roles, batch.faults
    texts = {
        name: composed(Texts.from_arrow(getattr(roles, name))) for name in ("subject", "subtopics")
    }
    texts |= {"question": batch.question, "answer": batch.answer}
    per_row: dict[str, AnyArray] = {name: lengths(texts[name]) for name in _TEXTS}
    per_row |= {f"{name} script": scripts(texts[name]) for name in _SPOKEN}
    per_row |= {f"{n} language": languages(texts[n], per_row[f"{n} script"]) for n in _SPOKEN}
    per_row["is empty"] = batch.is_empty
    labels = {"level": roles.level, "subject": roles.subject}
    labels["subtopics"] = pc.split_pattern(roles.subtopics, ",").flatten()
    return _Partial(
        per_row,
        {name: values.drop_null().value_counts() for name, values in labels.items()},
        Counter(loops=int(faults.loops.sum()), refusals=int(faults.refuses.sum())),
        faults.endings,
        {name: _shortened(getattr(roles, name)[0].as_py()) for name in FIVE},
    )


def _shortened(value: str | int | None) -> str | int | None:
    too_long = isinstance(value, str) and len(value) > _SAMPLE_CHARS
    return f"{str(value)[:_SAMPLE_CHARS]}…" if too_long else value


class StatsScan:
    scanner = staticmethod(_scan)

    def __init__(self) -> None:
        self._per_row: dict[str, list[AnyArray]] = defaultdict(list)
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._faults: Counter[str] = Counter()
        self._endings: list[Endings] = []
        self._sample: dict[str, str | int | None] = {}

    def merge(self, partial: _Partial, first_row: int) -> None:
        for name, values in partial.per_row.items():
            self._per_row[name].append(values)
        for name, counted in partial.counts.items():
            values, counts = (field.to_pylist() for field in counted.flatten())
            self._counts[name].update(dict(zip(values, counts, strict=True)))
        self._faults.update(partial.faults)
        self._endings.append(partial.endings)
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
        is_filled = ~per_row["is empty"]
        require(
            is_filled[:length_rows].any(), f"No row of {source.name} has a question and an answer."
        )
        probe = (
            sample_ids(source.rows, PAPER_LANGUAGE_ROWS, seed) if paper else np.arange(source.rows)
        )
        probe = probe[is_filled[probe]]
        sizes = {
            name: per_row[name][:length_rows][is_filled[:length_rows]]
            for name in _TEXTS
            if name in source.roles
        }
        ratios = np.maximum(sizes["answer"], 1) / np.maximum(sizes["question"], 1)
        spoken = np.bincount(
            np.concatenate([per_row[f"{name} language"][probe] for name in _SPOKEN])
        )
        levels = self._counts["level"] if "level" in source.roles else {}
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
            answer_question_ratio=_spread(ratios),
            levels={int(level): rows for level, rows in sorted(levels.items())},
            subjects=_labels(subjects),
            subtopics=_labels(self.labels("subtopics")),
            domains=_domain_shares(subjects, domains, source.rows) if domains else {},
            language={field: _language(per_row[f"{field} script"][probe]) for field in _SPOKEN},
            languages={
                LANGUAGES[code]: count for code, count in enumerate(spoken.tolist()) if count
            },
            answers=AnswerFaults(
                **self._faults,
                unfinished=int(unfinished_rows(self._endings, source).sum()),
                empty=int((~is_filled).sum()),
            ),
            sample={name: self._sample[name] for name in source.roles if name in self._sample},
        )


def _spread(values: AnyArray) -> Spread:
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


def _language(found: I8) -> LanguageMix:
    return LanguageMix(**dict(zip(SCRIPTS, np.bincount(found, minlength=4).tolist(), strict=True)))

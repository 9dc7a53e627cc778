"""The paper's figures beside ours, for the corpus that the paper describes."""

import json
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from glan.corpus.options import PUBLISHED
from glan.manifest.contamination import Contamination
from glan.manifest.duplicates import Duplicates
from glan.manifest.stats import Stats


@dataclass(frozen=True)
class Figure:
    label: dict[str, str]
    """By language."""
    published: str
    recomputed: str | None
    """None if the layer or benchmark behind it was not run."""


def _from_stats(stats: Stats) -> dict[str, Any]:
    question, answer = stats.lengths["question"], stats.lengths["answer"]
    language, top = stats.language["question"], stats.subjects.top
    return {
        "rows": stats.rows,
        "subjects": stats.subjects.distinct,
        "question_median": question.median,
        "question_min": question.min,
        "question_max": question.max,
        "questions_within_1206": stats.questions_within_1206,
        "answer_median": answer.median,
        "answer_max": answer.max,
        "ratio_median": stats.answer_question_ratio.median,
        **{f"level_{level}": stats.levels.get(level, 0) for level in (100, 300, 400, 500)},
        "levels_300_to_500": sum(stats.levels.get(level, 0) for level in (300, 400, 500))
        / stats.rows,
        "largest_subject": top[0].rows if top else None,
        "top20_share": stats.subjects.top20_share,
        **{f"language_{script}": count / stats.method.language_rows for script, count in language},
    }


def _from_audit(audit: Contamination) -> dict[str, Any]:
    figures: dict[str, Any] = {"audit_rows": audit.method.coverage.rows}
    for layer in audit.method.layers:
        sets = {
            result.name: result.layers[layer]
            for result in audit.benchmarks
            if layer in result.layers
        }
        medians = [scores.median for scores in sets.values()]
        figures[f"{layer}_max"] = max(scores.max for scores in sets.values())
        figures |= {f"{layer}_median_lowest": min(medians), f"{layer}_median_highest": max(medians)}
        for name, scores in sets.items():
            for line in scores.at_least:
                key = f"{layer}_items_{line.line}"
                figures |= {
                    key: figures.get(key, 0) + line.items,
                    f"{layer}_rate_{line.line}_{name}": line.rate,
                }
    return figures


def beside_published(
    stats: Stats | None, duplicates: Duplicates | None, audit: Contamination | None
) -> list[Figure]:
    """Figures of the manifests given. Empty for any other corpus."""
    ours: dict[str, dict[str, Any]] = {}
    if stats and stats.source.name == PUBLISHED:
        ours["stats"] = _from_stats(stats)
    if duplicates and duplicates.source.name == PUBLISHED:
        near = duplicates.near_pairs if duplicates.method.threshold == 0.9 else None
        ours["duplicates"] = {"redundant_rows": duplicates.redundant_rows, "near_pairs": near}
    if audit and audit.source.name == PUBLISHED:
        ours["contamination"] = _from_audit(audit)
    paper = json.loads(files("glan_manifests").joinpath("paper.json").read_bytes())
    return [
        Figure(
            entry["label"],
            format(entry["value"], entry["format"]),
            None if value is None else format(value, entry["format"]),
        )
        for step, recomputed in ours.items()
        for key, entry in paper["figures"][step].items()
        for value in [recomputed.get(key)]
    ]

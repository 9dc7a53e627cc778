"""The commands that make a release again, from what its manifests record."""

from dataclasses import fields
from itertools import groupby
from typing import Any

from glan.audit.options import DEFAULT_LAYERS, AuditOptions
from glan.card.markdown import Markdown, command
from glan.corpus.options import Sampling
from glan.dedup.options import DedupOptions
from glan.manifest.build import Build
from glan.manifest.common import SourceInfo
from glan.manifest.contamination import Contamination
from glan.manifest.duplicates import Duplicates
from glan.manifest.stats import Stats
from glan.options import flag

_DEFAULTS = {
    field.name: field.default
    for group in (Sampling, DedupOptions, AuditOptions)
    for field in fields(group)
} | {"layers": ",".join(DEFAULT_LAYERS)}


def _words(flags: dict[str, Any]) -> list[object]:
    words: list[object] = []
    for name, value in flags.items():
        if value is None or value == _DEFAULTS.get(name):
            continue
        if isinstance(value, bool):
            words.append(flag(name if value else f"no_{name}"))
        else:
            words += [
                word
                for each in (value if isinstance(value, list) else [value])
                for word in (flag(name), each)
            ]
    return words


def _step_flags(
    stats: Stats | None, duplicates: Duplicates | None, audit: Contamination | None
) -> list[tuple[str, dict[str, Any]]]:
    def sampling(manifest: Stats | Duplicates | Contamination) -> dict[str, Any]:
        return {"protocol": manifest.method.protocol, "seed": manifest.method.seed}

    steps = []
    if stats:
        steps.append(
            ("stats", sampling(stats) | {"domain_map": stats.method.domain_map and "domains.csv"})
        )
    if duplicates:
        method = duplicates.method
        steps.append(
            ("dedup", sampling(duplicates) | {"threshold": method.threshold, "method": method.name})
        )
    if audit:
        decided = {"decisions": "decisions.csv"} if "decisions.parquet" in audit.tables else {}
        runs = [(flags, list(own)) for flags, own in groupby(audit.benchmarks, lambda b: b.flags)]
        for flags, benchmarks in runs:
            names = list(dict.fromkeys(benchmark.argument for benchmark in benchmarks))
            last = decided if benchmarks is runs[-1][1] else {}
            steps.append(("audit", sampling(audit) | {"benchmark": names} | flags | last))
    return steps


def reproducing_commands(
    source: SourceInfo,
    stats: Stats | None,
    duplicates: Duplicates | None,
    audit: Contamination | None,
    build: Build | None,
    has_facts: bool,
) -> list[Markdown]:
    """One `refresh` where that gives the same, and otherwise a command for each step."""
    steps = _step_flags(stats, duplicates, audit)
    if build and build.flags is not None:
        steps.append(("build", {"seed": build.method.seed} | build.flags))
    elif build:
        steps += [
            ("build", {"config": name, "seed": config.seed} | config.flags)
            for name, config in build.configs.items()
        ]
    names = [origin.name for origin in source.origins]
    reading = _words(source.options | {"revision": source.revision})
    facts = ["--facts", "facts.yaml"] * has_facts
    merged = {name: value for _, flags in steps for name, value in flags.items()}
    agree = all(merged[name] == value for _, flags in steps for name, value in flags.items())
    if agree and stats and duplicates and audit and build and build.flags is not None:
        return [
            command(
                "glan",
                "refresh",
                *names,
                *reading,
                *_words(merged),
                *facts,
                "--out",
                "release",
            )
        ]
    lines = [
        command("glan", step, *names, *reading, *_words(flags), "--out", "release")
        for step, flags in steps
    ]
    return [*lines, command("glan", "card", "release", *facts)]

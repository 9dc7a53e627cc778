"""The commands that make a release again, from what its manifests record."""

from typing import Any

from glan.audit.options import AuditOptions
from glan.dedup.options import DedupOptions
from glan.flags import flag
from glan.manifest.build import Build
from glan.manifest.common import SourceInfo
from glan.manifest.contamination import Contamination
from glan.manifest.duplicates import Duplicates
from glan.manifest.stats import Stats
from glan.release.markdown import Markdown, command

_DEFAULTS = {"seed": 0, "protocol": "full"} | vars(DedupOptions()) | vars(AuditOptions())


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
) -> dict[str, dict[str, Any]]:
    steps: dict[str, dict[str, Any]] = {}
    for name, manifest in (("stats", stats), ("dedup", duplicates), ("audit", audit)):
        if manifest:
            steps[name] = {"protocol": manifest.method.protocol, "seed": manifest.method.seed}
    if stats:
        steps["stats"]["domain_map"] = stats.method.domain_map and "domains.csv"
    if duplicates:
        steps["dedup"] |= {
            "threshold": duplicates.method.threshold,
            "method": duplicates.method.name,
        }
    if audit:
        semantic = audit.method.semantic
        steps["audit"] |= {
            "benchmark": list(dict.fromkeys(result.argument for result in audit.benchmarks)),
            "layers": ",".join(audit.method.layers),
            "encoder": semantic and [encoder.name for encoder in semantic.encoders],
            "budget": semantic and semantic.budget,
            **audit.method.columns,
        }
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
    steps = list(_step_flags(stats, duplicates, audit).items())
    if build and build.flags is not None:
        steps.append(("build", {"seed": build.method.seed} | build.flags))
    elif build:
        steps += [
            ("build", {"config": name, "seed": config.seed} | config.flags)
            for name, config in build.configs.items()
        ]
    reading = _words(source.options | {"revision": source.revision})
    facts = ["--facts", "facts.yaml"] * has_facts
    merged = {name: value for _, flags in steps for name, value in flags.items()}
    agree = all(merged[name] == value for _, flags in steps for name, value in flags.items())
    if agree and stats and duplicates and audit and build and build.flags is not None:
        return [
            command(
                "glan",
                "refresh",
                source.name,
                *reading,
                *_words(merged),
                *facts,
                "--out",
                "release",
            )
        ]
    lines = [
        command("glan", step, source.name, *reading, *_words(flags), "--out", "release")
        for step, flags in steps
    ]
    return [*lines, command("glan", "card", "release", *facts)]

"""Results as short tables."""

import re
from collections.abc import Iterable, Mapping
from functools import singledispatch
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from glan import results
from glan.generate.outcome import Generated
from glan.manifest.build import Build
from glan.manifest.stats import Stats
from glan.release.published import Figure, beside_published

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _say(console: Console, text: str, style: str = "") -> None:
    """Names and cards come from users, and must not drive the terminal."""
    console.print(Text(_CONTROLS.sub("?", text), style), soft_wrap=True)


def _table(console: Console, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    table = Table(*header, box=None, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(
            *(Text(f"{c:,}" if isinstance(c, int) else _CONTROLS.sub("?", str(c))) for c in row)
        )
    console.print(table, "")


def _counts(counts: Mapping[str, int]) -> str:
    return (
        ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in counts.items()) or "none"
    )


def _published(console: Console, figures: list[Figure]) -> None:
    if figures:
        rows = (
            (figure.label["en"], figure.published, figure.recomputed or "not run")
            for figure in figures
        )
        _table(console, ("Figure", "Published", "Recomputed"), rows)


def _lacking(console: Console, tags: list[str]) -> None:
    if tags:
        _say(
            console,
            f"The glossary lacks {len(tags):,} tags: "
            f"{', '.join(tags[:20])}{', …' * (len(tags) > 20)}",
        )


@singledispatch
def show(result: Any, console: Console) -> None:
    raise NotImplementedError(type(result))


@show.register
def _stats(stats: Stats, console: Console) -> None:
    _say(
        console,
        f"{stats.rows:,} rows, {stats.subjects.distinct:,} subjects, {len(stats.levels):,} levels.",
        "bold",
    )
    _say(console, f"Faulty answers: {_counts(dict(stats.answers))}.")
    spreads = ((name, stats.lengths[name]) for name in ("question", "answer"))
    rows = ((name, *map(round, (s.min, s.median, s.mean, s.p99, s.max))) for name, s in spreads)
    _table(console, ("Characters", "Min", "Median", "Mean", "p99", "Max"), rows)
    _published(console, beside_published(stats, None, None))


@show.register
def _dedup(result: results.DedupResult, console: Console) -> None:
    found, method = result.manifest, result.manifest.method
    _say(
        console,
        f"Duplicates: {found.redundant_rows:,} repeated questions, {found.near_pairs:,} "
        "near pairs at "
        f"{method.threshold}, {found.clusters.count:,} clusters."
        + (
            f" A pair at the threshold is found with chance {method.recall:.3g}."
            if method.recall < 1
            else ""
        )
        + "\n",
    )
    _published(console, beside_published(None, found, None))


@show.register
def _audit(result: results.AuditResult, console: Console) -> None:
    audit, method = result.manifest, result.manifest.method
    rows = (
        (
            b.name,
            b.items_audited,
            b.unjudgeable_items,
            b.flagged_items,
            b.flagged_rows,
            *(f"{s.max:.3f}" for s in b.layers.values()),
        )
        for b in audit.benchmarks
    )
    maxima = (f"Max {layer}" for layer in method.layers)
    _table(
        console,
        ("Benchmark", "Items", "Not judged", "Flagged items", "Flagged rows", *maxima),
        rows,
    )
    fields = " and ".join(f"{field}s" for field in method.coverage.fields)
    _say(
        console, f"Compared the {fields} of {method.coverage.rows:,} of {audit.source.rows:,} rows."
    )
    if method.semantic:
        _say(
            console,
            f"Encoded {method.semantic.passages_encoded:,} of "
            f"{method.semantic.passages:,} passages.",
        )
    _say(console, f"Review the matches in {result.review_page}\n")
    _published(console, beside_published(None, None, audit))


@show.register
def _build(build: Build, console: Console) -> None:
    rows = (
        (
            name,
            _counts({split: part.rows for split, part in config.splits.items()}),
            config.clipped_rows,
            _counts(config.removed),
        )
        for name, config in build.configs.items()
    )
    _table(console, ("Config", "Rows", "Clipped", "Removed"), rows)
    for name, reason in build.left_out.items():
        _say(console, f"Left out {name}: {reason}.")
    _lacking(
        console,
        sorted({tag for config in build.configs.values() for tag in config.untranslated_tags}),
    )


@show.register
def _refresh(result: results.RefreshResult, console: Console) -> None:
    for part in (result.stats, result.dedup, result.audit, result.build):
        show(part, console)
    if result.skipped:
        _say(console, f"Unchanged, so skipped: {', '.join(result.skipped)}.")
    _say(console, f"The release is in {result.out}, and its card is {result.out / 'README.md'}")


@show.register
def _card(result: results.CardResult, console: Console) -> None:
    if not result.failure:
        _say(
            console,
            f"Wrote {', '.join(result.stale)}." if result.stale else "The card is up to date.",
        )


def show_plan(console: Console, plan: Any, public: bool) -> None:
    for line in plan.card_diff.splitlines():
        _say(console, line, {"+": "green", "-": "red"}.get(line[:1], ""))
    if not plan.is_empty:
        uploads = [
            ("replace" if name in plan.remote.files else "add", name, size)
            for name, size in plan.sizes().items()
        ]
        _table(
            console,
            ("Change", "File", "Bytes"),
            uploads + [("delete", name, "") for name in plan.deletions],
        )
    if plan.remote.head is None:
        _say(console, f"{plan.remote.repo} will be created, {'public' if public else 'private'}.")


@show.register
def _push(result: results.PushResult, console: Console) -> None:
    unsent = (
        "Nothing was sent."
        if result.uploads or result.deletions
        else f"{result.repo} is up to date."
    )
    _say(console, f"Pushed: {result.url}" if result.url else unsent)


@show.register
def _export(result: results.ExportResult, console: Console) -> None:
    _say(
        console,
        f"Wrote {result.rows:,} rows to {result.out}, {result.clipped_rows:,} of them clipped.",
    )
    _say(
        console,
        f"Removed: {_counts(result.removed)}. In other splits: {_counts(result.other_splits)}.",
    )
    _lacking(console, result.untranslated_tags)


@show.register
def _domains(result: results.DomainsResult, console: Console) -> None:
    _say(
        console,
        f"Mapped {len(result.domains):,} subjects in {result.out}. Check the "
        f"{len(result.unsure):,} marked unsure.",
    )


@show.register
def _generate(result: Generated, console: Console) -> None:
    if result.dry_run:
        _say(
            console,
            f"{sum(result.requests.values()):,} requests, if none fails: "
            f"{_counts(result.requests)}.",
        )
        return
    _say(
        console,
        f"Wrote {result.rows:,} rows to {result.out}. Left out: {_counts(result.left_out)}.",
    )
    _say(
        console,
        f"Requests sent: {_counts(result.requests)}. Tokens in all runs: {_counts(result.tokens)}.",
    )

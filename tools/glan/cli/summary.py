"""Results as short tables."""

from collections.abc import Mapping
from functools import singledispatch
from typing import Any

from rich.console import Console

from glan.card.published import Figure, beside_published
from glan.cli.printing import counts, say, table
from glan.commands.audit import AuditResult
from glan.commands.benchmarks import BenchmarksResult
from glan.commands.card import CardResult
from glan.commands.clean import CleanResult
from glan.commands.dedup import DedupResult
from glan.commands.domains import DomainsResult
from glan.commands.export import ExportResult
from glan.commands.push import PushResult
from glan.commands.refresh import RefreshResult
from glan.errors import some_of
from glan.generate.outcome import Generated
from glan.manifest.build import Build, Example
from glan.manifest.common import SourceInfo
from glan.manifest.contamination import Reading
from glan.manifest.stats import Stats

_SOURCES_SHOWN = 30
_TURNED_OFF_BY = {
    "leak": "--no-drop-leaks keeps them, and --decisions overrules single flags",
    "refusal": "--no-drop-refusals keeps them",
    "loop": "--no-drop-loops keeps them",
    "unfinished": "--no-drop-unfinished keeps them",
    "repeat": "--no-drop-repeats keeps them",
    "near": "--no-drop-near keeps them",
    "too_long": "A larger --max-answer-chars keeps them, and --overlong clip cuts them",
    "empty": "If their text is elsewhere, use --question-column and --answer-column",
    "level": "Leave out --levels to keep them",
    "domain": "Leave out --domains to keep them",
    "balance": "--upsample keeps them",
    "format": "--format messages in a .jsonl file holds most",
    "source_split": "--source-split trains on one split",
    "labelled_false": "The source marks them as wrong, so no flag keeps them",
}


def _published(console: Console, figures: list[Figure]) -> None:
    if figures:
        rows = (
            (figure.label["en"], figure.published, figure.recomputed or "not run")
            for figure in figures
        )
        table(console, ("Figure", "Published", "Recomputed"), rows)


def _lacking(console: Console, tags: list[str]) -> None:
    if tags:
        say(console, f"The glossary lacks {len(tags):,} tags: {some_of(tags, 20)}")


def _removals(
    console: Console,
    name: str,
    removed: Mapping[str, int],
    examples: Mapping[str, list[Example]],
    trimmed: int = 0,
) -> None:
    if trimmed:
        say(console, f"{name}: removed a stray end-of-text token from {trimmed:,} answers.")
    for rule, shown in examples.items():
        advice = "" if name == "clean" and rule == "leak" else f" {_TURNED_OFF_BY[rule]}."
        say(
            console,
            f"{name}: the rule {rule} removed {removed[rule]:,} rows, over a fifth.{advice}",
            "yellow",
        )
        for example in shown:
            place = (
                f"{example.source}, row {example.source_row}"
                if example.source
                else f"row {example.row}"
            )
            say(console, f"  {place}: {example.text}" if example.text else f"  {place}")


def _reading(console: Console, name: str, reading: Reading) -> None:
    columns = "; ".join(
        f"{part} from {', '.join(names)}" for part, names in reading.columns.items()
    )
    unused = f" Not used: {some_of(reading.unused_columns)}." * bool(reading.unused_columns)
    unread = f" Not read: {some_of(reading.files_not_read, 3)}." * bool(reading.files_not_read)
    say(
        console,
        f"{name}: {columns}; {reading.files:,} file{'s' * (reading.files > 1)}.{unused}{unread}",
    )


def _no_licence(console: Console) -> None:
    say(
        console,
        "The card names no licence. Add `license` to a facts file, and pass it with --facts.",
        "yellow",
    )


def show_source(result: Any, console: Console) -> None:
    """How the corpus was read: once, after any result that read one."""
    holder = getattr(result, "audit", result)
    source = getattr(getattr(holder, "manifest", holder), "source", None)
    if not isinstance(source, SourceInfo):
        return
    for encoding in dict.fromkeys(file.encoding for file in source.files if file.encoding):
        names = some_of(file.name for file in source.files if file.encoding == encoding)
        say(console, f"Read as {encoding}: {names}. If that is wrong, use --encoding.")
    if source.beside_rows:
        say(console, f"Not read as rows: {some_of(source.beside_rows, 20)}", "yellow")
    if source.not_read:
        listed = some_of([*source.not_read, *[""] * source.more_not_read], 20)
        say(console, f"Not read: {listed}", "yellow")


@singledispatch
def show(result: Any, console: Console) -> None:
    raise NotImplementedError(type(result))


@show.register
def _stats(stats: Stats, console: Console) -> None:
    say(
        console,
        f"{stats.rows:,} rows, {stats.subjects.distinct:,} subjects, {len(stats.levels):,} levels.",
        "bold",
    )
    say(console, f"Faulty answers: {counts(dict(stats.answers))}.")
    spreads = ((name, stats.lengths[name]) for name in ("question", "answer"))
    rows = ((name, *map(round, (s.min, s.median, s.mean, s.p99, s.max))) for name, s in spreads)
    table(console, ("Characters", "Min", "Median", "Mean", "p99", "Max"), rows)
    _published(console, beside_published(stats, None, None))


@show.register
def _dedup(result: DedupResult, console: Console) -> None:
    found, method = result.manifest, result.manifest.method
    say(
        console,
        f"Duplicates: {found.redundant_rows:,} repeated prompts, {found.near_pairs:,} "
        "near pairs at "
        f"{method.threshold}, {found.clusters.count:,} clusters."
        + (
            f" A pair at the threshold is found with chance {method.recall:.3g}."
            if method.recall < 1
            else ""
        )
        + f" Of {found.dense_clusters:,} dense clusters, only connecting pairs are listed."
        * bool(found.dense_clusters)
        + "\n",
    )
    _published(console, beside_published(None, found, None))


@show.register
def _audit(result: AuditResult, console: Console) -> None:
    audit, method = result.manifest, result.manifest.method
    rows = (
        (
            b.name + " (earlier)" * (b.name in result.kept),
            *(
                b.items_audited,
                b.unjudgeable_items,
                b.flagged_items,
                b.flagged_rows,
                b.review_pairs,
            ),
            *(f"{b.layers[name].max:.3f}" if name in b.layers else "" for name in method.layers),
        )
        for b in audit.benchmarks
    )
    maxima = (f"Max {layer}" for layer in method.layers)
    table(
        console,
        (
            "Benchmark",
            "Items",
            "Not judged",
            "Flagged items",
            "Flagged rows",
            "For review",
            *maxima,
        ),
        rows,
    )
    if len(audit.sources) > 1:
        ranked = sorted(audit.sources, key=lambda source: -source.flagged_rows)
        lines = (
            (
                s.name,
                s.rows,
                s.flagged_rows,
                ", ".join(f"{n} {c:,}" for n, c in s.by_benchmark.items()),
            )
            for s in ranked[:_SOURCES_SHOWN]
        )
        table(console, ("Source", "Rows", "Flagged rows", "By benchmark"), lines)
        if rest := ranked[_SOURCES_SHOWN:]:
            say(
                console,
                f"{len(rest):,} more files: {sum(s.flagged_rows for s in rest):,} flagged rows.",
            )
    for benchmark in audit.benchmarks:
        if benchmark.reading and benchmark.name not in result.kept:
            _reading(console, benchmark.name, benchmark.reading)
    fields = some_of([*method.coverage.fields, *[""] * audit.source.more_fields], 30)
    say(
        console,
        f"Read {method.coverage.rows:,} of {audit.source.rows:,} rows, in the fields {fields}.",
    )
    if semantic := method.semantic:
        say(
            console,
            f"Screened {semantic.passages:,} sentences by meaning, "
            f"and encoded {semantic.passages_encoded:,}.",
        )
    if result.audited_again:
        say(
            console,
            f"Also audited the folder's {some_of(result.audited_again)}, since the text changed.",
        )
    for cause, count in result.unflagged.items():
        say(console, f"No longer flagged, since {cause}: {count:,} of the earlier pairs.", "yellow")
    for name, reason in result.lapsed.items():
        say(console, f"The earlier results for {name} lapsed: {reason}.", "yellow")
    if (decided := audit.decisions) != type(decided)():
        say(console, f"Decisions: {counts(dict(decided))}.")
    if result.lapsed_decisions:
        pairs = (f"{d.benchmark} item {d.item} with {d.address}" for d in result.lapsed_decisions)
        say(console, f"These lapsed, since their item or row changed: {some_of(pairs)}.", "yellow")
    say(
        console,
        f"{audit.flagged_rows:,} rows are flagged, "
        f"and {audit.review_pairs:,} pairs are for review.",
        "bold",
    )
    say(console, f"Review them in {result.review_page}\n")
    _published(console, beside_published(None, None, audit))


@show.register
def _clean(result: CleanResult, console: Console) -> None:
    show(result.audit, console)
    _removals(console, "clean", result.removed, result.examples)
    say(console, f"Kept {len(result.kept):,} rows. Removed: {counts(result.removed)}.")
    say(
        console,
        f"The files are in {result.out / 'cleaned'}, and manifests/removed.parquet lists the rest.",
    )


@show.register
def _benchmarks(result: BenchmarksResult, console: Console) -> None:
    if result.catalogue:
        rows = (
            (
                name,
                "gated" if e.gated else e.suite,
                e.repo,
                ", ".join(e.configs) or "every",
                e.split,
            )
            for name, e in result.catalogue.items()
        )
        table(console, ("Benchmark", "Suite", "Repo", "Configs", "Split"), rows)
    for found in result.read:
        say(console, f"{found.name}: {found.items:,} items from {found.origin}", "bold")
        _reading(console, "Columns", found.reading)
        item = found.first_item
        parts = {
            "Passage": item.passage,
            "Stem": item.stem,
            "Options": " | ".join(item.options),
            "Answer": item.answer,
            "Solution": item.solution,
        }
        for part, text in parts.items():
            if text:
                say(console, f"  {part}: {' '.join(text.split())[:200]}")


@show.register
def _build(build: Build, console: Console) -> None:
    rows = (
        (
            name,
            counts({split: part.rows for split, part in config.splits.items()}),
            config.clipped_rows,
            counts(config.removed),
        )
        for name, config in build.configs.items()
    )
    table(console, ("Config", "Rows", "Clipped", "Removed"), rows)
    for name, config in build.configs.items():
        _removals(console, name, config.removed, config.examples, config.trimmed_rows)
    for name, reason in build.left_out.items():
        say(console, f"Left out {name}: {reason}.")
    _lacking(
        console,
        sorted({tag for config in build.configs.values() for tag in config.untranslated_tags}),
    )


@show.register
def _refresh(result: RefreshResult, console: Console) -> None:
    for part in (result.stats, result.dedup, result.audit, result.build):
        show(part, console)
    if not result.has_licence:
        _no_licence(console)
    if result.skipped:
        say(console, f"Unchanged, so skipped: {', '.join(result.skipped)}.")
    say(console, f"The release is in {result.out}, and its card is {result.out / 'README.md'}")


@show.register
def _card(result: CardResult, console: Console) -> None:
    if not result.has_licence:
        _no_licence(console)
    if not result.failure:
        say(
            console,
            f"Wrote {', '.join(result.stale)}." if result.stale else "The card is up to date.",
        )


def show_plan(console: Console, plan: Any, public: bool) -> None:
    for line in plan.card_diff.splitlines():
        say(console, line, {"+": "green", "-": "red"}.get(line[:1], ""))
    if not plan.is_empty:
        uploads = [
            ("replace" if name in plan.remote.files else "add", name, size)
            for name, size in plan.sizes().items()
        ]
        table(
            console,
            ("Change", "File", "Bytes"),
            uploads + [("delete", name, "") for name in plan.deletions],
        )
    if not plan.has_licence:
        _no_licence(console)
    if plan.remote.commit is None:
        say(console, f"{plan.remote.name} will be created, {'public' if public else 'private'}.")


@show.register
def _push(result: PushResult, console: Console) -> None:
    unsent = (
        "Nothing was sent."
        if result.uploads or result.deletions
        else f"{result.repo} is up to date."
    )
    say(console, f"Pushed: {result.url}" if result.url else unsent)


@show.register
def _export(result: ExportResult, console: Console) -> None:
    say(
        console,
        f"Wrote {result.rows:,} rows to {result.out}, {result.clipped_rows:,} of them clipped.",
    )
    say(
        console,
        f"Removed: {counts(result.removed)}. In other splits: {counts(result.other_splits)}.",
    )
    _removals(console, "export", result.removed, result.examples, result.trimmed_rows)
    _lacking(console, result.untranslated_tags)


@show.register
def _domains(result: DomainsResult, console: Console) -> None:
    say(
        console,
        f"Mapped {len(result.domains):,} subjects in {result.out}. Check the "
        f"{len(result.unsure):,} marked unsure.",
    )


@show.register
def _generate(result: Generated, console: Console) -> None:
    if result.dry_run:
        say(
            console,
            f"{sum(result.requests.values()):,} requests, if none fails: "
            f"{counts(result.requests)}.",
        )
        return
    say(
        console,
        f"Wrote {result.rows:,} rows to {result.out}. Left out: {counts(result.left_out)}.",
    )
    say(
        console,
        f"Requests sent: {counts(result.requests)}. Tokens in all runs: {counts(result.tokens)}.",
    )

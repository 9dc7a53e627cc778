"""One function per command, with its flags as keywords. The only place that orders the steps.

A source is a path, a Hub id, a Dataset or a DataFrame, and None is the published corpus. Besides
those named, a function takes the fields of `SourceOptions` and `Runtime`, and of the options
that its docstring names. Each raises `GlanError` if it cannot run.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from importlib.resources import as_file, files
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from glan import results
from glan.audit.options import AuditOptions
from glan.corpus.options import SourceOptions
from glan.corpus.reader import Corpus
from glan.dedup.options import DedupOptions
from glan.errors import GlanError, require
from glan.files import code_digest, digest_of
from glan.flags import take_flags
from glan.generate.options import GenerateOptions
from glan.generate.outcome import Generated
from glan.manifest.build import Build
from glan.manifest.common import Protocol, SourceInfo
from glan.manifest.duplicates import Duplicates
from glan.manifest.io import KINDS
from glan.manifest.stats import Stats
from glan.planner import manifests_of, plan_config
from glan.release.card import Card
from glan.release.facts import FACTS, drop_facts_of_another, read_facts_file, store_facts
from glan.release.folder import Release, changing, existing
from glan.release.single import EXPORT_SUFFIXES, replacing, write_tables
from glan.release.steps import AuditStep, BuildStep, DedupStep, StatsStep, Step
from glan.runtime import Runtime
from glan.shape.configs import recipe_named
from glan.shape.options import Format, ShapeOptions
from glan.shape.shaper import Shaper
from glan.shape.stream import split_tables
from glan.shape.turns import in_format

if TYPE_CHECKING:
    from glan.release.push import PushPlan

__all__ = [
    "GlanError",
    "audit",
    "build",
    "card",
    "dedup",
    "demo",
    "domains",
    "export",
    "generate",
    "push",
    "refresh",
    "stats",
]

Place = str | os.PathLike[str]


def _runtime(flags: dict[str, Any]) -> Runtime:
    """Takes the last flags, so any that remain are mistakes."""
    runtime = take_flags(flags, Runtime)
    require(not flags, f"Unknown option: {', '.join(flags)}.")
    return runtime


def _corpus(source: Any, flags: dict[str, Any]) -> Corpus:
    return Corpus.open(source, take_flags(flags, SourceOptions), _runtime(flags))


def _names(config: str | Sequence[str]) -> Sequence[str]:
    return [config] if isinstance(config, str) else config


def _with_recorded_revision(corpus: Corpus, release: Release) -> SourceInfo:
    """Unchanged rows keep their revision, or our own push would outdate the manifests."""
    source = corpus.info
    if source.revision:
        for manifests in filter(None, (release.manifests, manifests_of(corpus))):
            for kind in KINDS:
                with suppress(GlanError):
                    if (
                        earlier := manifests.of(kind, source)
                    ) and earlier.source.name == source.name:
                        return source.model_copy(update={"revision": earlier.source.revision})
    return source


def _run(release: Release, corpus: Corpus, steps: list[Step], skip: bool = False) -> list[str]:
    """Run the steps on one read of the source, and name those that `skip` let stand."""
    code = code_digest()

    def key(step: Step) -> str:
        source = _with_recorded_revision(corpus, release)
        settings = (step.protocol, step.seed, step.inputs)
        return digest_of(code, source, *settings, step.evidence(release))

    stored = digest_of(code, corpus.identity()) if skip and corpus.source.files else None
    corpus.known_info = release.recall_source(stored) if stored else None
    due: list[Step] = []
    for step in steps:
        follows = any(earlier.name in step.rests_on for earlier in due)
        if follows or not (
            skip
            and release.has_run(step.name)
            and release.is_current(step.name, key(step), corpus.runtime)
        ):
            due.append(step)
    if due:
        corpus.sweep([scan for step in due for scan in step.scans()], "Reading rows")
    source = _with_recorded_revision(corpus, release)
    drop_facts_of_another(release, source)
    if stored:
        release.remember_source(stored, corpus.info)
    for step in due:
        written = step.write(release, source)
        release.finish_step(step.name, key(step), written)
    return [step.name for step in steps if step not in due]


def _changing(out: Place, corpus: Corpus) -> AbstractContextManager[Release]:
    folder, listing = Path(out).expanduser(), corpus.source.listing
    require(
        corpus.source.revision or not listing or Path(listing.label).resolve() != folder.resolve(),
        f"--out {folder} is the source itself. Choose another folder.",
    )
    return changing(folder, _paths(corpus))


def _paths(corpus: Corpus) -> Iterable[Path]:
    return [file.path for file in corpus.source.files]


def stats(
    source: Any = None,
    out: Place = "release",
    *,
    protocol: Protocol = "full",
    seed: int = 0,
    domain_map: Place | None = None,
    **flags: Any,
) -> Stats:
    """Write the statistics manifest."""
    corpus = _corpus(source, flags)
    step = StatsStep(corpus, protocol, seed, domain_map)
    with _changing(out, corpus) as release:
        _run(release, corpus, [step])
    return results.manifest(release, Stats)


def dedup(
    source: Any = None,
    out: Place = "release",
    *,
    protocol: Protocol = "full",
    seed: int = 0,
    **flags: Any,
) -> results.DedupResult:
    """Find every pair of questions at or above the threshold. Takes `DedupOptions`."""
    options = take_flags(flags, DedupOptions)
    corpus = _corpus(source, flags)
    step = DedupStep(corpus, protocol, seed, options)
    with _changing(out, corpus) as release:
        _run(release, corpus, [step])
    return results.DedupResult.of(release)


def audit(
    source: Any = None,
    out: Place = "release",
    *,
    protocol: Protocol = "full",
    seed: int = 0,
    fail_on_leak: bool = False,
    **flags: Any,
) -> results.AuditResult:
    """Look for benchmark items in the corpus. Takes `AuditOptions`."""
    options = take_flags(flags, AuditOptions)
    corpus = _corpus(source, flags)
    step = AuditStep(corpus, protocol, seed, options)
    with _changing(out, corpus) as release:
        _run(release, corpus, [step])
    return results.AuditResult.of(release, fail_on_leak)


def build(
    source: Any = None,
    out: Place = "release",
    *,
    config: str | Sequence[str] = (),
    seed: int = 0,
    **flags: Any,
) -> Build:
    """Write the configs, and a card that declares them. Takes `ShapeOptions`."""
    options = take_flags(flags, ShapeOptions)
    corpus = _corpus(source, flags)
    step = BuildStep(corpus, "full", seed, _names(config), options)
    with _changing(out, corpus) as release:
        step.expects_duplicates = release.manifests.has(Duplicates)
        _run(release, corpus, [step])
        Card.of(release, only=results.manifest(release, Build).source).write()
    return results.manifest(release, Build)


def refresh(
    source: Any = None,
    out: Place = "release",
    *,
    config: str | Sequence[str] = (),
    protocol: Protocol = "full",
    seed: int = 0,
    facts: Place | None = None,
    fail_on_leak: bool = False,
    **flags: Any,
) -> results.RefreshResult:
    """stats, dedup, audit, build and card, without the steps whose inputs are unchanged.

    Takes `DedupOptions`, `AuditOptions` and `ShapeOptions`.
    """
    pairing, auditing, shaping = (
        take_flags(flags, DedupOptions),
        take_flags(flags, AuditOptions),
        take_flags(flags, ShapeOptions),
    )
    corpus, given_facts = _corpus(source, flags), read_facts_file(facts)
    configs = BuildStep(corpus, "full", seed, _names(config), shaping)
    steps = [
        StatsStep(corpus, protocol, seed, shaping.domain_map),
        DedupStep(corpus, protocol, seed, pairing),
        AuditStep(corpus, protocol, seed, auditing),
        configs,
    ]
    with _changing(out, corpus) as release:
        skipped = _run(release, corpus, steps, skip=True)
        store_facts(release, given_facts)
        Card.of(release).write()
    return results.RefreshResult.of(release, skipped, fail_on_leak)


def demo(out: Place = "release", **flags: Any) -> results.RefreshResult:
    """`refresh` on a model-written sample, against a model-written exam with planted leaks."""
    with as_file(files("glan.demo") / "sample.jsonl") as sample:
        bundled: dict[str, Any] = {
            "benchmark": sample.with_name("sample-exam.csv"),
            "facts": sample.with_name("facts.yaml"),
            "domain_map": sample.with_name("domains.csv"),
        }
        return refresh(sample, out, **bundled | flags)


def card(
    dir: Place = "release", *, check: bool = False, facts: Place | None = None
) -> results.CardResult:
    """Render the cards from the manifests. `check` writes nothing, and reports what is stale."""
    release, given_facts = existing(Path(dir).expanduser()), read_facts_file(facts)
    if check:
        differs = given_facts not in (None, (path := release.find(FACTS)) and path.read_bytes())
        return results.CardResult(
            release.root, [FACTS] * differs + Card.of(release).stale(), checked=True
        )
    with changing(release.root) as release:
        store_facts(release, given_facts)
        stale = (rendered := Card.of(release)).stale()
        rendered.write()
    return results.CardResult(release.root, stale, checked=False)


def push(
    dir: Place,
    repo: str,
    *,
    dry_run: bool = False,
    create_pr: bool = False,
    yes: bool = False,
    public: bool = False,
    card_only: bool = False,
    review: Callable[["PushPlan"], bool] = lambda plan: False,
    **flags: Any,
) -> results.PushResult:
    """Publish a release in one commit. It needs `yes`, or a `review` of the plan that agrees."""
    from glan.release.push import plan_push
    from glan.release.remote import require_token

    runtime, release = _runtime(flags), existing(Path(dir).expanduser())
    if not dry_run:
        require_token()
    plan = plan_push(release, repo, card_only, runtime)
    agreed, url = review(plan), None
    if not (dry_run or plan.is_empty):
        require(yes or agreed, "Nothing was pushed. Confirm at a terminal, or pass --yes.")
        url = plan.remote.commit(
            plan.uploads, plan.deletions, plan.message, public=public, create_pr=create_pr
        )
    return results.PushResult(
        repo, list(plan.uploads), plan.deletions, plan.unchanged, plan.card_diff, url
    )


def export(
    source: Any = None,
    *,
    format: Format,
    out: Place,
    config: str = "sft",
    release: Place | None = None,
    split: str | None = None,
    seed: int = 0,
    **flags: Any,
) -> results.ExportResult:
    """Write a config as JSON Lines or Parquet for a trainer. Takes `ShapeOptions`.

    Without `split`, every split but test is written.
    """
    path = Path(out).expanduser()
    require(format in get_args(Format), f"--format must be one of {', '.join(get_args(Format))}.")
    require(
        path.suffix.lower() in EXPORT_SUFFIXES, f"--out must end in {' or '.join(EXPORT_SUFFIXES)}."
    )
    recipe = replace(recipe_named(config), chat=True)
    shaper = Shaper(recipe.with_options(take_flags(flags, ShapeOptions)))
    corpus = _corpus(source, flags)
    with replacing(path, _paths(corpus)) as draft:
        plan = plan_config(corpus, shaper, manifests_of(corpus, release), seed)
        splits = [
            name for name in plan.splits if name == split or (split is None and name != "test")
        ]
        require(splits, f"{config} has no split {split or 'train'}, only {', '.join(plan.splits)}.")
        tables = (
            table
            for name in splits
            for table in split_tables(corpus, plan, name, f"Writing {name}")
        )
        system = bool(shaper.recipe.options.system_turn) or "messages" in corpus.info.columns
        formatted = corpus.runtime.map(lambda table: in_format(table, format, system), tables)
        write_tables(draft, path.suffix.lower(), formatted, corpus.runtime)
    return results.ExportResult.of(path, plan, splits)


def domains(source: Any = None, *, out: Place, **flags: Any) -> results.DomainsResult:
    """Write a map from each subject to a broad field, to edit and pass as `domain_map`."""
    from glan.domains.mapping import SubjectScan, map_csv

    path, corpus, scan = Path(out).expanduser(), _corpus(source, flags), SubjectScan()
    require(path.suffix.lower() == ".csv", "--out must end in .csv.")
    with replacing(path, _paths(corpus)) as draft:
        info = corpus.sweep([scan], "Reading subjects")
        require(
            "subject" in info.columns,
            f"{info.name} has no subject column, so there is nothing to map.",
        )
        guesses = scan.guesses()
        draft.write_bytes(map_csv(guesses, scan.rows))
    mapped = {subject: guess.domain for subject, guess in guesses.items()}
    return results.DomainsResult(
        path, mapped, [subject for subject, guess in guesses.items() if guess.unsure]
    )


def generate(*, out: Place, dry_run: bool = False, **flags: Any) -> Generated:
    """Make new rows by the GLAN protocol, resuming any run in `out`. Takes `GenerateOptions`."""
    from glan.generate.run import run_generator

    require(flags.get("base_url") and flags.get("model"), "generate needs --base-url and --model.")
    options = take_flags(flags, GenerateOptions)
    return run_generator(options, Path(out).expanduser(), dry_run, _runtime(flags))

"""One function per command, with its flags as keywords.

    result = api.audit(["a.jsonl", "b.parquet"], "release", benchmark="korean")

Each takes the fields of its class in `glan.commands`, returns a typed result, and raises
`GlanError` if it cannot run. A source is a path, a Hub id, a Dataset or a DataFrame, or a list of
those. None is the published corpus.
"""

import inspect
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from glan import commands, results
from glan import refresh as steps
from glan.audit.benchmarks.catalogue import catalogue
from glan.audit.benchmarks.loading import load_benchmarks
from glan.card.facts import FACTS, read_facts_file
from glan.card.rendering import Card
from glan.corpus.sweep import sweep
from glan.errors import GlanError, require
from glan.generate.outcome import Generated
from glan.options import Options, from_keywords, listed
from glan.release.cards import stale_files, store_facts, write_cards
from glan.release.export import EXPORT_SUFFIXES, output_file, write_tables
from glan.release.folder import changing, existing
from glan.release.plans import manifests_of, plan_one
from glan.release.removed import examples_of
from glan.shape.configs import recipe_named
from glan.shape.options import ShapeOptions
from glan.shape.shaper import Shaper
from glan.shape.stream import split_tables

__all__ = [
    "GlanError",
    "audit",
    "benchmarks",
    "build",
    "card",
    "clean",
    "dedup",
    "demo",
    "domains",
    "export",
    "generate",
    "push",
    "refresh",
    "stats",
]

Keywords = ParamSpec("Keywords")
Given = TypeVar("Given", bound=Options)
Result = TypeVar("Result")


def _taking(
    kind: Callable[Keywords, Given], run: Callable[[Given], Result]
) -> Callable[Keywords, Result]:
    """`run`, with the signature of its options' class, which editors and mypy then see."""
    signature = inspect.signature(kind)
    positional = [name for name, p in signature.parameters.items() if p.kind != p.KEYWORD_ONLY]

    def call(*arguments: Keywords.args, **keywords: Keywords.kwargs) -> Result:
        signature.bind_partial(*arguments, **{n: v for n, v in keywords.items() if n in positional})
        return run(from_keywords(kind, dict(zip(positional, arguments, strict=False)) | keywords))

    function: Any = call
    function.__name__ = function.__qualname__ = kind.__name__.lower()
    function.__doc__ = kind.__doc__
    function.__signature__ = signature.replace(return_annotation=run.__annotations__["return"])
    return call


def _demo(options: commands.Demo) -> results.RefreshResult:
    return steps.refresh(
        commands.Refresh(commands.DEMO / "sample.jsonl", **options.values(commands.Demo))
    )


def _card(options: commands.Card) -> results.CardResult:
    release, facts = existing(Path(options.dir).expanduser()), read_facts_file(options.facts)
    if options.check:
        differs = facts not in (None, (path := release.find(FACTS)) and path.read_bytes())
        stale = [FACTS] * differs + stale_files(release, Card.of(release.manifests))
    else:
        with changing(release.root, reporting=options) as release:
            store_facts(release, facts)
            stale = write_cards(release)
    return results.CardResult(release.root, stale, options.check, results.has_licence(release))


def _push(options: commands.Push) -> results.PushResult:
    from glan import hub  # its client is slow to import
    from glan.release.push import plan_push

    release = existing(Path(options.dir).expanduser())
    if not options.dry_run:
        hub.require_token()
    plan = plan_push(release, options.repo, options.card_only, options)
    agreed, url = options.review(plan), None
    if not (options.dry_run or plan.is_empty):
        require(options.yes or agreed, "Nothing was pushed. Confirm at a terminal, or pass --yes.")
        hub.require_valid_card(plan.readme)
        changes = (plan.uploads, plan.deletions, plan.message)
        url = hub.commit(plan.remote, *changes, public=options.public, create_pr=options.create_pr)
    return results.PushResult(
        options.repo, list(plan.uploads), plan.deletions, plan.unchanged, plan.card_diff, url
    )


def _export(options: commands.Export) -> results.ExportResult:
    path, split = Path(options.out).expanduser(), options.split
    require(
        path.suffix.lower() in EXPORT_SUFFIXES, f"--out must end in {' or '.join(EXPORT_SUFFIXES)}."
    )
    recipe = replace(
        recipe_named(options.config), format=options.format, as_json=path.suffix.lower() == ".jsonl"
    )
    shaper, corpus = (
        Shaper(recipe.with_options(options.narrowed(ShapeOptions))),
        steps.corpus_of(options),
    )
    with output_file(path, corpus) as draft:
        swept, plan = plan_one(corpus, shaper, manifests_of(corpus, options.release), options.seed)
        splits = [
            name
            for name in plan.splits
            if name == split or not (split or name in ("validation", "test"))
        ]
        require(
            splits,
            f"{options.config} has no split {split or 'train'}, only {', '.join(plan.splits)}. "
            "To train on a source's test rows, name them with --source-split.",
        )
        write_tables(
            draft,
            (table for name in splits for table in split_tables(swept, plan, name)),
            recipe.as_json,
        )
    return results.ExportResult.of(path, swept.info, plan, splits, examples_of(swept, plan.rules))


def _domains(options: commands.Domains) -> results.DomainsResult:
    from glan.domains.mapping import SubjectScan, map_csv

    path, corpus, scan = Path(options.out).expanduser(), steps.corpus_of(options), SubjectScan()
    require(path.suffix.lower() == ".csv", "--out must end in .csv.")
    with output_file(path, corpus) as draft:
        source = sweep(corpus, [scan], "Reading subjects").info
        require(
            "subject" in source.roles,
            f"{source.name} has no subject column, so there is nothing to map.",
        )
        guesses = scan.guesses()
        draft.write_bytes(map_csv(guesses, scan.rows))
    mapped = {subject: guess.domain for subject, guess in guesses.items()}
    return results.DomainsResult(
        path, mapped, [s for s, guess in guesses.items() if guess.unsure], source
    )


def _benchmarks(options: commands.Benchmarks) -> results.BenchmarksResult:
    if not listed(options.names):
        return results.BenchmarksResult(catalogue(), [])
    return results.BenchmarksResult(
        {}, list(map(results.BenchmarkRead.of, load_benchmarks(options.names, options)))
    )


def _generate(options: commands.Generate) -> Generated:
    from glan.generate.run import run_generator

    return run_generator(options, Path(options.out).expanduser(), options.dry_run, options)


stats = _taking(commands.Stats, steps.stats)
dedup = _taking(commands.Dedup, steps.dedup)
audit = _taking(commands.Audit, steps.audit)
clean = _taking(commands.Clean, steps.clean)
build = _taking(commands.Build, steps.build)
refresh = _taking(commands.Refresh, steps.refresh)
demo = _taking(commands.Demo, _demo)
card = _taking(commands.Card, _card)
push = _taking(commands.Push, _push)
export = _taking(commands.Export, _export)
domains = _taking(commands.Domains, _domains)
benchmarks = _taking(commands.Benchmarks, _benchmarks)
generate = _taking(commands.Generate, _generate)

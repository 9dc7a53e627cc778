"""The configs' files and build.json."""

from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np

from glan.corpus.reader import Corpus
from glan.errors import GlanError, require
from glan.flags import flag
from glan.manifest.build import Build, Config, File, Split
from glan.manifest.common import Method, SourceInfo, versions
from glan.manifest.evidence import Evidence
from glan.planner import Planner
from glan.release.folder import Release
from glan.release.parquet import SplitWriter
from glan.shape.configs import CONFIGS, recipe_named
from glan.shape.options import Recipe, ShapeOptions
from glan.shape.plan import Plan
from glan.shape.shaper import Shaper
from glan.shape.stream import SplitStream


def _options_for(recipe: Recipe, named: bool, options: ShapeOptions) -> ShapeOptions:
    return options if named and not recipe.is_raw else recipe.fitting(options)


def shapers_for(names: Sequence[str], options: ShapeOptions) -> list[Shaper]:
    """Named configs take every option. With none named, each takes those that fit it."""
    recipes = [recipe_named(name) for name in names] or list(CONFIGS.values())
    require(
        not options.given or not all(recipe.is_raw for recipe in recipes),
        "raw is the source, value for value, so it takes no "
        f"{flag(next(iter(options.given), ''))}.",
    )
    return [
        Shaper(recipe.with_options(_options_for(recipe, bool(names), options)))
        for recipe in {recipe.name: recipe for recipe in recipes}.values()
    ]


def write_configs(
    release: Release,
    corpus: Corpus,
    source: SourceInfo,
    planner: Planner,
    named: bool,
    options: ShapeOptions,
    seed: int,
) -> Build:
    """Stage the planned configs. If they were `named`, the source's other configs are kept."""
    evidence = Evidence(release.manifests, source)
    plans, left_out = planner.plans(evidence)
    for name, reason in left_out.items():
        require(not named, f"{name} cannot be made: {reason}.")
    earlier = release.manifests.of(Build, source) if named else None
    configs = (
        {name: config for name, config in earlier.configs.items() if name not in plans}
        if earlier
        else {}
    )
    held = {plan.held_out for plan in plans.values() if plan.held_out}
    for name, config in configs.items():
        if held and config.held_out not in (None, *held):
            raise GlanError(
                f"{name} holds out other rows, so one's test rows would be the other's training "
                f"rows. Add --config {name} to split both alike."
            )
    for name, splits in _write_splits(release, corpus, plans).items():
        plan = plans[name]
        ids = np.concatenate(list(plan.splits.values()))
        configs[name] = Config(
            options=plan.shaper.described(),
            flags=_options_for(CONFIGS[name], named, options).as_flags(),
            seed=seed,
            columns=plan.schema.names,
            splits=splits,
            removed=plan.removed,
            clipped_rows=int(plan.clipped.sum()),
            repeated_rows=len(ids) - int(np.count_nonzero(np.bincount(ids))),
            untranslated_tags=plan.untranslated,
            held_out=plan.held_out,
            evidence=evidence.digest if plan.shaper.recipe.options.drop_leaks else None,
        )
    build = Build(
        source=source,
        method=Method(seed=seed, versions=versions("pyarrow")),
        flags=None if named else options.as_flags(),
        configs={name: configs[name] for name in CONFIGS if name in configs},
        left_out={
            n: why
            for n, why in (earlier.left_out if earlier else left_out).items()
            if n not in configs
        },
    )
    release.remove_others("data/", [file.path for file in build.files()])
    return build


def _write_splits(
    release: Release, corpus: Corpus, plans: dict[str, Plan]
) -> dict[str, dict[str, Split]]:
    """One read of the source feeds every split, each on whichever thread is free."""
    outputs = {
        (name, split): (
            SplitStream(plan, split, release.scratch),
            SplitWriter(release.scratch / f"{name}-{split}", plan.schema),
        )
        for name, plan in plans.items()
        for split in plan.splits
    }

    def finish(output: tuple[SplitStream, SplitWriter]) -> None:
        output[1].write(output[0].drain())
        output[1].finish()

    runtime = corpus.runtime
    with ExitStack() as stack:
        # When one thread fails, the others must not write on into a stage that is being removed.
        for _, writer in outputs.values():
            stack.callback(writer.stop)
        for first_row, batch in corpus.reread("Writing configs"):
            jobs = [(writer, stream.feed(batch, first_row)) for stream, writer in outputs.values()]
            list(runtime.map(lambda job: job[0].write(job[1]), jobs))
        for done, _ in enumerate(runtime.map(finish, outputs.values()), 1):
            runtime.progress("Finishing splits", done, len(outputs))
    configs: dict[str, dict[str, Split]] = {name: {} for name in plans}
    for (name, split), (_, writer) in outputs.items():
        files = []
        for number, (draft, rows, digest) in enumerate(writer.files):
            path = f"data/{name}/{split}-{number:05}-{digest[:12]}.parquet"
            files.append(File(path=path, rows=rows, bytes=draft.stat().st_size, sha256=digest))
            release.adopt(path, draft, digest)
        configs[name][split] = Split(rows=sum(file.rows for file in files), files=files)
    return configs

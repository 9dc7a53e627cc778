"""The configs' files and build.json."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from itertools import count, groupby
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from glan.corpus.sweep import Swept, sweep
from glan.errors import GlanError, require
from glan.kernels.arrays import I64, to_numpy
from glan.manifest.build import REMOVED, Build, Config, File, Split
from glan.manifest.common import Method, SourceInfo, versions
from glan.manifest.contamination import Contamination
from glan.manifest.evidence import Evidence
from glan.manifest.io import manifest_files
from glan.options import flag
from glan.release.cards import write_cards
from glan.release.folder import Release
from glan.release.plans import Plans, plan_configs
from glan.release.removed import examples_of, write_removed
from glan.shape.configs import CONFIGS, recipe_named
from glan.shape.options import ShapeOptions
from glan.shape.select import Plan, Survey
from glan.shape.shaper import Shaper
from glan.shape.stream import SplitStream
from glan.tables.columnar import read_parquet
from glan.tables.parquet import SplitWriter

FILE_ROWS = 100_000
_FILES_PER_CONFIG = 4
"""A larger corpus gets larger files, since the Hub advises under 100 in one commit."""
_LOCAL_FILES = {"domain_map", "tag_map"}


class Wanted(NamedTuple):
    """The configs that a command asks for."""

    shapers: list[Shaper]
    flags: dict[str, dict[str, Any]]
    """What each was given."""
    shared_flags: dict[str, Any] | None
    """What all were given at once. None if they were named, or each has its own."""
    are_named: bool
    """Then the source's other configs stay, and one that cannot be made is an error."""


def _wanted(
    options: Mapping[str, ShapeOptions], shared: ShapeOptions | None, are_named: bool
) -> Wanted:
    shapers = [Shaper(CONFIGS[name].with_options(own)) for name, own in options.items()]
    flags = {name: own.as_flags() for name, own in options.items()}
    return Wanted(shapers, flags, shared.as_flags() if shared else None, are_named)


def wanted_configs(names: Sequence[str], options: ShapeOptions) -> Wanted:
    """Named configs take every option. With none named, each takes those that fit it."""
    recipes = [recipe_named(name) for name in names] or list(CONFIGS.values())
    require(
        not options.given or not all(recipe.is_raw for recipe in recipes),
        f"raw is the source as it is, so it takes no {flag(next(iter(options.given), ''))}.",
    )
    own = {r.name: options if names and not r.is_raw else r.fitting(options) for r in recipes}
    return _wanted(own, None if names else options, bool(names))


def configs_as_built(build: Build, names: Sequence[str], are_named: bool) -> Wanted:
    """With the flags that they were built with. Raises if those name a local file."""
    flags = {name: build.configs[name].flags if name in build.configs else {} for name in names}
    for name, own in flags.items():
        for option in sorted(own.keys() & _LOCAL_FILES):
            raise GlanError(f"{name} was built with {flag(option)}. Give that file again.")
    shared = None if are_named or build.flags is None else ShapeOptions(**build.flags)
    return _wanted({name: ShapeOptions(**own) for name, own in flags.items()}, shared, are_named)


def write_configs(
    release: Release, swept: Swept, plans: Plans, wanted: Wanted, seed: int
) -> list[str]:
    """Stage the planned configs and their manifests, and name the files."""
    source = swept.info
    for name, reason in plans.left_out.items():
        require(not wanted.are_named, f"{name} cannot be made: {reason}.")
    earlier = release.manifests.of(Build, source) if wanted.are_named else None
    kept = {n: c for n, c in earlier.configs.items() if n not in plans.made} if earlier else {}
    require_one_test_set(kept, {plan.held_out for plan in plans.made.values()})
    configs = dict(kept)
    for name, splits in _write_splits(release, swept, plans.made).items():
        plan = plans.made[name]
        ids = np.concatenate(list(plan.splits.values()))
        configs[name] = Config(
            options=plan.shaper.described(),
            flags=wanted.flags[name],
            seed=seed,
            columns=plan.schema.names,
            json_columns=plan.json_columns,
            splits=splits,
            removed=plan.removed,
            examples=examples_of(swept, plan.rules),
            clipped_rows=int(plan.clipped.sum()),
            trimmed_rows=plan.trimmed_rows,
            repeated_rows=len(ids) - int(np.count_nonzero(np.bincount(ids))),
            untranslated_tags=plan.untranslated,
            held_out=plan.held_out,
            evidence=plans.evidence.digest if plan.shaper.recipe.options.drop_leaks else None,
        )
    left_out = earlier.left_out if earlier else plans.left_out
    is_unchanged = earlier and all(
        n in earlier.configs
        and earlier.configs[n].flags == wanted.flags[n]
        and earlier.method.seed == seed
        for n in plans.made
    )
    build = Build(
        source=source,
        method=Method(seed=seed, versions=versions("pyarrow")),
        flags=earlier.flags if earlier and is_unchanged else wanted.shared_flags,
        configs={name: configs[name] for name in CONFIGS if name in configs},
        left_out={name: why for name, why in left_out.items() if name not in configs},
    )
    write_removed(
        release, source, {n: plan.rules for n, plan in plans.made.items()}, [*kept, "clean"]
    )
    return [REMOVED, *_write_manifest(release, build)]


def _write_manifest(release: Release, build: Build) -> list[str]:
    paths = [file.path for file in build.files()]
    release.remove_others("data/", paths)
    return release.write_all(manifest_files(build)) + paths


def require_one_test_set(kept: Mapping[str, Config], held_out: set[str | None]) -> None:
    held = held_out - {None}
    for name, config in kept.items():
        require(
            not held or config.held_out in (None, *held),
            f"{name} holds out other rows, so one's test rows would be the other's training "
            f"rows. Add --config {name} to split both alike.",
        )


def _runs(plan: Plan, source: SourceInfo) -> list[tuple[str, I64]]:
    """The rows for each writer. raw changes file with the source's split, to keep its order."""
    if not plan.shaper.recipe.is_raw:
        return list(plan.splits.items())
    runs = [(split, list(files)) for split, files in groupby(source.files, lambda file: file.split)]
    return [
        (split, np.arange(own[0].first_row, own[-1].first_row + own[-1].rows))
        for split, own in runs
    ]


def _write_splits(
    release: Release, swept: Swept, plans: dict[str, Plan]
) -> dict[str, dict[str, Split]]:
    """One read of the source feeds every split, each on whichever thread is free."""
    file_rows, runtime = (
        max(FILE_ROWS, ceil(swept.info.rows / _FILES_PER_CONFIG)),
        swept.corpus.runtime,
    )
    outputs = {
        (name, split, run): (
            SplitStream(plan, ids, release.scratch),
            SplitWriter(release.scratch / f"{name}-{run}", plan.schema, file_rows),
        )
        for name, plan in plans.items()
        for run, (split, ids) in enumerate(_runs(plan, swept.info))
    }

    def finish(output: tuple[SplitStream, SplitWriter]) -> None:
        output[1].write(output[0].drain())
        output[1].finish()

    with ExitStack() as stack:
        # When one thread fails, the others must not write on into a stage that is being removed.
        for _, writer in outputs.values():
            stack.callback(writer.stop)
        for first_row, batch in swept.reread("Writing configs"):
            jobs = [(writer, stream.feed(batch, first_row)) for stream, writer in outputs.values()]
            list(runtime.map(lambda job: job[0].write(job[1]), jobs))
        for done, _ in enumerate(runtime.map(finish, outputs.values()), 1):
            runtime.progress("Finishing splits", done, len(outputs))
    files: dict[str, dict[str, list[File]]] = {
        n: {s: [] for s in p.splits} for n, p in plans.items()
    }
    raw_numbers = count()
    for (name, split, _), (_, writer) in outputs.items():
        numbers = raw_numbers if name == "raw" else count()
        for (draft, rows, digest), number in zip(writer.files, numbers, strict=False):
            path = f"data/{name}/{split}-{number:05}-{digest[:12]}.parquet"
            files[name][split].append(
                File(path=path, rows=rows, bytes=draft.stat().st_size, sha256=digest)
            )
            release.adopt(path, draft, digest)
    return {
        name: {
            split: Split(rows=sum(file.rows for file in own), files=own)
            for split, own in splits.items()
        }
        for name, splits in files.items()
    }


def update_after_audit(release: Release, swept: Swept, audit: Contamination) -> None:
    """A stored config that drops leaks must not load with rows that are now flagged.

    It is built again. Where that cannot be done and it may hold such rows, it is withdrawn.
    """
    build, evidence = (
        release.manifests.read_if_sound(Build),
        Evidence.of(release.manifests, swept.info),
    )
    stale = (
        [n for n, c in build.configs.items() if c.evidence not in (None, evidence.digest)]
        if build
        else []
    )
    if not build or not stale:
        return
    is_same = build.source.has_rows_of(swept.info)
    withdrawn = {}
    for name in stale:
        try:
            require(is_same, "The rows have changed.")
            wanted, seed = configs_as_built(build, [name], are_named=True), build.configs[name].seed
            survey = Survey(wanted.shapers)
            again = sweep(swept.corpus, [survey], "Choosing rows")
            again = again.with_info(swept.info)
            write_configs(
                release,
                again,
                plan_configs(survey, again, release.manifests, None, seed),
                wanted,
                seed,
            )
            release.notify(f"{name} was built again, to follow this audit.")
        except GlanError as error:
            if audit.flagged_rows and (
                not is_same or _holds_flagged_rows(release, build.configs[name], audit)
            ):
                withdrawn[name] = "an audit flagged rows that it may hold. Run `glan refresh`"
                release.notify(f"{name} was withdrawn, since it may hold flagged rows. {error}")
    build = release.manifests.read(Build) or build
    configs = {name: config for name, config in build.configs.items() if name not in withdrawn}
    _write_manifest(
        release,
        build.model_copy(update={"configs": configs, "left_out": build.left_out | withdrawn}),
    )
    write_cards(release, only=build.source)


def _holds_flagged_rows(release: Release, config: Config, audit: Contamination) -> bool:
    matches = release.manifests.table(audit, "matches.parquet")
    flagged = to_numpy(matches["row"])[to_numpy(matches["flagged"])]
    paths = (release.find(path) for split in config.splits.values() for path in split.paths())
    return any(
        np.isin(to_numpy(read_parquet(path, ["id"])["id"]), flagged).any() for path in paths if path
    )

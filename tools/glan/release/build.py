"""The configs' files and build.json."""

from collections.abc import Mapping
from contextlib import ExitStack
from itertools import count, groupby
from math import ceil

import numpy as np

from glan.corpus.mixture import Corpus
from glan.corpus.options import Sampling
from glan.corpus.sweep import Scan, Swept
from glan.errors import require, some_of
from glan.kernels.arrays import I64
from glan.manifest.build import Build, Config, File, Split
from glan.manifest.common import Method, SourceInfo, versions
from glan.manifest.contamination import Contamination
from glan.manifest.duplicates import Duplicates
from glan.manifest.io import manifest_files
from glan.release.folder import Release
from glan.release.plans import Plans, own_dedup, plan_configs
from glan.release.removed import Removed, examples_of, remove_lines, write_removed
from glan.release.steps import SkippableStep
from glan.release.wanted import Wanted
from glan.shape.configs import CONFIGS
from glan.shape.select import Plan, Survey
from glan.shape.stream import SplitStream
from glan.tables.parquet import SplitWriter

FILE_ROWS = 100_000
_FILES_PER_CONFIG = 4
"""A larger corpus gets larger files, since the Hub advises under 100 in one commit."""


class BuildStep(SkippableStep[Build]):
    name = "build"
    rests_on = ("dedup", "audit")

    def __init__(
        self,
        release: Release,
        corpus: Corpus,
        sampling: Sampling,
        wanted: Wanted,
        follows_dedup: bool = False,
    ) -> None:
        super().__init__(release, corpus, sampling)
        self._wanted = wanted
        self._follows_dedup = follows_dedup

    def inputs(self) -> object:
        evidence = (f"manifests/{kind.file}" for kind in (Contamination, Duplicates))
        return [
            [(shaper.recipe.name, shaper.described()) for shaper in self._wanted.shapers],
            list(map(self.release.files.get, evidence)),
        ]

    def stored(self) -> Build:
        return self.release.manifests.required(Build)

    def start(self) -> list[Scan]:
        self._survey = Survey(self._wanted.shapers)
        needs_clusters = any(shaper.recipe.needs_clusters for shaper in self._wanted.shapers)
        is_needed = needs_clusters and not self._follows_dedup
        self._dedup = own_dedup(self.corpus, is_needed, self.release.manifests)
        return [self._survey, *filter(None, [self._dedup])]

    def write(self, swept: Swept) -> Build:
        release, seed = self.release, self.sampling.seed
        before = release.manifests.read_if_sound(Build)
        plans = plan_configs(self._survey, swept, release.manifests, self._dedup, seed)
        build = _write_configs(release, swept, plans, self._wanted, seed)
        for name in plans.made:
            release.notes.configs[name] = self._wanted.places(name, release.root)
        if before and (gone := [name for name in before.configs if name not in build.configs]):
            release.notify(f"Removed the configs that this command did not build: {some_of(gone)}.")
        return build


def _write_configs(
    release: Release, swept: Swept, plans: Plans, wanted: Wanted, seed: int
) -> Build:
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
            flags=wanted.given[name].as_flags(),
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
        and earlier.configs[n].flags == configs[n].flags
        and earlier.method.seed == seed
        for n in plans.made
    )
    shared = wanted.shared.as_flags() if wanted.shared else None
    build = Build(
        source=source,
        method=Method(seed=seed, versions=versions("pyarrow")),
        flags=earlier.flags if earlier and is_unchanged else shared,
        configs={name: configs[name] for name in CONFIGS if name in configs},
        left_out={name: why for name, why in left_out.items() if name not in configs},
    )
    removed = {name: Removed(plan.rules, plan.flagged_as) for name, plan in plans.made.items()}
    write_removed(release, source, removed, plans.leaks)
    write_build(release, build)
    return build


def write_build(release: Release, build: Build) -> None:
    """The manifest. The files and lines of any config that it lacks go."""
    release.remove("data/", but=[file.path for file in build.files()])
    remove_lines(release, CONFIGS.keys() - build.configs.keys())
    release.write_all(manifest_files(build))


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

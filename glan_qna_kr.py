"""GLAN-QnA-KR for `datasets`: the schema, the named configs, the builder and `load`.

    import glan_qna_kr
    rows = glan_qna_kr.load("tag-masked", max_answer_chars=2000, levels=[100, 900])

With this project installed, `datasets` 3.6 also loads the file as a script.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any

import datasets
import numpy as np
import pyarrow as pa

from glan.corpus.options import SourceOptions
from glan.corpus.reader import Corpus, Scan
from glan.dedup.options import DedupOptions
from glan.dedup.scan import DedupScan
from glan.errors import require
from glan.files import code_digest, digest_of, quick_digest
from glan.flags import take_flags
from glan.kernel import Array
from glan.manifest.duplicates import Duplicates
from glan.manifest.evidence import Evidence, cluster_labels
from glan.manifest.io import Manifests
from glan.runtime import Runtime
from glan.shape.options import TEST_SHARE, Recipe, ShapeOptions
from glan.shape.plan import Plan, Survey
from glan.shape.shaper import Shaper
from glan.shape.stream import split_tables
from glan.tables.source import open_listing

FEATURES = datasets.Features(
    {
        "question": datasets.Value("string"),
        "subject": datasets.Value("string"),
        "level": datasets.Value("int64"),
        "subtopics": datasets.Value("string"),
        "answer": datasets.Value("string"),
    }
)

MAX_ANSWER_CHARS = 4096

CONFIGS = {
    recipe.name: recipe
    for recipe in (
        Recipe("raw"),
        Recipe("answer-clipped", ShapeOptions(max_answer_chars=MAX_ANSWER_CHARS)),
        Recipe("answer-bucketed", bucketed=True),
        Recipe("tag-masked", ShapeOptions(tags="mask")),
        Recipe("level-stratified", ShapeOptions(stratify="level")),
        Recipe(
            "sft",
            ShapeOptions(
                max_answer_chars=MAX_ANSWER_CHARS,
                overlong="drop",  # a cut answer teaches a model to stop early
                drop_leaks=True,
                drop_repeats=True,
                drop_refusals=True,
                drop_loops=True,
                drop_unfinished=True,
                test_share=TEST_SHARE,
            ),
            chat=True,
        ),
    )
}


def recipe_named(name: str) -> Recipe:
    require(
        name in (*CONFIGS, "default"), f"There is no config {name!r}. Use {', '.join(CONFIGS)}."
    )
    return CONFIGS.get(name, CONFIGS["raw"])


def manifests_of(corpus: Corpus, release: Any = None) -> Manifests | None:
    """Those of `release`, or else the source's own."""
    listing = corpus.source.listing if release is None else open_listing(release)[0]
    return Manifests(listing.label, listing.find) if listing else None


class Planner:
    """Sweep the corpus with `scans`, then call `plans`."""

    def __init__(self, corpus: Corpus, shapers: Sequence[Shaper], seed: int) -> None:
        self._corpus, self._seed = corpus, seed
        self._surveys = [Survey(shaper) for shaper in shapers]
        self._dedup: DedupScan | None = None

    def scans(self, expect_duplicates: bool) -> list[Scan]:
        """If no manifest will give the duplicates, the same read finds them."""
        if not expect_duplicates and any(s.shaper.recipe.needs_clusters for s in self._surveys):
            self._dedup = DedupScan(self._corpus, DedupOptions(), self._seed)
        return [*self._surveys, *filter(None, [self._dedup])]

    def plans(self, evidence: Evidence) -> tuple[dict[str, Plan], dict[str, str]]:
        """A plan for each config that can be made, and for each other one the reason."""
        source, plans, left_out = self._corpus.info, {}, {}
        clusters = evidence.clusters()
        for survey in self._surveys:
            recipe, obstacle = survey.shaper.recipe, survey.obstacle(source)
            if recipe.options.drop_leaks and not (evidence.audit and evidence.duplicates):
                obstacle = (
                    "it needs a full-protocol audit and dedup of these very rows. "
                    "Run `glan refresh`, then give its folder as the release"
                )
            if obstacle:
                left_out[recipe.name] = obstacle
                continue
            if clusters is None and recipe.needs_clusters:
                clusters = self._find_clusters()
            labels = np.arange(source.rows) if clusters is None else clusters
            leaked = evidence.leaked(labels) if recipe.options.drop_leaks else None
            plan = survey.plan(source, leaked, labels, self._seed)
            if plan.splits:
                plans[recipe.name] = plan
            else:
                removed = ", ".join(f"{rule} {rows:,}" for rule, rows in plan.removed.items())
                left_out[recipe.name] = f"its rules remove every row ({removed})"
        return plans, left_out

    def _find_clusters(self) -> Array:
        if self._dedup is None:
            self._dedup = DedupScan(self._corpus, DedupOptions(), self._seed)
            self._corpus.sweep([self._dedup], "Finding duplicates")
        _, tables = self._dedup.finish(self._corpus.info)
        return cluster_labels(self._corpus.info.rows, tables["clusters.parquet"])


def plan_config(corpus: Corpus, shaper: Shaper, manifests: Manifests | None, seed: int) -> Plan:
    planner, name = Planner(corpus, [shaper], seed), shaper.recipe.name
    expected = manifests is not None and manifests.has(Duplicates)
    source = corpus.sweep(planner.scans(expected), "Choosing rows")
    plans, left_out = planner.plans(Evidence(manifests, source))
    require(name in plans, f"{name} cannot be made: {left_out.get(name)}.")
    return plans[name]


class GlanQnaKr(datasets.ArrowBasedBuilder):  # type: ignore[misc]
    """Takes `source`, `release`, `seed`, and any source or builder option, as keywords."""

    BUILDER_CONFIGS = [datasets.BuilderConfig(name) for name in CONFIGS]  # noqa: RUF012
    DEFAULT_CONFIG_NAME = "raw"

    def __init__(
        self,
        *,
        config_name: str | None = None,
        source: Any = None,
        release: Any = None,
        seed: int = 0,
        **keywords: Any,
    ) -> None:
        options, reading = take_flags(keywords, ShapeOptions), take_flags(keywords, SourceOptions)
        self._shaper = Shaper(recipe_named(config_name or "raw").with_options(options))
        self._corpus, self._seed = Corpus.open(source, reading, take_flags(keywords, Runtime)), seed
        self._manifests = manifests_of(self._corpus, release)
        # Without this, the cache of `datasets` outlives changes to code, options and data.
        keywords["hash"] = self._cache_key()
        super().__init__(config_name=self._shaper.recipe.name, **keywords)

    def _cache_key(self) -> str:
        names = ("manifests/duplicates.json", "manifests/contamination.json")
        found = [self._manifests.find(name) for name in names] if self._manifests else []
        return digest_of(
            code_digest(),
            self._corpus.identity(),
            [path and quick_digest(path) for path in found],
            [self._shaper.recipe.name, self._shaper.described(), self._seed],
        )

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(
            description="A Korean instruction corpus, shaped by glan-qna-kr."
        )

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        self._plan = plan_config(self._corpus, self._shaper, self._manifests, self._seed)
        if lacking := self._plan.untranslated:
            warnings.warn(
                f"The glossary lacks {len(lacking):,} tags: {', '.join(lacking[:20])}", stacklevel=1
            )
        self.info.features = datasets.Features.from_arrow_schema(self._plan.schema)
        return [datasets.SplitGenerator(split, {"split": split}) for split in self._plan.splits]

    def _generate_tables(self, split: str) -> Iterator[tuple[int, pa.Table]]:
        yield from enumerate(split_tables(self._corpus, self._plan, split, f"Writing {split}"))


def load(
    name: str = "raw",
    *,
    source: Any = None,
    release: Any = None,
    split: str | None = None,
    cache_dir: str | None = None,
    **options: Any,
) -> Any:
    """A config as a DatasetDict, or one `split` of it as a Dataset.

    `source` is a path, a Hub id, a Dataset or a DataFrame, and defaults to the published corpus.
    `release` is the folder or repo whose audit and dedup `sft` relies on. `options` are those of
    `ShapeOptions` and `SourceOptions`, and `seed`.
    """
    known = {"seed"} | {
        f.name for kind in (ShapeOptions, SourceOptions, Runtime) for f in fields(kind)
    }
    require(
        options.keys() <= known,
        f"load() has no option {', '.join(sorted(options.keys() - known))}.",
    )
    builder = GlanQnaKr(
        config_name=name, source=source, release=release, cache_dir=cache_dir, **options
    )
    builder.download_and_prepare()
    return builder.as_dataset(split=split)

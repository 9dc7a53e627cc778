"""GLAN-QnA-KR for `datasets`: the schema, the named configs, the builder and `load`.

    import glan_qna_kr
    rows = glan_qna_kr.load("tag-masked", max_answer_chars=2000, levels=[100, 900])

With this project installed, `datasets` 3.6 also loads the file as a script.
"""

import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import datasets
import pyarrow as pa

from glan.commands.common import OnCorpus, taking
from glan.corpus.options import Seeded
from glan.digests import code_digest, digest_of, quick_digest
from glan.errors import some_of
from glan.options import Options, Place, from_keywords
from glan.release.plans import manifests_of, plan_one
from glan.shape.configs import CONFIGS, recipe_named
from glan.shape.options import ShapeOptions
from glan.shape.shaper import Shaper
from glan.shape.stream import split_tables

__all__ = ["CONFIGS", "FEATURES", "GlanQnaKr", "load"]

FEATURES = datasets.Features(
    {
        "question": datasets.Value("string"),
        "subject": datasets.Value("string"),
        "level": datasets.Value("int64"),
        "subtopics": datasets.Value("string"),
        "answer": datasets.Value("string"),
    }
)


@dataclass(frozen=True, kw_only=True)
class _Building(OnCorpus, ShapeOptions, Seeded):
    """The builder's own keywords."""

    release: Place | None = None


@dataclass(frozen=True)
class _Named(Options):
    name: str = "raw"


@dataclass(frozen=True, kw_only=True)
class _Loading(_Building, _Named):
    """A config as a DatasetDict, or one `split` of it as a Dataset.

    `name` is the config. `source` is a path, a Hub id, a Dataset, a DataFrame or a list of them,
    and defaults to the published corpus. `release` is the folder or repo whose audit and dedup
    `sft` relies on. `cache_dir` is that of `datasets`. The other keywords are the flags of
    `glan build`.
    """

    split: str | datasets.Split | None = None
    cache_dir: Place | None = None


class GlanQnaKr(datasets.ArrowBasedBuilder):  # type: ignore[misc]
    """Takes `source`, `release`, `seed`, and any source or builder option, as keywords."""

    BUILDER_CONFIGS = [datasets.BuilderConfig(name) for name in CONFIGS]  # noqa: RUF012
    DEFAULT_CONFIG_NAME = "raw"

    def __init__(self, *, config_name: str | None = None, **keywords: Any) -> None:
        options = from_keywords(
            _Building, {each.name: keywords.pop(each.name, None) for each in fields(_Building)}
        )
        recipe = recipe_named(config_name or "raw").with_options(options.narrowed(ShapeOptions))
        self._shaper, self._seed = Shaper(recipe), options.seed
        self._corpus = options.open_corpus()
        self._manifests = manifests_of(self._corpus, options.release)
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
        swept, plan = plan_one(self._corpus, self._shaper, self._manifests, self._seed)
        if lacking := plan.untranslated:
            warnings.warn(
                f"The glossary lacks {len(lacking):,} tags: {some_of(lacking, 20)}", stacklevel=1
            )
        self.info.features = datasets.Features.from_arrow_schema(plan.schema)
        self._tables = partial(split_tables, swept, plan)
        return [datasets.SplitGenerator(split, {"split": split}) for split in plan.splits]

    def _generate_tables(self, split: str) -> Iterator[tuple[int, pa.Table]]:
        yield from enumerate(self._tables(split))


@taking(_Loading)
def load(options: _Loading) -> datasets.DatasetDict | datasets.Dataset:
    cache_dir = options.cache_dir and os.fspath(options.cache_dir)
    builder = GlanQnaKr(config_name=options.name, cache_dir=cache_dir, **options.values(_Building))
    builder.download_and_prepare()
    return builder.as_dataset(split=options.split)

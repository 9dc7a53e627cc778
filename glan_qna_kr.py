"""GLAN-QnA-KR for `datasets`: the schema, the named configs, the builder and `load`.

    import glan_qna_kr
    rows = glan_qna_kr.load("tag-masked", max_answer_chars=2000, levels=[100, 900])

With this project installed, `datasets` 3.6 also loads the file as a script.
"""

import warnings
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

import datasets
import pyarrow as pa

from glan.corpus.options import SourceOptions
from glan.corpus.reader import Corpus
from glan.errors import require
from glan.files import code_digest, digest_of, quick_digest
from glan.flags import take_flags
from glan.planner import manifests_of, plan_config
from glan.runtime import Runtime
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

"""glan export"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from glan.commands.common import OnCorpus, taking
from glan.corpus.options import Seeded
from glan.errors import require
from glan.options import Place
from glan.shape.configs import recipe_named
from glan.shape.options import Format, ShapeOptions

if TYPE_CHECKING:
    from glan.manifest.build import Example
    from glan.manifest.common import SourceInfo


@dataclass(frozen=True, kw_only=True)
class Export(OnCorpus, ShapeOptions, Seeded):
    """Write a config as JSON Lines or Parquet, in a trainer's format."""

    format: Annotated[Format, "The form of each row."]
    out: Annotated[Place, "A .jsonl or .parquet file."]
    config: Annotated[str, "The config to start from."] = "sft"
    release: Annotated[
        Place | None, "The folder or repo with the audit that sft needs. The default is the source."
    ] = None
    split: Annotated[
        str | None, "The split to write. The default is all that are for training."
    ] = None

    def wants(self, split: str) -> bool:
        return split == self.split if self.split else split not in ("validation", "test")


@dataclass(frozen=True)
class ExportResult:
    out: Path
    rows: int
    removed: dict[str, int]
    """Rows by the rule that removed them."""
    other_splits: dict[str, int]
    clipped_rows: int
    trimmed_rows: int
    """Rows of any split that lost a stray end-of-text token."""
    untranslated_tags: list[str]
    examples: "dict[str, list[Example]]"
    source: "SourceInfo"


@taking(Export)
def export(options: Export) -> ExportResult:
    from glan.release.export import output_file, write_tables
    from glan.release.plans import manifests_of, plan_one
    from glan.release.removed import examples_of
    from glan.shape.shaper import Shaper
    from glan.shape.stream import split_tables

    path = Path(options.out).expanduser()
    require(path.suffix.lower() in (".jsonl", ".parquet"), "--out must end in .jsonl or .parquet.")
    as_json = path.suffix.lower() == ".jsonl"
    recipe = replace(recipe_named(options.config), format=options.format, as_json=as_json)
    shaper = Shaper(recipe.with_options(options.narrowed(ShapeOptions)))
    corpus = options.open_corpus()
    with output_file(path, corpus) as draft:
        swept, plan = plan_one(corpus, shaper, manifests_of(corpus, options.release), options.seed)
        chosen = {name: ids for name, ids in plan.splits.items() if options.wants(name)}
        require(
            chosen,
            f"{options.config} has no split {options.split or 'train'}, only "
            f"{', '.join(plan.splits)}. To train on a source's test rows, name them with "
            "--source-split.",
        )
        tables = (table for name in chosen for table in split_tables(swept, plan, name))
        write_tables(draft, tables, as_json)
    return ExportResult(
        out=path,
        rows=sum(map(len, chosen.values())),
        removed=plan.removed,
        other_splits={name: len(ids) for name, ids in plan.splits.items() if name not in chosen},
        clipped_rows=sum(int(plan.clipped[ids].sum()) for ids in chosen.values()),
        trimmed_rows=plan.trimmed_rows,
        untranslated_tags=plan.untranslated,
        examples=examples_of(swept, plan.rules),
        source=swept.info,
    )

"""A config's columns."""

import pyarrow as pa

from glan.corpus.roles import FIVE, IMAGES
from glan.manifest.common import SourceInfo
from glan.shape.columns import Types
from glan.shape.options import Recipe
from glan.shape.turns import Trait, format_columns
from glan.tables.records import column_key


def schema_of(
    recipe: Recipe, source: SourceInfo, others: Types, traits: Trait
) -> tuple[pa.Schema, dict[str, str]]:
    """The schema; and for each of the source's other columns in it, its name in `raw`."""
    if recipe.format:
        types = format_columns(recipe.format, traits)
        types |= {"tools": pa.string()} if Trait.TOOLS in traits else {}
        origins = {n: n for n in others if column_key(n) in IMAGES and Trait.IMAGE_COLUMN in traits}
        return pa.schema(
            types | {name: others[name].kind for name in origins} | {"id": pa.int64()}
        ), origins
    five = {
        name: pa.int64() if name == "level" else pa.string()
        for name in FIVE
        if name in source.roles
    }
    derived = {} if recipe.is_raw else {"id": pa.int64()}
    if recipe.clips:
        derived |= {"clipped": pa.bool_(), "length_bucket": pa.string()}
    if recipe.options.domain_map is not None:
        derived["domain"] = pa.string()
    origins = {}
    for origin in source.columns:
        # A shaped config leaves out `output` and the like, which are its answer before shaping.
        if origin not in five and (recipe.is_raw or origin not in source.spoken_columns):
            name = origin
            while name in derived or (name != origin and name in others):
                name = f"source_{name}"
            origins[name] = origin
    kinds = {name: others[origin].kind for name, origin in origins.items()}
    kinds = {name: pa.string() if kind == pa.null() else kind for name, kind in kinds.items()}
    return pa.schema(five | kinds | derived), origins

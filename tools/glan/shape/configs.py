"""The named configs."""

from glan.errors import require
from glan.shape.options import TEST_SHARE, Recipe, ShapeOptions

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
            format="prompt-completion",
        ),
    )
}


def recipe_named(name: str) -> Recipe:
    require(
        name in (*CONFIGS, "default"), f"There is no config {name!r}. Use {', '.join(CONFIGS)}."
    )
    return CONFIGS.get(name, CONFIGS["raw"])

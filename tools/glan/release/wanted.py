"""The configs that a command asks for, each with its options."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from glan.corpus.mixture import Corpus
from glan.errors import require
from glan.manifest.build import Build
from glan.options import flag, listed
from glan.release.folder import Release
from glan.release.inherit import pushed_build
from glan.release.notes import path_of, place_of
from glan.shape.configs import CONFIGS, recipe_named
from glan.shape.options import ShapeOptions
from glan.shape.shaper import Shaper

_MAPS = ("domain_map", "tag_map")
_MAY_BE_LOCAL = (*_MAPS, "tokenizer")


class Wanted(NamedTuple):
    shapers: list[Shaper]
    given: dict[str, ShapeOptions]
    """By config."""
    shared: ShapeOptions | None
    """What all were given at once. None if they were named, or each has its own."""
    are_named: bool
    """Then the source's other configs stay, and one that cannot be made is an error."""

    def places(self, config: str, root: Path) -> dict[str, str]:
        """Of the local files that its options name."""
        values = {name: getattr(self.given[config], name) for name in _MAY_BE_LOCAL}
        return {
            name: place_of(value, root)
            for name, value in values.items()
            if isinstance(value, str | os.PathLike) and Path(value).expanduser().exists()
        }


def _wanted(
    given: Mapping[str, ShapeOptions], shared: ShapeOptions | None, are_named: bool
) -> Wanted:
    shapers = [Shaper(CONFIGS[name].with_options(own)) for name, own in given.items()]
    return Wanted(shapers, dict(given), shared, are_named)


def wanted_configs(
    release: Release, corpus: Corpus, configs: str | Sequence[str], options: ShapeOptions
) -> Wanted:
    """Named configs take every option. With none named, each takes those that fit it.

    With no config or option given, a repo's configs are built as they were pushed.
    """
    names, options = listed(configs), options.narrowed(ShapeOptions)
    if not (names or options.given) and (pushed := pushed_build(corpus)):
        return configs_as_built(release, pushed, list(CONFIGS), are_named=False)
    recipes = [recipe_named(name) for name in names] or list(CONFIGS.values())
    require(
        not options.given or not all(recipe.is_raw for recipe in recipes),
        f"raw is the source as it is, so it takes no {flag(next(iter(options.given), ''))}.",
    )
    own = {r.name: options if names and not r.is_raw else r.fitting(options) for r in recipes}
    return _wanted(own, None if names else options, bool(names))


def configs_as_built(
    release: Release, build: Build, names: Sequence[str], are_named: bool
) -> Wanted:
    """With the flags that they were built with. Raises if a map of theirs has gone or changed."""
    given = {}
    for name in names:
        flags: dict[str, Any] = dict(build.configs[name].flags) if name in build.configs else {}
        places = release.notes.configs.get(name, {})
        for option in flags.keys() & _MAPS:
            require(
                option in places, f"{name} was built with {flag(option)}. Give that file again."
            )
        flags |= {option: path_of(places[option], release.root) for option in flags.keys() & places}
        given[name] = ShapeOptions(**flags)
    shared = None if are_named or build.flags is None else ShapeOptions(**build.flags)
    wanted = _wanted(given, shared, are_named)
    for name, shaper in zip(names, wanted.shapers, strict=True):
        for option in given[name].given.keys() & _MAPS:
            require(
                shaper.described()[option] == build.configs[name].options[option],
                f"The file for {flag(option)} has changed since {name} was built. Give it again.",
            )
    return wanted

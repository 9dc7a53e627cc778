"""Entries that say where a benchmark is and how to read it: ours, or a user's."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from glan.errors import GlanError, first_line, first_problem, require
from glan.files import bundled_yaml
from glan.options import listed
from glan.tables.records import column_key

SUITES = ("korean", "english")
Names = Annotated[tuple[str, ...], BeforeValidator(listed)]
"""One name or a list of them."""


class Layout(BaseModel):
    """Which columns hold which part of an item. What is not given is found by its usual name."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, coerce_numbers_to_str=True
    )

    stem: Names = ()
    passage: str | None = None
    options: Names = ()
    answer: str | None = None
    solution: str | None = None
    answer_from: Literal[0, 1] | None = None
    headings: dict[str, Literal["stem", "passage", "drop"]] = {}
    subset: str | None = None
    """Its name, or a pattern with `*` and `?` for several."""
    paper: dict[str, Any] = {}

    @property
    def required(self) -> frozenset[str]:
        return frozenset(map(column_key, filter(None, (*self.stem, self.passage, *self.options))))


class Entry(Layout):
    repo: str | None = None
    path: str | None = None
    revision: str | None = None
    configs: Names = ()
    skip: Names = ()
    split: str | None = None
    """The default is test, or else whatever there is."""
    subsets: int = 1
    encoding: str | None = None
    suite: str | None = None
    gated: bool = False
    sets: dict[str, Layout] = {}

    def layouts(self, name: str) -> dict[str, Layout]:
        return self.sets or {name: self}


@cache
def catalogue() -> dict[str, Entry]:
    entries = bundled_yaml("glan.audit.benchmarks", "benchmarks.yaml")
    return {name: Entry(**{"split": "test"} | entry) for name, entry in entries.items()}


def suite(name: str) -> list[str]:
    return [member for member, entry in catalogue().items() if entry.suite == name]


def published_layouts() -> list[Layout]:
    return [
        layout for name, entry in catalogue().items() for layout in entry.layouts(name).values()
    ]


def read_entries(path: Path) -> dict[str, Entry]:
    """A user's file. A `path` in it is relative to the file."""
    try:
        content = yaml.safe_load(path.read_bytes())
        require(content and isinstance(content, dict), f"{path} names no benchmark.")
        entries = {str(name): Entry.model_validate(entry) for name, entry in content.items()}
    except OSError as error:
        raise GlanError(f"{path} cannot be read: {error.strerror}.") from error
    except (yaml.YAMLError, ValidationError, RecursionError) as error:
        fault = first_problem(error) if isinstance(error, ValidationError) else first_line(error)
        raise GlanError(
            f"{path} is no list of benchmarks ({fault}). An entry's keys are "
            f"{', '.join(Entry.model_fields)}."
        ) from error
    for name, entry in entries.items():
        require(bool(entry.repo) != bool(entry.path), f"{path}: give {name} a repo or a path.")
        if entry.path:
            beside = path.parent / Path(entry.path).expanduser()
            place = beside if beside.exists() else entry.path
            entries[name] = entry.model_copy(update={"path": str(place)})
    return entries

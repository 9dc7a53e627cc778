"""How an option is declared: once, as a field of a frozen dataclass, with its help in `Annotated`.

    threshold: Annotated[float, "The Jaccard at which questions are near duplicates."] = 0.9

The command line's flag, the keyword in `glan.api` and the card's reproduce line follow from it.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sized
from dataclasses import MISSING, dataclass, fields
from enum import Enum
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from glan.errors import require

Place = str | os.PathLike[str]
Data = Place | Sized
"""A path or Hub id, or rows in memory: a Dataset, a DataFrame, an Arrow table, a list of dicts."""

Group = TypeVar("Group", bound="Options")
_SCALARS: dict[Any, tuple[type, str]] = {
    bool: (Integral, "true or false"),
    int: (Integral, "an integer"),
    float: (Real, "a number"),
    str: (str, "text"),
}


class Typed(Enum):
    """How a list is typed at the command line. Any list also takes its flag repeated."""

    COMMAS = "with commas between"
    SPACES = "with commas or spaces between"


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options. A subclass checks its own, after calling `super().__post_init__()`."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value, kinds = getattr(self, field.name), list(alternatives(field.type))
            if value is None or len(kinds) > 1:
                continue
            if get_origin(kinds[0]) is Literal:
                choices = get_args(kinds[0])
                require(value in choices, f"{flag(field.name)} must be {' or '.join(choices)}.")
            elif kinds[0] in _SCALARS:
                accepted, wording = _SCALARS[kinds[0]]
                require(isinstance(value, accepted), f"{flag(field.name)} must be {wording}.")

    def values(self, group: type["Options"]) -> dict[str, Any]:
        """The values of one group, out of a command that has several."""
        return {field.name: getattr(self, field.name) for field in fields(group)}

    def narrowed(self, group: type[Group]) -> Group:
        return group(**self.values(group))


def alternatives(annotation: Any) -> Iterator[Any]:
    """The types that an option may have, other than None."""
    origin = get_origin(annotation)
    if origin is Annotated:
        yield from alternatives(get_args(annotation)[0])
    elif origin in (Union, UnionType):
        for member in get_args(annotation):
            yield from alternatives(member)
    elif annotation is not NoneType:
        yield annotation


def from_keywords(kind: Callable[..., Group], keywords: Mapping[str, Any]) -> Group:
    """Options from a caller's keywords. None stands for the default."""
    known = {field.name: field for field in fields(kind)}  # type: ignore[arg-type]
    unknown = keywords.keys() - known
    require(not unknown, f"Unknown option: {', '.join(sorted(unknown))}.")
    given = {name: value for name, value in keywords.items() if value is not None}
    missing = [name for name in known.keys() - given if known[name].default is MISSING]
    require(not missing, f"Give {' and '.join(map(flag, sorted(missing)))}.")
    return kind(**given)


def listed(value: Any) -> list[Any]:
    """One value or several, as a list. A list of dicts is one value: rows in memory."""
    if isinstance(value, list | tuple | set | range):
        return [value] if value and isinstance(next(iter(value)), Mapping) else list(value)
    return [] if value is None else [value]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")

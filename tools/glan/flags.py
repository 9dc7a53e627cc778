"""Keywords into the frozen options beside each step, so that each flag is declared once."""

from dataclasses import fields
from typing import Any, TypeVar

Options = TypeVar("Options")


def take_flags(flags: dict[str, Any], kind: type[Options]) -> Options:
    """Remove the keywords that are fields of `kind`, and build it. None stands for the default."""
    taken = {field.name: flags.pop(field.name, None) for field in fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: value for name, value in taken.items() if value is not None})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")

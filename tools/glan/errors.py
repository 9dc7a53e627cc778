"""The one error type, whose message tells a user what to change."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class GlanError(Exception):
    """A command could not run. The command line prints the message and exits with 2."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise GlanError(message)


def harmless(text: str) -> str:
    """Text without the control characters that would drive a terminal."""
    return _CONTROLS.sub("?", text)


def some_of(names: Iterable[object], most: int = 10) -> str:
    """A list for a message: "a, b and 3 more"."""
    every = [str(name) for name in names]
    return ", ".join(every[:most]) + (f" and {len(every) - most:,} more" if every[most:] else "")


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit inside one of our messages."""
    return (str(error).strip() or type(error).__name__).splitlines()[0][:300].rstrip(".")


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise GlanError(
            f"{purpose} needs the `{extra}` extra ({first_line(error)}). "
            f'In a clone of the project, run: pip install ".[{extra}]"'
        ) from error


def first_problem(error: Any) -> str:
    """Where a pydantic ValidationError first found fault, and what it was."""
    problem = error.errors()[0]
    return f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"

"""The one error type, whose message tells a user what to change."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class GlanError(Exception):
    """A command could not run. The command line prints the message and exits with 2."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise GlanError(message)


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

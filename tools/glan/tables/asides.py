"""Text in a source that belongs to no row: a title, a sheet of notes, a file's metadata.

It is no part of any config. But it stays in a cleaned file, so the audit reads it too.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Aside:
    """A reader gives these among its shards."""

    what: str
    """As a message names it: "the notes in sheet 'A'"."""
    read: Callable[[], object]
    """Gives a text, or lists and objects of texts. Only an audit calls it."""
    is_expected: bool = False
    """Such as a header. Nobody would take it for rows, so the summary does not name it."""


class Placed(NamedTuple):
    file: str
    """The name of the file that has it."""
    aside: Aside

    def __str__(self) -> str:
        return f"{self.file} ({self.aside.what})"


def texts_in(value: object) -> Iterator[str]:
    """Every text and key in a JSON-like value, in order."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, Mapping):
            pending += reversed([part for pair in value.items() for part in pair])
        elif isinstance(value, list | tuple):
            pending += reversed(value)


def has_words(text: str) -> bool:
    """False for a name, an id or a number."""
    return " " in text.strip() or not text.isascii()

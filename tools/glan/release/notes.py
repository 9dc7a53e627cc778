"""What a folder remembers that no manifest may hold, such as where its inputs lie on this machine.

The notes stay out of git and out of a push. Without them, a command asks for what it lacks.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ConfigDict

NOTES = ".glan/notes.json"


class _Notes(BaseModel):
    model_config = ConfigDict(defer_build=True)


class StepNotes(_Notes):
    key: str
    """A digest of the inputs that it last ran on."""
    files: dict[str, str]


class SourceNotes(_Notes):
    places: dict[str, str | None]
    """By each name that it has had, such as a file's and that of the repo it was pushed to."""
    fingerprint: str
    sample: list[int]
    """The lowest of its rows' hashes, by which it is known after an edit."""


class BenchmarkNotes(_Notes):
    place: str | None
    encoders: list[str]
    """A Hub id or a place for each."""
    asides: str
    """A digest of the text outside the rows that was audited."""
    clean_cards: list[str] = []
    """Digests of the sources' cards that were audited, and quote no item."""


class Notes(_Notes):
    """Each place is relative to the folder, so that both can move together."""

    steps: dict[str, StepNotes] = {}
    corpus: str | None = None
    """The fingerprint of the corpus that `sources` describes."""
    sources: dict[str, SourceNotes] = {}
    benchmarks: dict[str, BenchmarkNotes] = {}
    configs: dict[str, dict[str, str]] = {}
    """For each config, the places of the files that its options name."""

    @classmethod
    def read(cls, root: Path) -> "Notes":
        with suppress(OSError, ValueError):
            return cls.model_validate(json.loads((root / NOTES).read_bytes()))
        return cls()

    def to_bytes(self) -> bytes:
        # Through json, since a path may hold bytes that are no UTF-8.
        return json.dumps(self.model_dump()).encode()


def place_of(path: str | os.PathLike[str], root: Path) -> str:
    """It starts with a dot, unlike a Hub id."""
    absolute = Path(path).expanduser().resolve()
    try:
        return f"./{os.path.relpath(absolute, root.resolve())}"
    except ValueError:  # on another of Windows' drives
        return str(absolute)


def path_of(place: str, root: Path) -> Path:
    return (root.resolve() / place).resolve()

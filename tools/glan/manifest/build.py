"""build.json."""

from typing import Annotated, Any, ClassVar

from pydantic import StringConstraints

from glan.manifest.common import Manifest, Method, Model

DATA_PATH = r"^data/[a-z-]+/[a-z]+-\d{5}-[0-9a-f]{12}\.parquet$"


class File(Model):
    path: Annotated[str, StringConstraints(pattern=DATA_PATH)]
    rows: int
    bytes: int
    sha256: str


class Split(Model):
    rows: int
    files: list[File]


class Config(Model):
    options: dict[str, Any]
    columns: list[str]
    splits: dict[str, Split]
    removed: dict[str, int]
    """Rows by the first rule that removed them."""
    clipped_rows: int
    repeated_rows: int
    """Copies that up-sampling added."""
    untranslated_tags: list[str]
    held_out: str | None
    """A digest of the ids kept out of train."""
    evidence: str | None
    """A digest of the audit and the duplicates that decided which rows to remove."""


class Build(Manifest):
    file: ClassVar[str] = "build.json"
    method: Method
    configs: dict[str, Config]
    left_out: dict[str, str]
    """Configs that could not be made, and why."""

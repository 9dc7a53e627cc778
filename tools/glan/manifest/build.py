"""build.json."""

from typing import Annotated, Any, ClassVar

from pydantic import StringConstraints

from glan.manifest.common import Manifest, Method, Model
from glan.tables.layout import DATA_PATH

REMOVED = "manifests/removed.parquet"


class File(Model):
    path: Annotated[str, StringConstraints(pattern=DATA_PATH)]
    rows: int
    bytes: int
    sha256: str


class Split(Model):
    rows: int
    files: list[File]
    existing: list[str] = []
    """In a repo that is also the source, its owner's patterns, which stand in for a copy."""

    def paths(self) -> list[str]:
        return self.existing or [file.path for file in self.files]


class Example(Model):
    row: int
    source: str | None = None
    source_row: int | None = None
    text: str
    """Empty for a leak, since a release holds no benchmark text."""


class Config(Model):
    columns: list[str]
    json_columns: list[str] = []
    """Columns of text in which the source's lists and objects stand as JSON."""
    splits: dict[str, Split]
    options: dict[str, Any] = {}
    """All that apply, with maps and the tokenizer as digests."""
    flags: dict[str, Any] = {}
    """Those that the user gave."""
    seed: int = 0
    removed: dict[str, int] = {}
    """Rows by the first rule that removed them."""
    examples: dict[str, list[Example]] = {}
    """For each rule that removed over a fifth of the rows."""
    clipped_rows: int = 0
    trimmed_rows: int = 0
    """Rows from whose answer a stray end-of-text token was removed."""
    repeated_rows: int = 0
    """Copies that up-sampling added."""
    untranslated_tags: list[str] = []
    held_out: str | None = None
    """A digest of the ids kept out of train."""
    evidence: str | None = None
    """A digest of the audit and the duplicates that decided which rows to remove."""


class Build(Manifest):
    file: ClassVar[str] = "build.json"
    method: Method
    flags: dict[str, Any] | None = None
    """The flags of the one command that made every config, if one did."""
    configs: dict[str, Config] = {}
    left_out: dict[str, str] = {}
    """Configs that could not be made, and why."""

    def files(self) -> list[File]:
        return [
            f
            for config in self.configs.values()
            for split in config.splits.values()
            for f in split.files
        ]

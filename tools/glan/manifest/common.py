"""What every manifest holds. No clock time and no local path, so equal inputs give equal bytes."""

import unicodedata
from bisect import bisect_right
from importlib.metadata import version
from typing import ClassVar, Final, Literal

import numpy as np
import pyarrow as pa
from pydantic import BaseModel, ConfigDict

from glan import __version__
from glan.kernels.arrays import I64, to_arrow
from glan.text.texts import strings

FORMAT: Final = 2

Protocol = Literal["full", "paper"]


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, use_attribute_docstrings=True)


class Origin(Model):
    name: str
    """A Hub id, or a file's or folder's own name."""
    revision: str | None


class FileInfo(Model):
    name: str
    first_row: int
    rows: int
    split: str
    roles: list[str]
    encoding: str | None = None
    """Of a text file that is not UTF-8."""


class SourceInfo(Model):
    name: str
    revision: str | None
    rows: int
    fingerprint: str
    """SHA-256 over a hash of each whole row."""
    roles_fingerprint: str
    """The same over each row's question, answer, turns and tags alone."""
    columns: list[str]
    """Those of `raw`."""
    roles: list[str]
    """Those of the five that some row has, and `messages` if there are conversations."""
    spoken_columns: list[str] = []
    """Other columns that the question, the answer or the turns were read from."""
    fields: dict[str, int] | None
    """The texts at each path. None in a manifest from format 1, which read the roles alone."""
    more_fields: int = 0
    """Rare paths that were read, and are not listed."""
    origins: list[Origin]
    files: list[FileInfo]
    original_files: list[int] | None = None
    """Where a release was read: the rows of each file that they first came from."""
    beside_rows: list[str] = []
    """Files, sheets, keys and lines that hold no rows. An audit reads their text all the same."""
    not_read: list[str] = []
    """Files outside the chosen config or split, and files and fields that hold no text."""
    more_not_read: int = 0
    options: dict[str, str] = {}
    """The config, split, column names and encoding that it was read with, where given."""

    def has_rows_of(self, other: "SourceInfo") -> bool:
        if self.fields is None or other.fields is None:
            return self.roles_fingerprint == other.roles_fingerprint
        return self.fingerprint == other.fingerprint

    def file_indexes(self, rows: I64) -> I64:
        """The file that holds each row."""
        return np.searchsorted([file.first_row for file in self.files], rows, "right") - 1

    def rows_in_files(self, rows: I64) -> I64:
        """Each row's position in its own file, from 0."""
        firsts = np.array([file.first_row for file in self.files], np.int64)
        return rows - firsts[self.file_indexes(rows)]

    def address(self, row: int) -> tuple[str, int]:
        """The row's file, and its position there."""
        file = self.files[bisect_right(self.files, row, key=lambda each: each.first_row) - 1]
        return file.name, row - file.first_row

    def file_names(self, rows: I64) -> pa.Array:
        names = strings(file.name for file in self.files).cast(pa.string())
        return names.take(to_arrow(self.file_indexes(rows)))


class Method(Model):
    seed: int
    versions: dict[str, str]


class Manifest(Model):
    file: ClassVar[str]
    format: Literal[2] = FORMAT
    source: SourceInfo


class Histogram(Model):
    """Bin `i` counts values from `edges[i]` up to `edges[i + 1]`."""

    edges: list[float]
    counts: list[int]


def versions(*packages: str) -> dict[str, str]:
    """Whatever can change a figure: our code, Unicode's tables, numpy's sampling, and these."""
    found = {package: version(package) for package in ("numpy", *packages)}
    return {"glan-qna-kr": __version__, "unicode": unicodedata.unidata_version} | found

"""What every manifest holds. No clock time and no local path, so equal inputs give equal bytes."""

import unicodedata
from importlib.metadata import version
from typing import ClassVar, Final, Literal

from pydantic import BaseModel, ConfigDict

from glan import __version__

FORMAT: Final = 1

Protocol = Literal["full", "paper"]


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, use_attribute_docstrings=True)


class SourceInfo(Model):
    name: str
    revision: str | None
    rows: int
    fingerprint: str
    """SHA-256 over a hash of each row's decoded values."""
    columns: list[str]
    options: dict[str, str] = {}
    """The config, split and column names that it was read with, where given."""


class Method(Model):
    seed: int
    versions: dict[str, str]


class Manifest(Model):
    file: ClassVar[str]
    format: Literal[1] = FORMAT
    source: SourceInfo


class Histogram(Model):
    """Bin `i` counts values from `edges[i]` up to `edges[i + 1]`."""

    edges: list[float]
    counts: list[int]


def versions(*packages: str) -> dict[str, str]:
    """Whatever can change a figure: our code, Unicode's tables, numpy's sampling, and these."""
    found = {package: version(package) for package in ("numpy", *packages)}
    return {"glan-qna-kr": __version__, "unicode": unicodedata.unidata_version} | found

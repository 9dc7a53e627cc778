"""What is true of one corpus and cannot be computed from it."""

import os
import re
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from glan.corpus.options import PUBLISHED
from glan.errors import GlanError, first_line, first_problem, require
from glan.manifest.common import SourceInfo
from glan.manifest.io import Manifests
from glan.options import listed

FACTS = "manifests/facts.yaml"
Prose = str | dict[str, str]
"""Markdown, alone or by language."""


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, coerce_numbers_to_str=True)


class OtherCorpus(_Strict):
    name: str
    rows: int
    origin: Prose
    licence: Prose


class Facts(_Strict):
    title: str | None = None
    summary: Prose | None = None
    author: str | None = None
    license: str | list[str] | None = None
    """The Hub's identifier, or several, for the header."""
    license_terms: Prose | None = None
    producer: str | None = None
    producer_terms: Prose | None = None
    synthetic: bool = False
    date: str | None = None
    made: Prose | None = None
    settings: dict[str, Any] = {}
    prompts: dict[str, str] = {}
    intended_use: list[Prose] = []
    limitations: list[Prose] = []
    disclosure: Prose | None = None
    comparison: list[OtherCorpus] = []
    citations: str | None = None


def parse_facts(label: str, data: bytes) -> Facts:
    try:
        return Facts.model_validate(
            yaml.load(data, yaml.BaseLoader) or {}
        )  # `no` and dates stay text
    except ValidationError as error:
        fault = first_problem(error)
    except (yaml.YAMLError, RecursionError) as error:
        fault = first_line(error)
    raise GlanError(
        f"{label} is no facts file ({fault}). Its keys are {', '.join(Facts.model_fields)}."
    )


def read_facts_file(path: str | os.PathLike[str] | None) -> bytes | None:
    if path is None:
        return None
    try:
        data = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise GlanError(f"--facts {path} cannot be read: {error.strerror}.") from error
    require_licence_ids(str(path), parse_facts(str(path), data).license)
    return data


def require_licence_ids(label: str, licence: object) -> None:
    """Their form alone. Only the Hub has its current list, and a push asks it before any write."""
    for each in listed(licence):
        require(
            re.fullmatch(r"[a-z0-9][a-z0-9.+_-]*", str(each)),
            f"{label}: the Hub would reject the licence {each!r}. It takes lower-case ids, such as "
            "cc-by-4.0, apache-2.0 or other. Put other wording under license_terms.",
        )


def facts_of(manifests: Manifests, source: SourceInfo) -> Facts:
    """The release's own, or the bundled ones for the published corpus, or none."""
    if path := manifests.find(FACTS):
        return parse_facts(f"{manifests.label}/{FACTS}", path.read_bytes())
    if source.name == PUBLISHED:
        return parse_facts(
            "The bundled facts", files("glan_card").joinpath("facts.yaml").read_bytes()
        )
    return Facts()

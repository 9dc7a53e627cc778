"""What is true of one corpus and cannot be computed from it."""

import os
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from glan.corpus.options import PUBLISHED
from glan.errors import GlanError, first_line, first_problem
from glan.manifest.common import SourceInfo
from glan.manifest.io import KINDS
from glan.release.folder import Release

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
    license: str | None = None
    """The Hub's identifier, for the header."""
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
    except yaml.YAMLError as error:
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
    parse_facts(str(path), data)
    return data


def store_facts(release: Release, data: bytes | None) -> None:
    """The release keeps a copy, so that `glan card --check` and `glan push` need no flag."""
    if data is not None:
        release.write(FACTS, data)


def drop_facts_of_another(release: Release, source: SourceInfo) -> None:
    """A corpus of another name must not inherit the last one's author or licence."""
    with suppress(GlanError):  # a damaged manifest is about to be replaced
        earlier = next(filter(None, map(release.manifests.read, KINDS)), None)
        if (
            earlier
            and earlier.source.name != source.name
            and earlier.source.fingerprint != source.fingerprint
        ):
            release.remove_others(FACTS, [])


def facts_of(release: Release, source: SourceInfo) -> Facts:
    """The release's own, or the bundled ones for the published corpus, or none."""
    if path := release.find(FACTS):
        return parse_facts(str(release.root / FACTS), path.read_bytes())
    if source.name == PUBLISHED:
        return parse_facts(
            "The bundled facts", files("glan_card").joinpath("facts.yaml").read_bytes()
        )
    return Facts()

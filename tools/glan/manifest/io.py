"""Manifests and their tables, to and from bytes."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import pyarrow as pa
import pyarrow.parquet as pq
import xxhash
from pydantic import ValidationError

from glan.errors import GlanError, first_problem, require
from glan.manifest.addresses import without_addresses
from glan.manifest.build import Build
from glan.manifest.cleaned import Cleaned
from glan.manifest.common import FORMAT, Manifest, SourceInfo
from glan.manifest.contamination import FLAGGED_ITEMS, ITEMS, MATCHES, Contamination
from glan.manifest.duplicates import Duplicates
from glan.manifest.migration import from_format_1, items_of_format_1, matches_of_today
from glan.manifest.stats import Stats
from glan.tables.columnar import read_parquet

Kind = TypeVar("Kind", bound=Manifest)
KINDS: tuple[type[Manifest], ...] = (Stats, Duplicates, Contamination, Build, Cleaned)


def manifest_files(
    manifest: Manifest, tables: dict[str, pa.Table] | None = None
) -> dict[str, bytes]:
    """A manifest and its tables, by their paths in a release."""
    files = {manifest.file: manifest.model_dump_json(indent=2).encode() + b"\n"}
    for name, table in (tables or {}).items():
        files[name] = parquet_bytes(table)
    return {f"manifests/{name}": data for name, data in files.items()}


def parquet_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd")
    return bytes(sink.getvalue())


def table_digest(table: pa.Table) -> str:
    """Of the values alone, so that another version of Parquet's writer changes nothing.

    Addresses follow from the manifest's list of files, so they do not count.
    """
    import pyarrow.csv

    sink = pa.BufferOutputStream()
    pyarrow.csv.write_csv(without_addresses(table), sink)
    return xxhash.xxh3_64_hexdigest(sink.getvalue())


def json_schemas() -> dict[str, str]:
    return {
        kind.file.replace(".json", ".schema.json"): json.dumps(kind.model_json_schema(), indent=2)
        + "\n"
        for kind in KINDS
    }


class DamagedManifest(GlanError):
    """Unlike one from a later version, it may be replaced."""


@dataclass(frozen=True)
class Manifests:
    """The manifests of a folder or repo."""

    label: str
    find: Callable[[str], Path | None]
    """A release's file by its relative path, if it is there."""

    def has(self, kind: type[Manifest]) -> bool:
        return self.find(f"manifests/{kind.file}") is not None

    def text(self, name: str) -> str:
        """Any file of the release, or nothing if it is not there."""
        try:
            return path.read_bytes().decode("utf-8-sig") if (path := self.find(name)) else ""
        except UnicodeDecodeError as error:
            raise GlanError(f"{self.label}/{name} is not UTF-8. Save it as UTF-8.") from error

    def read(self, kind: type[Kind]) -> Kind | None:
        path, place = self.find(f"manifests/{kind.file}"), f"{self.label}/manifests/{kind.file}"
        if path is None:
            return None
        try:
            content = json.loads(path.read_bytes())
            require(
                (found := content["format"]) in (1, FORMAT),
                f"{place} has format {found!r}, and this version of glan reads up to {FORMAT}. "
                "Upgrade glan, or remove the file and run `glan refresh`.",
            )
            return kind.model_validate(from_format_1(content) if found == 1 else content)
        except ValidationError as error:
            fault = first_problem(error)
        except (ValueError, AttributeError, KeyError, TypeError, RecursionError):
            fault = "not a manifest"
        raise DamagedManifest(f"{place} is damaged ({fault}). Remove it and run `glan refresh`.")

    def required(self, kind: type[Kind]) -> Kind:
        if manifest := self.read(kind):
            return manifest
        raise GlanError(f"{self.label}/manifests/{kind.file} is missing. Run `glan refresh`.")

    def of(self, kind: type[Kind], source: SourceInfo) -> Kind | None:
        """The manifest, if it was made from these very rows."""
        manifest = self.read_if_sound(kind)
        return manifest if manifest and manifest.source.has_rows_of(source) else None

    def read_if_sound(self, kind: type[Kind]) -> Kind | None:
        """For a command that is about to replace it."""
        with suppress(DamagedManifest):
            return self.read(kind)
        return None

    def table(self, manifest: Duplicates | Contamination, name: str) -> pa.Table:
        if isinstance(manifest, Contamination) and name == ITEMS and name not in manifest.tables:
            return items_of_format_1(manifest, self.text(f"manifests/{FLAGGED_ITEMS}"))
        path = self.find(f"manifests/{name}")
        try:
            table = read_parquet(path) if path else None
        except (pa.ArrowException, OSError):
            table = None
        require(
            table is not None and table_digest(table) == manifest.tables.get(name),
            f"{self.label}/manifests/{name} is missing, or is not the one that {manifest.file} "
            "describes. Run `glan refresh`.",
        )
        return matches_of_today(table) if name == MATCHES else table

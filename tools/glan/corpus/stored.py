"""A release's `raw` as a source. Its manifest says how to read it as the source was read."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from glan.corpus.roles import RoleColumns
from glan.digests import sha256
from glan.manifest.build import Build, Config
from glan.manifest.common import SourceInfo
from glan.manifest.io import Manifests
from glan.tables.records import Column, Records, cell_text, python_values
from glan.tables.shard import Shard
from glan.tables.source import Source


@dataclass(frozen=True)
class StoredRaw:
    original: SourceInfo
    config: Config

    @classmethod
    def of(cls, source: Source) -> "StoredRaw | None":
        """None unless the source's files are those of a release's `raw`, or of one split of it."""
        if source.listing is None:
            return None
        build = Manifests(source.listing.label, source.listing.find).read_if_sound(Build)
        if build is None or "raw" not in build.configs:
            return None
        stored = cls(build.source, build.configs["raw"])
        return stored if source.file_names <= stored._digests.keys() else None

    @property
    def _digests(self) -> dict[str, str]:
        return {f.path: f.sha256 for split in self.config.splits.values() for f in split.files}

    @property
    def named(self) -> RoleColumns:
        options = self.original.options
        return RoleColumns(options.get("question_column"), options.get("answer_column"))

    def restoring(self, shard: Shard, named: RoleColumns) -> Shard:
        """The shard with its columns as the source had them."""
        added = []
        if named == self.named:
            roles = {"question": named.questions, "answer": named.answers}
            added = [role for role, keys in roles.items() if role not in keys]
        return replace(shard, read=partial(_restored, shard, self.config.json_columns, added))

    def is_whole(self, source: Source) -> bool:
        """Whether the source is every file of `raw`, as it was written."""
        files = [part.file for part in source.parts if part.file]
        return {file.name: sha256(file.path) for file in files} == self._digests

    def original_files(self, source: Source) -> list[int]:
        """The rows of each file that the source's rows first came from."""
        splits = [
            name
            for name, split in self.config.splits.items()
            if source.file_names & {*split.paths()}
        ]
        if len(splits) == len(self.config.splits) and self.original.original_files:
            return self.original.original_files
        return [file.rows for file in self.original.files if file.split in splits]


def _restored(shard: Shard, json_columns: list[str], added: list[str]) -> Records:
    """`added` are the roles that came from a named column, and made the source's own give way."""
    records = shard.read()
    renamed = {f"source_{role}": role for role in added}
    columns = {
        renamed.get(name, name): _parsed(column) if name in json_columns else column
        for name, column in records.columns.items()
        if name not in added
    }
    return Records(records.rows, columns)


def _parsed(column: Column) -> Column:
    return [_value_of(cell) for cell in python_values(column)]


def _value_of(cell: str | None) -> Any:
    """A list or an object, if we would have written it just so. Other cells were text before."""
    if cell and cell[0] in "[{":
        with suppress(ValueError, RecursionError):
            if cell_text(value := json.loads(cell)) == cell:
                return value
    return cell

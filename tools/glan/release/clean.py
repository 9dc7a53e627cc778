"""The sources' own files again, without the rows that were removed."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from glan.corpus.mixture import Corpus
from glan.corpus.options import Sampling
from glan.corpus.sweep import Scan, Swept, changed_while_read
from glan.digests import sha256
from glan.errors import GlanError, require, some_of
from glan.files import flush
from glan.kernels.arrays import I64, Bools, offsets_of
from glan.manifest.build import Example
from glan.manifest.cleaned import CLEANED, Cleaned
from glan.manifest.duplicates import PAIRS
from glan.manifest.evidence import Evidence
from glan.manifest.io import manifest_files
from glan.release.companions import companion_files
from glan.release.folder import Release
from glan.release.plans import duplicates_of, own_dedup
from glan.release.removed import BY_CLEAN, Removed, examples_of, remove_lines, write_removed
from glan.release.steps import Step
from glan.shape.drops import Rule, counts_by_rule
from glan.shape.options import DropOptions
from glan.shape.sieve import Sieve
from glan.tables.copying import Removal
from glan.tables.formats import copier_of, copy_without
from glan.tables.shard import DataFile


class Sieved(NamedTuple):
    manifest: Cleaned
    kept: I64
    examples: dict[str, list[Example]]


class CleanStep(Step[Sieved]):
    """It follows an audit of the same rows."""

    name = "clean"

    def __init__(self, release: Release, corpus: Corpus, options: DropOptions) -> None:
        super().__init__(release, corpus, Sampling())
        corpus.require_no_undeclared_rows()
        self._options = options.narrowed(DropOptions)
        self._files = _files_by_name(corpus)
        self.names = list(self._files)

    def start(self) -> list[Scan]:
        self._stamps = _file_stamps(self.corpus)
        self._sieve = Sieve(self._options)
        self._dedup = own_dedup(self.corpus, bool(self._options.drop_near), self.release.manifests)
        return [self._sieve, *filter(None, [self._dedup])]

    def write(self, swept: Swept) -> Sieved:
        release, source = self.release, swept.info
        evidence = Evidence.of(release.manifests, source)
        leaks = evidence.leaks
        if not (
            leaks and evidence.audit and evidence.audit.source.fingerprint == source.fingerprint
        ):
            raise GlanError("The folder has no full audit of these very rows.")
        near = (
            duplicates_of(swept, evidence, self._dedup)[PAIRS] if self._options.drop_near else None
        )
        rules = self._sieve.rules(source, leaks.flagged, near)
        removals = _removals(swept, rules != Rule.KEPT)
        self._copy_files(removals)
        beside = release.write_all(companion_files(release, self.corpus, removals))
        require(self._stamps == _file_stamps(self.corpus), changed_while_read(source.name))
        if gone := release.remove(CLEANED, but=[*self.names, *beside]):
            release.notify(f"Removed what is no longer among the sources: {some_of(gone)}.")
        write_removed(
            release, source, {BY_CLEAN: Removed(rules, np.flatnonzero(leaks.flagged))}, leaks
        )
        manifest = Cleaned(
            source=source,
            flags={
                name: True for name, is_on in self._options.values(DropOptions).items() if is_on
            },
            files=self.names,
            removed=counts_by_rule(rules),
            evidence=evidence.flags_digest,
        )
        release.write_all(manifest_files(manifest))
        return Sieved(manifest, np.flatnonzero(rules == Rule.KEPT), examples_of(swept, rules))

    def _copy_files(self, removals: list[Removal]) -> None:
        runtime = self.corpus.runtime

        def copy(numbered: tuple[int, DataFile]) -> tuple[Path, str]:
            part, file = numbered
            draft = self.release.scratch / f"cleaned-{part}"
            copy_without(file, removals[part], draft)
            flush(draft)
            return draft, sha256(draft)

        drafts = runtime.map(copy, self._files.values())
        for done, (name, draft) in enumerate(zip(self.names, drafts, strict=True), 1):
            self.release.adopt(name, *draft)
            runtime.progress("Writing cleaned files", done, len(self.names))


def withdraw_cleaned(release: Release) -> None:
    release.remove(CLEANED)
    release.remove(f"manifests/{Cleaned.file}")
    remove_lines(release, [BY_CLEAN])


def _files_by_name(corpus: Corpus) -> dict[str, tuple[int, DataFile]]:
    """By its path in the folder, each file with the index of its part. Rows in memory have none.

    A file keeps its own name, or its path within its folder. Among several sources, a folder's
    files go below the folder's name.
    """
    files = []
    for index, part in enumerate(corpus.parts):
        if part.file:
            copier_of(part.file)  # a format that cannot be written is refused before it is read
            name = part.file.name if len(corpus.sources) == 1 and part.file.name else part.name
            files.append((CLEANED + name, (index, part.file)))
    for name, count in Counter(name for name, _ in files).items():
        require(count == 1, f"Two of the sources' files would both become {name}. Rename one.")
    return dict(files)


def _removals(swept: Swept, removed: Bools) -> list[Removal]:
    """For each part."""
    corpus = swept.corpus
    removals = [Removal([], corpus.named.known, corpus.runtime) for _ in corpus.parts]
    by_shard = np.split(removed, offsets_of(swept.shard_rows)[1:-1])
    for part, marks in zip(swept.shard_parts, by_shard, strict=True):
        removals[part].by_shard.append(marks)
    return removals


def _file_stamps(corpus: Corpus) -> list[object]:
    """Enough to notice a file that is written to while one command runs."""
    return [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, corpus.paths())]

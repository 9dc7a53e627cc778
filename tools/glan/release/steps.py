"""What each step of a command offers, and the two that only measure the corpus."""

from abc import ABC, abstractmethod
from typing import ClassVar, Generic, NamedTuple, TypeVar

import pyarrow as pa

from glan.corpus.mixture import Corpus
from glan.corpus.options import Sampling
from glan.corpus.sweep import Scan, Swept, require_roles
from glan.dedup.options import DedupOptions
from glan.dedup.scan import DedupScan
from glan.errors import some_of
from glan.manifest.addresses import with_addresses
from glan.manifest.duplicates import CLUSTERS, PAIRS, Duplicates
from glan.manifest.io import manifest_files
from glan.manifest.stats import Stats
from glan.options import Data
from glan.release.folder import Release
from glan.shape.maps import read_domain_map
from glan.stats import StatsScan
from glan.text.labels import label_key

Result = TypeVar("Result")


class Step(ABC, Generic[Result]):
    """One sweep feeds the scans of all of a command's steps. Then each writes, in turn."""

    name: ClassVar[str]
    result: Result
    """What it wrote, or had written before if it was skipped."""

    def __init__(self, release: Release, corpus: Corpus, sampling: Sampling) -> None:
        self.release = release
        self.corpus = corpus
        self.sampling = sampling

    @abstractmethod
    def start(self) -> list[Scan]: ...

    @abstractmethod
    def write(self, swept: Swept) -> Result: ...


class SkippableStep(Step[Result]):
    rests_on: ClassVar[tuple[str, ...]] = ()
    """The steps whose results it uses."""

    @abstractmethod
    def inputs(self) -> object:
        """All that its result depends on, but for the code, the corpus and the sampling."""

    @abstractmethod
    def stored(self) -> Result: ...


class StatsStep(SkippableStep[Stats]):
    name = "stats"

    def __init__(
        self, release: Release, corpus: Corpus, sampling: Sampling, domain_map: Data | None
    ) -> None:
        super().__init__(release, corpus, sampling)
        self._domains = None if domain_map is None else read_domain_map(domain_map)
        self._scan = StatsScan()

    def inputs(self) -> object:
        return self._domains

    def start(self) -> list[Scan]:
        return [self._scan]

    def write(self, swept: Swept) -> Stats:
        require_roles(swept.info, self.corpus.named)
        domains, subjects = self._domains, self._scan.labels("subject")
        if domains and (lacking := [name for name in subjects if label_key(name) not in domains]):
            self.release.notify(
                f"The domain map lacks subjects, which count as other: {some_of(lacking, 3)}"
            )
        stats = self._scan.finish(swept.info, self.sampling.protocol, self.sampling.seed, domains)
        self.release.write_all(manifest_files(stats))
        return stats

    def stored(self) -> Stats:
        return self.release.manifests.required(Stats)


class Deduped(NamedTuple):
    manifest: Duplicates
    pairs: pa.Table
    clusters: pa.Table


class DedupStep(SkippableStep[Deduped]):
    name = "dedup"

    def __init__(
        self, release: Release, corpus: Corpus, sampling: Sampling, options: DedupOptions
    ) -> None:
        super().__init__(release, corpus, sampling)
        self._options = options.narrowed(DedupOptions)

    def inputs(self) -> object:
        return self._options

    def start(self) -> list[Scan]:
        self._scan = DedupScan(self.corpus, self._options, self.sampling.seed)
        return [self._scan]

    def write(self, swept: Swept) -> Deduped:
        require_roles(swept.info, self.corpus.named, ["question"])
        manifest, tables = self._scan.finish(swept.info, self.sampling.protocol)
        if len(swept.info.files) > 1:  # in a lone file, `row` is the address
            tables = {name: with_addresses(table, swept.info) for name, table in tables.items()}
        self.release.write_all(manifest_files(manifest, tables))
        return Deduped(manifest, tables[PAIRS], tables[CLUSTERS])

    def stored(self) -> Deduped:
        manifests = self.release.manifests
        manifest = manifests.required(Duplicates)
        return Deduped(manifest, *(manifests.table(manifest, name) for name in (PAIRS, CLUSTERS)))

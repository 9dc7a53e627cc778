"""Each step of a refresh: what it scans, what its result depends on, and what it writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from glan.audit.benchmarks import load_benchmarks
from glan.audit.options import AuditOptions
from glan.audit.scan import Audit
from glan.audit.semantic.version import encoder_version
from glan.corpus.reader import Corpus, Scan
from glan.dedup.options import DedupOptions
from glan.dedup.scan import DedupScan
from glan.errors import require
from glan.manifest.common import Protocol, SourceInfo
from glan.manifest.evidence import Evidence
from glan.manifest.io import manifest_files
from glan.planner import Planner
from glan.release.configs import shapers_for, write_configs
from glan.release.folder import Release
from glan.shape.maps import read_domain_map
from glan.shape.options import ShapeOptions
from glan.stats.scan import StatsScan
from glan.text.labels import label_key

REVIEW_PAGE = "review/index.html"
FLAGGED_ITEMS = "manifests/flagged-items.csv"


@dataclass
class Step:
    """Making one checks its options, so a mistake costs no work."""

    name: ClassVar[str]
    rests_on: ClassVar[tuple[str, ...]] = ()
    """The earlier steps whose results it reads."""
    corpus: Corpus
    protocol: Protocol
    seed: int

    def __post_init__(self) -> None:
        require(self.protocol in ("full", "paper"), "--protocol must be full or paper.")
        require(self.seed >= 0, "--seed must be 0 or more.")
        self.inputs = self._inputs()

    def _inputs(self) -> Any:
        """All that the result depends on, beside the rows, the protocol and the seed."""
        raise NotImplementedError

    def evidence(self, release: Release) -> str | None:
        """A digest of what it takes from those earlier steps."""
        return None

    def scans(self) -> Sequence[Scan]:
        raise NotImplementedError

    def write(self, release: Release, source: SourceInfo) -> list[str]:
        """Stage the results once the scans have run, and name the files."""
        raise NotImplementedError


@dataclass
class StatsStep(Step):
    name = "stats"
    domain_map: Any

    def _inputs(self) -> dict[str, str] | None:
        return None if self.domain_map is None else read_domain_map(self.domain_map)

    def scans(self) -> list[Scan]:
        self._scan = StatsScan()
        return [self._scan]

    def write(self, release: Release, source: SourceInfo) -> list[str]:
        if self.inputs and (
            lacking := [s for s in self._scan.labels("subject") if label_key(s) not in self.inputs]
        ):
            self.corpus.runtime.notify(
                f"The domain map lacks {len(lacking):,} subjects, which count as other: "
                f"{lacking[0]}, …"
            )
        return release.write_all(
            manifest_files(self._scan.finish(source, self.protocol, self.seed, self.inputs))
        )


@dataclass
class DedupStep(Step):
    name = "dedup"
    options: DedupOptions

    def _inputs(self) -> DedupOptions:
        return self.options

    def scans(self) -> list[Scan]:
        self._scan = DedupScan(self.corpus, self.options, self.seed)
        return [self._scan]

    def write(self, release: Release, source: SourceInfo) -> list[str]:
        return release.write_all(manifest_files(*self._scan.finish(source, self.protocol)))


@dataclass
class AuditStep(Step):
    name = "audit"
    options: AuditOptions

    def _inputs(self) -> Any:
        self._benchmarks = load_benchmarks(self.options)
        encoders = [encoder_version(name) for name in self.options.encoders(self.protocol)]
        versions = [(b.name, b.argument, b.revision, b.fingerprint) for b in self._benchmarks]
        return vars(self.options) | {"benchmark": versions, "encoder": encoders}

    def scans(self) -> list[Scan]:
        self._audit = Audit(self.corpus, self._benchmarks, self.options, self.protocol, self.seed)
        return self._audit.scans

    def write(self, release: Release, source: SourceInfo) -> list[str]:
        output = self._audit.finish(source)
        extras = {
            FLAGGED_ITEMS: output.flagged_items_csv,
            REVIEW_PAGE: output.review_page,
            "review/.gitignore": b"*\n",
        }
        return release.write_all(
            manifest_files(output.manifest, {"matches.parquet": output.matches}) | extras
        )


@dataclass
class BuildStep(Step):
    name = "build"
    rests_on = (DedupStep.name, AuditStep.name)
    configs: Sequence[str]
    options: ShapeOptions
    expects_duplicates: bool = True

    def _inputs(self) -> Any:
        self._shapers = shapers_for(self.configs, self.options)
        return [(shaper.recipe.name, shaper.described()) for shaper in self._shapers]

    def evidence(self, release: Release) -> str:
        return Evidence(release.manifests, self.corpus.info).digest

    def scans(self) -> Sequence[Scan]:
        self._planner = Planner(self.corpus, self._shapers, self.seed)
        return self._planner.scans(self.expects_duplicates)

    def write(self, release: Release, source: SourceInfo) -> list[str]:
        named = bool(self.configs)
        build = write_configs(
            release, self.corpus, source, self._planner, named, self.options, self.seed
        )
        return release.write_all(manifest_files(build)) + [file.path for file in build.files()]

"""The audit as a step. Its results are added to those that the folder already has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, reduce
from operator import add

import numpy as np
import pyarrow as pa

from glan.audit.asides import AsideText, quotes_in, read_asides, require_no_quotes
from glan.audit.auditing import Audit, finish_audit, joined_methods, start_audit
from glan.audit.benchmarks.loading import load_benchmarks
from glan.audit.opaque import TextCheck
from glan.audit.options import AuditOptions
from glan.audit.results.changes import Earlier, flags_gone, results_replaced, with_semantic_flags
from glan.audit.results.decisions import (
    Decision,
    RowDigests,
    decide,
    read_decisions,
)
from glan.audit.results.findings import Findings, stored_findings
from glan.audit.semantic.version import encoder_version
from glan.corpus.mixture import Corpus
from glan.corpus.options import Sampling
from glan.corpus.sweep import Scan, Swept, sweep
from glan.digests import digest_of, quick_digest
from glan.errors import GlanError, require, some_of
from glan.kernels.arrays import U64
from glan.manifest.cleaned import Cleaned
from glan.manifest.contamination import (
    MATCHES,
    AuditMethod,
    Contamination,
)
from glan.release.audit_files import read_stored_decisions, write_results
from glan.release.companions import card_of, metadata_asides, own_text
from glan.release.folder import Release
from glan.release.remembered import Group, Others, as_before, grouped, notes_on, sort_the_others
from glan.release.steps import SkippableStep


@dataclass(frozen=True)
class Audited:
    manifest: Contamination
    matches: pa.Table
    kept: list[str] = field(default_factory=list)
    audited_again: list[str] = field(default_factory=list)
    lapsed: dict[str, str] = field(default_factory=dict)
    lapsed_decisions: list[Decision] = field(default_factory=list)
    unflagged: dict[str, int] = field(default_factory=dict)


class AuditStep(SkippableStep[Audited]):
    name = "audit"

    def __init__(
        self,
        release: Release,
        corpus: Corpus,
        sampling: Sampling,
        options: AuditOptions,
        for_cleaning: bool = False,
    ) -> None:
        super().__init__(release, corpus, sampling)
        self._options = options.narrowed(AuditOptions)
        self._lines = read_decisions(options.decisions)
        self._reads_companions = for_cleaning or release.manifests.has(Cleaned)
        self._before = release.manifests.read_if_sound(Contamination)
        is_alike = self._before and self._before.method.protocol == sampling.protocol
        results = {b.name: b for b in self._before.benchmarks} if self._before and is_alike else {}
        self._named = load_benchmarks(options.benchmark, options)
        self._groups = grouped(
            [(b, as_before(release, self._options, results.get(b.name))) for b in self._named],
            sampling.protocol,
        )

    def inputs(self) -> object:
        return self._inputs

    @cached_property
    def _inputs(self) -> object:
        protocol = self.sampling.protocol
        return [
            [(b.name, b.argument, b.revision, b.fingerprint) for b in self._named],
            [
                (
                    [benchmark.name for benchmark in benchmarks],
                    options.method(protocol),
                    list(map(encoder_version, options.encoders(protocol))),
                )
                for options, benchmarks in self._groups
            ],
            (self._options.device, self._options.only),
            [line.decision for line in self._lines],
            [quick_digest(f.path) for source in self.corpus.sources for f in source.loose_files()],
        ]

    def stored(self) -> Audited:
        manifest = self.release.manifests.required(Contamination)
        return Audited(manifest, self.release.manifests.table(manifest, MATCHES))

    def start(self) -> list[Scan]:
        self._digests = RowDigests()
        self._audits = self._started(self._groups)
        return [TextCheck(), self._digests, *(s for audit in self._audits for s in audit.scans)]

    def _started(self, groups: Sequence[Group]) -> list[Audit]:
        protocol = self.sampling.protocol
        for options, benchmarks in groups:
            if options.encoders(protocol) and not self._options.encoders(protocol):
                names = some_of(benchmark.name for benchmark in benchmarks)
                self.corpus.runtime.notify(
                    f"{names}: the semantic layer runs too, as it did before."
                )
        return [
            start_audit(self.corpus, benchmarks, options, protocol, self.sampling.seed)
            for options, benchmarks in groups
        ]

    def write(self, swept: Swept) -> Audited:
        rows = np.concatenate(self._digests.parts)
        asides = cache(self.corpus.runtime.meanwhile(lambda: read_asides(swept.asides)))
        others = self._others(swept, asides)
        audits = self._audits + self._audit_again(others, swept)
        finished = [finish_audit(audit, swept) for audit in audits]
        for audit in audits:
            self._audit_asides(audit, asides())
        earlier = self._earlier(swept, rows, is_needed=bool(others.kept))
        findings, method = self._joined(finished, earlier, others.kept, rows)
        decided = decide(
            findings, read_stored_decisions(self.release), self._lines, rows, swept.info
        )
        loaded = [benchmark for audit in audits for benchmark in audit.index.benchmarks]
        manifest, matches = write_results(self.release, decided, method, rows, swept, loaded)
        return Audited(
            manifest,
            matches,
            others.kept,
            [benchmark.name for benchmark, _ in others.to_audit],
            others.lapsed | (results_replaced(self._before, manifest) if self._before else {}),
            decided.lapsed,
            flags_gone(earlier, decided.findings, rows) if earlier else {},
        )

    def _others(self, swept: Swept, asides: Callable[[], list[AsideText]]) -> Others:
        if self._before is None:
            return Others([], [], {})
        named = {benchmark.name for benchmark in self._named}
        protocol, digest = self.sampling.protocol, digest_of(asides())
        return sort_the_others(
            self.release, self._before, named, self._options, protocol, swept.info, digest
        )

    def _audit_again(self, others: Others, swept: Swept) -> list[Audit]:
        """In a second sweep, since only the first could tell that the rows have changed."""
        audits = self._started(grouped(others.to_audit, self.sampling.protocol))
        if scans := [scan for audit in audits for scan in audit.scans]:
            sweep(self.corpus, scans, "Auditing the folder's other benchmarks").with_info(
                swept.info
            )
        return audits

    def _audit_asides(self, audit: Audit, asides: list[AsideText]) -> None:
        """A card that quotes an item is no obstacle: a cleaned copy can do without its text."""
        metadata = read_asides(metadata_asides(self.corpus)) if self._reads_companions else []
        require_no_quotes(quotes_in(asides + metadata, audit.index, audit.layers))
        cards = filter(None, map(card_of, self.corpus.sources)) if self._reads_companions else ()
        texts = [AsideText(digest_of(text), (text,)) for text in map(own_text, cards)]
        quoting = {quote.place for quote in quotes_in(texts, audit.index, audit.layers)}
        encoders = audit.options.encoders(self.sampling.protocol)
        for benchmark in audit.index.benchmarks:
            notes = notes_on(self.release, benchmark, encoders, digest_of(asides))
            notes.clean_cards = [text.place for text in texts if text.place not in quoting]
            self.release.notes.benchmarks[benchmark.name] = notes

    def _earlier(self, swept: Swept, rows: U64, is_needed: bool) -> Earlier | None:
        """The folder's last findings, if any are kept or flagged. Damaged ones can be replaced."""
        before = self._before
        if before is None or not (is_needed or before.flagged_rows):
            return None
        try:
            findings, row_digests = stored_findings(self.release.manifests, before)
        except GlanError as error:
            require(not is_needed, f"{error} With --only, the earlier results are dropped.")
            return None
        if before.source.has_rows_of(swept.info):
            row_digests = rows[findings.matches.rows]
        return Earlier(before, findings, row_digests)

    def _joined(
        self,
        finished: list[tuple[Findings, AuditMethod]],
        earlier: Earlier | None,
        kept: list[str],
        rows: U64,
    ) -> tuple[Findings, AuditMethod]:
        """The folder's benchmarks keep their order, and new ones follow."""
        findings = reduce(add, (own for own, _ in finished))
        methods = [method for _, method in finished]
        if earlier and earlier.manifest.method.is_like(methods[0]):
            findings = with_semantic_flags(findings, earlier, rows)
        if earlier and kept:
            findings = earlier.findings.before_decisions().of_benchmarks(kept) + findings
        present = [benchmark.name for benchmark in findings.benchmarks]
        order = [benchmark.name for benchmark in self._named]
        if self._before and len(present) > len(order):
            order = [b.name for b in self._before.benchmarks if b.name in present] + order
        if (order := list(dict.fromkeys(order))) != present:
            findings = findings.of_benchmarks(order)
        return findings, joined_methods(
            methods, findings, earlier.manifest.method if earlier else None
        )

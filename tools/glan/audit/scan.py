"""The layers as one audit."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from glan.audit import jaccard, probes, verdict
from glan.audit.benchmarks import Benchmark
from glan.audit.matches import Matches
from glan.audit.options import AuditOptions
from glan.audit.overlap import OverlapLayer
from glan.audit.planting import measure_recall
from glan.audit.report import Findings, coverage
from glan.audit.review import review_page
from glan.corpus.batch import Batch
from glan.corpus.reader import Corpus, Scan, sample_ids
from glan.errors import needs_extra
from glan.manifest.common import Protocol, SourceInfo, versions
from glan.manifest.contamination import AuditMethod, Contamination
from glan.manifest.io import table_digest
from glan.text.arrays import to_arrow

if TYPE_CHECKING:
    from glan.audit.semantic.layer import SemanticLayer

PAPER_ROWS = 20_000
_HEAD_ROWS = 2000


@dataclass(frozen=True)
class AuditOutput:
    manifest: Contamination
    matches: pa.Table
    flagged_items_csv: bytes
    review_page: bytes


class Audit:
    """Sweep the corpus with `scans`, then call `finish`."""

    def __init__(
        self,
        corpus: Corpus,
        benchmarks: list[Benchmark],
        options: AuditOptions,
        protocol: Protocol,
        seed: int,
    ) -> None:
        paper, names = protocol == "paper", options.chosen_layers(protocol)
        self._corpus, self._protocol, self._seed = corpus, protocol, seed
        self._benchmarks = [
            benchmark.paper_sample(seed) if paper else benchmark for benchmark in benchmarks
        ]
        self._items = [item for benchmark in self._benchmarks for item in benchmark.items]
        sizes, stems = [len(b.items) for b in self._benchmarks], [item.stem for item in self._items]
        self._probes = probes.make_probes(self._items, np.repeat(np.arange(len(sizes)), sizes))
        self._columns = options.columns
        self._head = corpus.head(_HEAD_ROWS)
        self._layers: dict[str, Any] = {}
        self._semantic: SemanticLayer | None = None
        if "jaccard" in names:
            self._layers["jaccard"] = jaccard.JaccardLayer(stems, self._probes)
        if "overlap" in names:
            self._layers["overlap"] = OverlapLayer(len(stems), self._probes, self._head)
        if "semantic" in names:
            with needs_extra("semantic", "The semantic layer"):
                from glan.audit.semantic import layer

            self._semantic = layer.SemanticLayer(
                stems, self._probes, self._head, options, paper, corpus.runtime
            )
            self._layers["semantic"] = self._semantic

    @property
    def scans(self) -> list[Scan]:
        """None under the paper's protocol, whose sample is drawn once the rows are counted."""
        return [] if self._protocol == "paper" else list(self._layers.values())

    def finish(self, source: SourceInfo) -> AuditOutput:
        ids = np.arange(source.rows)
        if self._protocol == "paper":
            ids = sample_ids(source.rows, PAPER_ROWS, self._seed)
            self._corpus.subset(ids).sweep(list(self._layers.values()), "Auditing the sample")
        semantic = self._semantic.finish() if self._semantic else None

        def located(found: Matches) -> Matches:
            return found._replace(rows=ids[found.rows])

        unflagged = {"semantic": located(self._semantic.review_matches())} if self._semantic else {}
        if "overlap" in self._layers:
            unflagged["passage"] = located(self._layers["overlap"].passage_matches())
        # overlap asks most of an item, and one that it cannot judge could hide in any answer.
        can_judge = (self._layers.get("overlap") or next(iter(self._layers.values()))).can_judge
        findings = Findings(
            self._benchmarks,
            {name: located(layer.tally.matches()) for name, layer in self._layers.items()},
            can_judge,
            unflagged.get("passage", Matches.join([])),
        )
        flagged, matches = findings.flagged, findings.table()
        sound = np.setdiff1d(np.arange(self._head.rows), flagged.rows)
        hosts = Batch(self._head.table.take(to_arrow(sound))) if len(sound) else self._head
        manifest = Contamination(
            source=source,
            method=AuditMethod(
                seed=self._seed,
                versions=versions(*["sentence-transformers"] * bool(semantic)),
                protocol=self._protocol,
                layers=list(self._layers),
                columns=self._columns,
                parameters={
                    "jaccard_flag_line": jaccard.FLAG_LINE,
                    "overlap_item_share": verdict.ITEM_SHARE,
                    "overlap_stem_share": verdict.STEM_SHARE,
                    "stock_shared_by": probes.SHARED_BY,
                    "min_item_syllables": probes.MIN_ITEM / 2,
                    "min_stem_alone_syllables": probes.MIN_STEM_ALONE / 2,
                },
                coverage=coverage(len(ids), source.rows, list(self._layers)),
                semantic=semantic,
            ),
            benchmarks=findings.results(),
            flagged_items=len(np.unique(flagged.items)),
            flagged_rows=len(np.unique(flagged.rows)),
            recall=measure_recall(
                list(self._layers.values()), self._items, self._probes, can_judge, hosts, self._seed
            ),
            tables={"matches.parquet": table_digest(matches)},
        )
        page = review_page(self._corpus, findings, unflagged)
        return AuditOutput(manifest, matches, findings.flagged_items_csv(), page)

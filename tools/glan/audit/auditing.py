"""One run of the layers: `start_audit`, a sweep with its scans, then `finish_audit`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from glan.audit.benchmarks.loading import Benchmark
from glan.audit.layers import Layer, Setting, make_layer
from glan.audit.lexical.index import Index, make_index
from glan.audit.lexical.siblings import sibling_test
from glan.audit.lexical.thresholds import DIGEST, LIMITS
from glan.audit.matches import Matches
from glan.audit.options import LAYERS, AuditOptions
from glan.audit.reasons import Reason
from glan.audit.results.findings import SOURCES_OF_MATCHES, Findings, item_table
from glan.audit.results.summary import coverage, scores_of, subjects_of
from glan.audit.self_test import hosts_in, measure_recall
from glan.corpus.batch import Batch
from glan.corpus.mixture import Corpus, sample_ids
from glan.corpus.sweep import Scan, Swept, first_batches, sweep
from glan.kernels.arrays import I64, marks_of, offsets_of, starts_of_runs
from glan.manifest.common import Protocol, versions
from glan.manifest.contamination import AuditMethod, BenchmarkResult, Recall, Siblings
from glan.tables.source import Part, Source

PAPER_ROWS = 20_000
_HEAD_ROWS = 500


@dataclass(frozen=True)
class Audit:
    index: Index
    layers: dict[str, Layer]
    head: list[Batch]
    options: AuditOptions
    protocol: Protocol
    seed: int
    siblings: Callable[[], dict[str, Siblings]]
    """Gives each benchmark's sibling test."""

    @property
    def scans(self) -> list[Scan]:
        """None under the paper's protocol, whose sample is drawn once the rows are counted."""
        return [] if self.protocol == "paper" else list(self.layers.values())


def start_audit(
    corpus: Corpus,
    benchmarks: list[Benchmark],
    options: AuditOptions,
    protocol: Protocol,
    seed: int,
) -> Audit:
    is_paper = protocol == "paper"
    chosen = [benchmark.paper_sample(seed) if is_paper else benchmark for benchmark in benchmarks]
    index, head = make_index(chosen, corpus.runtime), first_batches(corpus, _HEAD_ROWS)
    setting = Setting(index, head, options, is_paper, corpus.runtime)
    names = options.chosen_layers(protocol)
    tested = chosen if "overlap" in names else []
    siblings = corpus.runtime.meanwhile(lambda: {each.name: sibling_test(each) for each in tested})
    layers = {name: make_layer(name, setting) for name in names}
    return Audit(index, layers, head, options, protocol, seed, siblings)


def _sample_of(swept: Swept, ids: I64) -> Corpus:
    rows = [row for _, batch in swept.take(ids) for row in batch.records.to_dicts()]
    return replace(
        swept.corpus, sources=(Source("The sample", (Part("The sample", rows),)),), stored={}
    )


def finish_audit(audit: Audit, swept: Swept) -> tuple[Findings, AuditMethod]:
    source, compared, ids = swept.info, swept, None
    if audit.protocol == "paper":
        ids = sample_ids(source.rows, PAPER_ROWS, audit.seed)
        compared = sweep(_sample_of(swept, ids), list(audit.layers.values()), "Auditing the sample")
    by_layer = {name: layer.finish(compared) for name, layer in audit.layers.items()}
    if ids is not None:
        by_layer = {name: found._replace(rows=ids[found.rows]) for name, found in by_layer.items()}
    flagged_rows = np.concatenate([found.rows[found.flagged] for found in by_layer.values()])
    hosts = hosts_in(audit.head, marks_of(flagged_rows, source.rows))
    # overlap finds most, and each layer gets only what those before it missed.
    lexical = [audit.layers[name] for name in ("overlap", "jaccard") if name in audit.layers]
    recall = measure_recall(lexical or list(audit.layers.values()), audit.index, hosts, audit.seed)
    semantic = next((layer.report for layer in audit.layers.values() if layer.report), None)
    reads_all = set(audit.layers) != {"jaccard"}
    method = AuditMethod(
        seed=audit.seed,
        versions=versions(*["sentence-transformers"] * bool(semantic)),
        protocol=audit.protocol,
        layers=list(audit.layers),
        parameters=LIMITS._asdict(),
        parameters_digest=DIGEST,
        coverage=coverage(
            compared.info.rows, source, list(source.fields or ()) if reads_all else ["question"]
        ),
        semantic=semantic,
    )
    flags: dict[str, Any] = {"layers": ",".join(audit.layers), **audit.options.named_columns}
    if semantic:
        flags |= {"encoder": [each.name for each in semantic.encoders], "budget": semantic.budget}
    return _findings(audit, by_layer, recall, flags), method


def joined_methods(
    methods: Sequence[AuditMethod], findings: Findings, earlier: AuditMethod | None
) -> AuditMethod:
    """For findings from several runs, of which the `earlier` one may have left some."""
    layers = [name for name in LAYERS if any(name in each.layers for each in findings.benchmarks)]
    reports = (method.semantic for method in (*methods, earlier) if method)
    widest = max(methods, key=lambda method: len(method.layers))
    semantic = next(filter(None, reports), None) if "semantic" in layers else None
    return widest.model_copy(update={"layers": layers, "semantic": semantic})


def _findings(
    audit: Audit,
    by_layer: dict[str, Matches],
    recall: list[dict[str, Recall]],
    flags: dict[str, Any],
) -> Findings:
    benchmarks, numbers = audit.index.benchmarks, audit.index.row_numbers
    count = int(numbers[-1]) + 1
    merged = {
        name: found._replace(items=numbers[found.items]).one_for_each_pair()
        for name, found in by_layer.items()
    }
    best, flagged = {name: np.zeros(count) for name in merged}, {}
    for name, found in merged.items():
        np.maximum.at(best[name], found.items, found.scores)
        flagged[name] = marks_of(found.items[found.flagged], count)
    every = Matches.join(list(merged.values()))
    is_flagged = marks_of(every.items[every.flagged], count)
    unjudged = ~marks_of(numbers[audit.index.lookup.can_judge], count) & ~is_flagged
    has_passage = marks_of(every.items[every.reasons == Reason.PASSAGE_ONLY], count) & ~is_flagged
    results, tables, siblings = [], [], audit.siblings()
    starts = offsets_of([len(benchmark.items) for benchmark in benchmarks])
    for benchmark, start, own_recall in zip(benchmarks, starts, recall, strict=False):
        firsts = np.flatnonzero(starts_of_runs(benchmark.positions))
        span = slice(numbers[start], numbers[start] + len(firsts))
        subjects = [benchmark.items[first].subject for first in firsts.tolist()]
        digests = np.add.reduceat(benchmark.digests, firsts)
        tables.append(
            item_table(
                benchmark.positions[firsts], subjects, benchmark.subject_positions[firsts], digests
            )
        )
        results.append(
            BenchmarkResult(
                name=benchmark.name,
                origin=benchmark.origin,
                revision=benchmark.revision,
                argument=benchmark.argument,
                flags=flags,
                reading=benchmark.reading,
                fingerprint=benchmark.fingerprint,
                items=benchmark.size,
                items_audited=len(firsts),
                unjudgeable_items=int(unjudged[span].sum()),
                passage_only_items=int(has_passage[span].sum()),
                layers={
                    name: scores_of(best[name][span], flagged[name][span], layer.thresholds)
                    for name, layer in audit.layers.items()
                },
                subjects=subjects_of(
                    subjects, unjudged[span], {n: s[span] for n, s in best.items()}
                ),
                recall=own_recall,
                siblings=siblings.get(benchmark.name),
            )
        )
    codes = [SOURCES_OF_MATCHES.index(name) for name in merged]
    layers = np.repeat(codes, [len(found.items) for found in merged.values()]).astype(np.int8)
    return Findings(results, pa.concat_tables(tables), every, layers, np.zeros_like(layers))

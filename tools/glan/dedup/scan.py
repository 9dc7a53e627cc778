"""Groups of identical prompts, near pairs between the groups, and the clusters that they form."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from glan.corpus.batch import Batch
from glan.corpus.mixture import Corpus, sample_ids
from glan.corpus.repeats import first_rows, repeat_keys
from glan.corpus.sweep import first_batches
from glan.dedup.components import components
from glan.dedup.dense import dense_pairs
from glan.dedup.join import SHARES, Entries, by_share, candidate_pairs, jaccards
from glan.dedup.options import DedupOptions
from glan.dedup.sketch import (
    BLOCKS,
    ENTRY_BITS,
    ROW,
    SLACK,
    Sketches,
    rarities,
    size_classes,
    sketch,
)
from glan.dedup.spool import Spool
from glan.errors import require
from glan.kernels.arrays import F64, I64, U64, Bools, marks_of, offsets_of, table_of
from glan.manifest.common import Protocol, SourceInfo, versions
from glan.manifest.duplicates import CLUSTERS, PAIRS, Clusters, DedupMethod, Duplicates
from glan.manifest.io import table_digest
from glan.runtime import usable_memory
from glan.text.texts import Texts, strings

PAPER_ROWS = 5000
_SAMPLE_ROWS = 4000


class _Partial(NamedTuple):
    keys: U64
    questions: Texts
    sketches: Sketches
    shares: I64
    """Where each share of the postings starts."""


def _scan(sketcher: Callable[[Texts], Sketches], batch: Batch) -> _Partial:
    sketches = sketcher(batch.question)
    postings, shares = by_share(sketches.postings)
    return _Partial(
        repeat_keys(batch), batch.question, sketches._replace(postings=postings), shares
    )


def _sketcher(
    corpus: Corpus, options: DedupOptions, seed: int
) -> tuple[Callable[[Texts], Sketches], float]:
    """The method's sketch, and its chance of finding a pair at the threshold."""
    if options.method == "minhash":
        from glan.dedup import minhash  # datasketch imports scipy

        width = minhash.band_width(options.threshold)
        return partial(minhash.minhash_sketch, width=width, seed=seed), minhash.recall(
            options.threshold, width
        )
    head = [batch.question.to_arrow() for batch in first_batches(corpus, _SAMPLE_ROWS)]
    rarity = rarities(Texts.from_arrow(pa.concat_arrays([strings([]), *head])))
    return partial(sketch, classes=size_classes(options.threshold), rarity=rarity), 1.0


class DedupScan:
    def __init__(self, corpus: Corpus, options: DedupOptions, seed: int) -> None:
        self._options, self._seed, self._runtime = options, seed, corpus.runtime
        sketcher, self._recall = _sketcher(corpus, options, seed)
        self.scanner = partial(_scan, sketcher)
        half = min(options.memory * 1e9, usable_memory()) / 2
        self._text = Spool(np.uint8, half)
        self._shares = [Spool(np.uint64, half / SHARES) for _ in range(SHARES)]
        self._keys, self._bitmaps = Spool(np.uint64), Spool(np.uint64)
        self._entries, self._text_ends = Spool(np.int32), Spool(np.int64)
        self._text_ends.append(np.zeros(1))

    def merge(self, partial: _Partial, first_row: int) -> None:
        entries, postings, bitmaps = partial.sketches
        first_entry = self._entries.size // entries.shape[1]
        require(
            first_entry + len(entries) < 1 << ENTRY_BITS,
            "dedup takes about 100 million rows at most.",
        )
        postings = postings + np.uint64(first_entry)
        for share, start, end in zip(
            self._shares, partial.shares, partial.shares[1:], strict=False
        ):
            share.append(postings[start:end])
        self._entries.append(entries + first_row * (np.arange(3) == ROW))
        self._bitmaps.append(bitmaps)
        self._keys.append(partial.keys)
        self._text_ends.append(partial.questions.offsets[1:] + self._text.size)
        self._text.append(partial.questions.data)

    def _near_pairs(self, is_searched: Bools) -> tuple[I64, I64, F64, I64]:
        """Both rows and the score of each, and the rows whose pairs are not all listed."""
        threshold, lines = self._options.threshold, self._entries.take().reshape(-1, 3)
        entries = Entries(lines, offsets_of(lines[:, BLOCKS]), self._bitmaps.take(), is_searched)
        firsts, seconds, is_dense = candidate_pairs(
            entries, self._shares, threshold - SLACK, self._runtime
        )
        del entries, lines
        texts = Texts.over(self._text.view(), self._text_ends.take())
        scores = jaccards(texts, firsts, seconds, self._runtime)
        near = scores >= threshold
        dense = dense_pairs(texts, np.flatnonzero(is_dense), threshold, self._runtime)
        self._text = Spool(np.uint8)
        joined = (
            np.append(a[near], b) for a, b in zip((firsts, seconds, scores), dense, strict=False)
        )
        return *joined, dense.skipping  # type: ignore[return-value]

    def finish(
        self, source: SourceInfo, protocol: Protocol = "full"
    ) -> tuple[Duplicates, dict[str, pa.Table]]:
        groups = first_rows(self._keys.take().reshape(-1, 2))
        compared = min(source.rows, PAPER_ROWS) if protocol == "paper" else source.rows
        searched = (
            groups[sample_ids(source.rows, compared, self._seed)] if protocol == "paper" else groups
        )
        firsts, seconds, scores, skipping = self._near_pairs(marks_of(searched, source.rows))
        repeats = np.flatnonzero(groups != np.arange(source.rows))
        row_a, row_b = np.append(groups[repeats], firsts), np.append(repeats, seconds)
        order = np.argsort(row_a << 32 | row_b)
        labels = components(source.rows, row_a, row_b)
        sizes = np.bincount(labels)
        members = np.flatnonzero(sizes[labels] > 1)
        all_scores = np.append(np.ones(len(repeats)), scores)
        tables = {
            PAIRS: table_of(row_a=row_a[order], row_b=row_b[order], jaccard=all_scores[order]),
            CLUSTERS: table_of(row=members, cluster=labels[members]),
        }
        both_sampled = compared * (compared - 1) / max(source.rows * (source.rows - 1), 1)
        manifest = Duplicates(
            source=source,
            method=DedupMethod(
                seed=self._seed,
                versions=versions(*["datasketch"] * (self._options.method == "minhash")),
                protocol=protocol,
                name=self._options.method,
                threshold=self._options.threshold,
                rows_compared=compared,
                recall=self._recall * (both_sampled or 1),
            ),
            exact_groups=int(marks_of(groups[repeats], source.rows).sum()),
            redundant_rows=len(repeats),
            near_pairs=len(firsts),
            dense_clusters=int(marks_of(labels[skipping], source.rows).sum()),
            clusters=Clusters(
                count=int(np.count_nonzero(sizes > 1)),
                rows=len(members),
                sizes=Counter(np.sort(sizes[sizes > 1]).tolist()),
            ),
            tables={name: table_digest(table) for name, table in tables.items()},
        )
        return manifest, tables

"""Groups of identical questions, near pairs between the groups, and the clusters that they form."""

from collections import Counter
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from glan.corpus.batch import Batch
from glan.corpus.reader import Corpus, Scanner, sample_ids
from glan.dedup.exact import ExactSearch
from glan.dedup.options import DedupOptions
from glan.kernel import Array, i64, inline, kernel, u64
from glan.manifest.common import Protocol, SourceInfo, versions
from glan.manifest.duplicates import Clusters, DedupMethod, Duplicates
from glan.manifest.io import table_digest
from glan.text.arrays import to_arrow
from glan.text.hashing import xxh64
from glan.text.normalise import spaced
from glan.text.utf8 import Texts, longest

PAPER_ROWS = 5000


@kernel
def _identities(texts: Texts) -> Array:
    """Two 64-bit hashes of each question's normal form."""
    codes = np.empty(longest(texts.offsets) + 1, np.uint32)
    as_bytes, found = codes.view(np.uint8), np.empty((len(texts.offsets) - 1, 2), np.uint64)
    for row in range(len(found)):
        size = 4 * spaced(texts, row, codes)
        for seed in range(2):
            found[row, seed] = xxh64(as_bytes, 0, size, u64(seed))
    return found


@kernel
def _first_rows(identities: Array) -> Array:
    """For each row, the first one with the same identity."""
    slots, firsts = np.full(2 * len(identities), -1, np.int64), np.empty(len(identities), np.int64)
    for row in range(len(identities)):
        slot = i64(identities[row, 0] % u64(len(slots)))
        while slots[slot] >= 0 and (
            identities[slots[slot], 0] != identities[row, 0]
            or identities[slots[slot], 1] != identities[row, 1]
        ):
            slot = (slot + 1) % len(slots)
        firsts[row] = slots[slot] = row if slots[slot] < 0 else slots[slot]
    return firsts


@inline
def _root(parents: Array, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@kernel
def _components(rows: int, firsts: Array, seconds: Array) -> Array:
    """Each row's lowest connected row."""
    parents = np.arange(rows)
    for pair in range(len(firsts)):
        a, b = _root(parents, firsts[pair]), _root(parents, seconds[pair])
        parents[max(a, b)] = min(a, b)
    for row in range(rows):
        parents[row] = parents[parents[row]]
    return parents


def _scan(search: Scanner, batch: Batch) -> tuple[Array, Any]:
    return _identities(batch.composed("question")), search(batch)


class DedupScan:
    def __init__(self, corpus: Corpus, options: DedupOptions, seed: int) -> None:
        self._options, self._seed = options, seed
        if options.method == "minhash":
            from glan.dedup.minhash import MinHashSearch  # datasketch imports scipy

            self._search: Any = MinHashSearch(corpus, options.threshold, seed)
        else:
            self._search = ExactSearch(corpus, options.threshold)
        self._identities: list[Array] = []
        self.scanner = partial(_scan, self._search.scanner)

    def merge(self, partial: tuple[Array, Any], first_row: int) -> None:
        self._identities.append(partial[0])
        self._search.merge(partial[1], first_row)

    def finish(
        self, source: SourceInfo, protocol: Protocol = "full"
    ) -> tuple[Duplicates, dict[str, pa.Table]]:
        rows, groups = np.arange(source.rows), _first_rows(np.concatenate(self._identities))
        compared = sample_ids(source.rows, PAPER_ROWS, self._seed) if protocol == "paper" else rows
        is_searched = np.zeros(source.rows, np.bool_)
        is_searched[groups[compared]] = True
        firsts, seconds, scores = self._search.pairs(rows[is_searched])
        near, repeats = scores >= self._options.threshold, rows[groups != rows]
        row_a = np.concatenate([groups[repeats], firsts[near]])
        row_b = np.concatenate([repeats, seconds[near]])
        scores, order = (
            np.concatenate([np.ones(len(repeats)), scores[near]]),
            np.lexsort((row_b, row_a)),
        )
        labels = _components(source.rows, row_a, row_b)
        sizes = np.bincount(labels)
        members = rows[sizes[labels] > 1]
        pairs = _table(row_a=row_a[order], row_b=row_b[order], jaccard=scores[order])
        clusters = _table(row=members, cluster=labels[members])
        tables = {"duplicates.parquet": pairs, "clusters.parquet": clusters}
        both_sampled = len(compared) * (len(compared) - 1) / max(source.rows * (source.rows - 1), 1)
        manifest = Duplicates(
            source=source,
            method=DedupMethod(
                seed=self._seed,
                versions=versions(*self._search.packages),
                protocol=protocol,
                name=self._options.method,
                threshold=self._options.threshold,
                rows_compared=len(compared),
                recall=self._search.recall * (both_sampled or 1),
            ),
            exact_groups=int(np.count_nonzero(np.bincount(groups) > 1)),
            redundant_rows=len(repeats),
            near_pairs=int(near.sum()),
            clusters=Clusters(
                count=int(np.count_nonzero(sizes > 1)),
                rows=len(members),
                sizes=Counter(np.sort(sizes[sizes > 1]).tolist()),
            ),
            tables={name: table_digest(table) for name, table in tables.items()},
        )
        return manifest, tables


def _table(**columns: Array) -> pa.Table:
    return pa.Table.from_arrays([to_arrow(values) for values in columns.values()], list(columns))

"""Which rows are held out, and how many of each level a split takes."""

import numpy as np

from glan.kernels.arrays import I64, AnyArray, Bools

_SMALL_STRATUM = 0.1
_NEVER_GIANT = 10
"""A cluster of up to this many rows may be held out of any corpus."""


def _members(labels: AnyArray) -> list[I64]:
    """The positions of each label, in the labels' order."""
    order = np.argsort(labels, stable=True)
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(labels) else []


def in_giant_cluster(clusters: I64, share: float) -> Bools:
    """Rows whose cluster alone is larger than the whole test split should be."""
    return np.bincount(clusters)[clusters] > max(share * len(clusters), _NEVER_GIANT)


def held_out(levels: I64, clusters: I64, share: float, seed: int) -> Bools:
    """A mask of whole clusters: about `share` of each level, and never all of one.

    It depends on no filter, so every config of a source holds out the same rows. A giant cluster
    stays in train, and the share is taken of the other rows.
    """
    _, level_of, level_sizes = np.unique(levels, return_inverse=True, return_counts=True)
    sizes, draw = np.bincount(clusters), np.random.default_rng(seed).random(len(levels))
    by_cluster, starts = np.argsort(clusters, stable=True), np.cumsum(sizes) - sizes
    held, taken = np.zeros(len(levels), np.bool_), np.zeros(len(level_sizes), np.int64)
    is_giant = in_giant_cluster(clusters, share)
    for level, every in enumerate(_members(level_of)):
        rows = every[~is_giant[every]]
        target = max(1, round(share * len(rows)))
        own = np.unique(clusters[rows])
        # A cluster that would overshoot comes last, and serves only a level that has nothing.
        for cluster in own[np.lexsort((draw[own], np.maximum(sizes[own], target)))]:
            if taken[level] >= (target if sizes[cluster] <= target else 1):
                break
            members = by_cluster[starts[cluster] : starts[cluster] + sizes[cluster]]
            touched, counts = np.unique(level_of[members], return_counts=True)
            if not held[members[0]] and (taken[touched] + counts < level_sizes[touched]).all():
                held[members] = True
                taken[touched] += counts
    return held


def stratified(
    ids: I64, strata: AnyArray, held: Bools, upsample: bool, seed: int
) -> dict[str, I64]:
    """Shuffled train and test ids with equal rows per stratum. A small stratum is kept whole."""
    rng = np.random.default_rng(seed)
    groups = [ids[members] for members in _members(strata[ids])]
    least = _SMALL_STRATUM * np.median([len(group) for group in groups] or [0])
    splits = {}
    for split, is_test in (("train", False), ("test", True)):
        parts = [(group[held[group] == is_test], len(group) >= least) for group in groups]
        sizes = [len(part) for part, counts in parts if counts and len(part)]
        quota = (max if upsample and not is_test else min)(sizes, default=0)
        chosen = [
            np.resize(rng.permutation(part), quota) if counts and len(part) else part
            for part, counts in parts
        ]
        splits[split] = rng.permutation(np.concatenate([ids[:0], *chosen]))
    return splits

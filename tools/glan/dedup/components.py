"""Clusters as a forest: each row points towards the lowest row that it is connected to."""

import numpy as np

from glan.kernels.arrays import I64
from glan.kernels.compiling import inline, kernel


@inline
def root_of(parents: I64, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@kernel
def components(rows: int, firsts: I64, seconds: I64) -> I64:
    """Each row's lowest connected row."""
    parents = np.arange(rows)
    for pair in range(len(firsts)):
        a = root_of(parents, firsts[pair])
        b = root_of(parents, seconds[pair])
        parents[max(a, b)] = min(a, b)
    for row in range(rows):
        parents[row] = parents[parents[row]]
    return parents

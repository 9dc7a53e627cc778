"""Which rows `glan clean` removes. It shapes no row, so it needs no roles and no recipe."""

from functools import partial

import numpy as np
import pyarrow as pa

from glan.corpus.batch import Batch
from glan.kernels.arrays import U8, Bools
from glan.manifest.common import SourceInfo
from glan.shape.drops import Compared, Rule, Signs, drop_by_comparison, drop_faulty_answers, remove
from glan.shape.options import DropOptions


def _scan(options: DropOptions, batch: Batch) -> tuple[U8, Signs]:
    rules = np.zeros(batch.rows, np.uint8)
    drop_faulty_answers(rules, batch, options)
    return rules, Signs.of(batch, [options])


class Sieve:
    def __init__(self, options: DropOptions) -> None:
        self.options = options
        self.scanner = partial(_scan, options)
        self._rules: list[U8] = []
        self._signs: list[Signs] = []

    def merge(self, found: tuple[U8, Signs], first_row: int) -> None:
        self._rules.append(found[0])
        self._signs.append(found[1])

    def rules(self, source: SourceInfo, flagged: Bools, near_pairs: pa.Table | None) -> U8:
        """Each row's rule, after a sweep."""
        rules = np.concatenate(self._rules)
        remove(rules, Rule.LEAK, flagged)
        drop_by_comparison(rules, Compared.of(self._signs, source, near_pairs), self.options)
        return rules

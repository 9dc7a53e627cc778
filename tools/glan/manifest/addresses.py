"""Beside a `row`, which counts through the sources, the file and the row that its owner knows."""

import re

import pyarrow as pa

from glan.kernels.arrays import to_arrow, to_numpy
from glan.manifest.common import SourceInfo

_ROW = re.compile(r"row(_[ab])?")
_ADDRESS = re.compile(r"source(_row)?(_[ab])?")


def with_addresses(table: pa.Table, source: SourceInfo) -> pa.Table:
    """`row` gains `source` and `source_row`, and `row_a` gains `source_a` and `source_row_a`."""
    for column in filter(None, map(_ROW.fullmatch, table.column_names)):
        rows, suffix = to_numpy(table[column[0]]), column[1] or ""
        table = table.append_column(f"source{suffix}", source.file_names(rows))
        table = table.append_column(f"source_row{suffix}", to_arrow(source.rows_in_files(rows)))
    return table


def without_addresses(table: pa.Table) -> pa.Table:
    return table.drop_columns(list(filter(_ADDRESS.fullmatch, table.column_names)))

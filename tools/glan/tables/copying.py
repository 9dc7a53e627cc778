"""What every format's copier takes, and the copier of text files."""

import codecs
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from glan.kernels.arrays import Bools
from glan.runtime import Runtime
from glan.tables.asides import Aside
from glan.tables.blocks import utf8_chunks
from glan.tables.encodings import UTF_8, TextFile
from glan.tables.shard import DataFile, Shard


class Removal(NamedTuple):
    """The rows to leave out of one file."""

    by_shard: list[Bools]
    known: frozenset[str]
    """The column names that the file was read with, so that the same rows are found again."""
    runtime: Runtime

    @property
    def kept(self) -> Bools:
        return ~np.concatenate([np.zeros(0, np.bool_), *self.by_shard])


Copier = Callable[[DataFile, Removal, pa.NativeFile], None]
"""Writes the file again without those rows. It changes no other value, or else it raises."""


def copy_text(
    file: DataFile, pieces: Iterable[Shard | Aside], removal: Removal, sink: pa.NativeFile
) -> None:
    """Every byte outside the removed rows. `pieces` come from the file's reader."""
    shards = (piece for piece in pieces if isinstance(piece, Shard))
    spans = [
        span
        for shard, marks in zip(shards, removal.by_shard, strict=True)
        if marks.any() and shard.spans
        for span, is_removed in zip(shard.spans(), marks.tolist(), strict=True)
        if is_removed
    ]
    text = TextFile(file)
    decoder = codecs.getincrementaldecoder(UTF_8)()

    def write(piece: memoryview) -> None:
        sink.write(piece if text.encoding == UTF_8 else decoder.decode(piece).encode(text.encoding))

    pending = spans[::-1]
    offset = done = 0
    for chunk in (memoryview(each) for each in utf8_chunks(text)):
        while pending and pending[-1][0] < offset + len(chunk):
            start, end = pending.pop()
            write(chunk[max(done - offset, 0) : start - offset])
            done = end
        write(chunk[max(done - offset, 0) :])
        offset += len(chunk)

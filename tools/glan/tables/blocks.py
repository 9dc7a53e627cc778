"""A text file as UTF-8 blocks that end where a record does."""

import codecs
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from glan.errors import require
from glan.kernels.arrays import U8
from glan.tables.encodings import TextFile
from glan.tables.shard import MAX_RECORD_BYTES

BLOCK_BYTES = 8 << 20
_HEAD_BYTES = 1 << 20


class Block(NamedTuple):
    data: pa.Buffer
    """Arrow's own memory. A thread of Arrow's that freed Python's at exit would abort us."""
    offset: int
    line: int


def utf8_chunks(text: TextFile) -> Iterator[bytes]:
    return text.chunks(BLOCK_BYTES)


def head_of(text: TextFile) -> bytes:
    """Enough of the start to tell the file's layout."""
    return next(text.chunks(_HEAD_BYTES), b"")


def after_bom(head: bytes) -> int:
    return len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8)


def _count_lines(data: U8) -> int:
    return int(np.count_nonzero(data == ord("\n")) or np.count_nonzero(data == ord("\r")))


def last_line_end(data: U8) -> int:
    """Just past the last line break. A final CR does not count, since its LF may follow."""
    for start in range(len(data) - 4096, -4096, -4096):
        tail = data[max(start, 0) : start + 4096].tobytes()
        is_last = start + 4096 == len(data)
        if (at := max(tail.rfind(b"\n"), tail.rfind(b"\r", 0, len(tail) - is_last))) >= 0:
            return max(start, 0) + at + 1
    return 0


def record_blocks(
    text: TextFile, whole_records: Callable[[U8], int], offset: int, line: int = 1
) -> Iterator[Block]:
    """Blocks from a byte and line on. `whole_records` says how many bytes are complete records."""
    rest, skip = pa.allocate_buffer(0), offset
    for chunk in utf8_chunks(text):
        fresh, skip = np.frombuffer(chunk, np.uint8)[skip:], max(skip - len(chunk), 0)
        joined = pa.allocate_buffer(len(rest) + len(fresh))
        data = np.frombuffer(joined, np.uint8)
        np.concatenate([np.frombuffer(rest, np.uint8), fresh], out=data)
        end = whole_records(data) if len(data) else 0
        if end:
            yield Block(joined[:end], offset, line)
        rest, offset, line = joined[end:], offset + end, line + _count_lines(data[:end])
        require(
            len(rest) <= MAX_RECORD_BYTES,
            f"{text.file.label}, line {line}: a record runs past the limit of "
            f"{MAX_RECORD_BYTES >> 20} MiB. Look for a quote that never closes, or split the text.",
        )
    if len(rest):
        yield Block(rest, offset, line)

"""A text file as UTF-8 blocks that end where a record does."""

import codecs
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import chardet
import numpy as np
import pyarrow as pa

from glan.errors import GlanError, require
from glan.kernels.arrays import U8
from glan.tables.shard import MAX_RECORD_BYTES, DataFile

BLOCK_BYTES = 8 << 20
_SAMPLE_BYTES = 1 << 18
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp949", "gb18030", "cp932", "cp1252"),
)
ENCODING_ADVICE = "Name its encoding with --encoding, or save it as UTF-8"


class Block(NamedTuple):
    data: pa.Buffer
    """Arrow's own memory. A thread of Arrow's that freed Python's at exit would abort us."""
    offset: int
    line: int


@lru_cache(1)
def _detected(head: bytes) -> chardet.DetectionDict:
    """A reader opens its file several times, and in a small file this is the slowest step."""
    return chardet.detect(head, include_encodings=_ENCODINGS, no_match_encoding="utf-8")


def encoding_of(file: DataFile) -> str:
    """A codec that keeps any byte-order mark, so that the text can be written back as it was."""
    with file.open() as stream:
        head = stream.read(_SAMPLE_BYTES)
    found = _detected(head)
    encoding = codecs.lookup(found["encoding"] or "utf-8").name
    if file.encoding and not (encoding.startswith("utf-") and found["confidence"] > 0.9):
        encoding = codecs.lookup(file.encoding).name
    elif encoding == "cp1252":
        # Any bytes decode as cp1252, but its accents stand alone and Korean's bytes never do.
        runs = [len(run) > 1 for run in re.findall(rb"[\x80-\xff]+", head)]
        encoding = encoding if 2 * sum(runs) <= len(runs) else "utf-8"  # which names the bad row
    if encoding == "utf-16":
        return "utf-16-be" if head.startswith(codecs.BOM_UTF16_BE) else "utf-16-le"
    return encoding.removesuffix("-sig")


def utf8_chunks(file: DataFile, size: int | None = None) -> Iterator[bytes]:
    encoding = encoding_of(file)
    decoder = codecs.getincrementaldecoder(encoding)()
    with file.open() as stream:
        try:
            while chunk := stream.read(size or BLOCK_BYTES):
                yield chunk if encoding == "utf-8" else decoder.decode(chunk).encode()
            decoder.decode(b"", final=True)
        except UnicodeError as error:
            raise GlanError(f"{file.label} is not all {encoding}. {ENCODING_ADVICE}.") from error


def head_of(file: DataFile) -> bytes:
    """Enough of the start to tell the file's layout."""
    return next(utf8_chunks(file, 4 * _SAMPLE_BYTES), b"")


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
    file: DataFile, whole_records: Callable[[U8], int], offset: int, line: int = 1
) -> Iterator[Block]:
    """Blocks from a byte and line on. `whole_records` says how many bytes are complete records."""
    rest, skip = pa.allocate_buffer(0), offset
    for chunk in utf8_chunks(file):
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
            f"{file.label}, line {line}: a record runs past the limit of "
            f"{MAX_RECORD_BYTES >> 20} MiB. Look for a quote that never closes, or split the text.",
        )
    if len(rest):
        yield Block(rest, offset, line)

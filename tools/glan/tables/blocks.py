"""A text file as UTF-8 blocks that end where a record does."""

import codecs
from collections.abc import Callable, Iterator

import charset_normalizer
import numpy as np
import pyarrow as pa

from glan.errors import GlanError, require
from glan.tables.shard import MAX_RECORD_BYTES, DataFile

BLOCK_BYTES = 8 << 20
_SAMPLE_BYTES = 1 << 18


def _encoding(head: bytes) -> str:
    if len(head) > _SAMPLE_BYTES:  # cut between characters, at an even length for UTF-16
        cut = max(head.rfind(mark, 0, _SAMPLE_BYTES) for mark in (b"\n", b" ", b'"'))
        head = head[: cut + cut % 2]
    guesses = charset_normalizer.from_bytes(
        head, cp_isolation=["utf_8", "utf_16", "cp949"], threshold=1.0, preemptive_behaviour=False
    )
    return (
        max(guesses, key=lambda g: (g.bom, g.encoding == "utf_8")).encoding if guesses else "utf_8"
    )


def utf8_chunks(file: DataFile) -> Iterator[bytes]:
    """The file's text in UTF-8, without a byte-order mark. The last chunk is empty."""
    with file.open() as stream:
        chunk = stream.read(BLOCK_BYTES)
        encoding = _encoding(chunk)
        if encoding == "utf_8":
            yield chunk.removeprefix(codecs.BOM_UTF8)
            while chunk:
                yield (chunk := stream.read(BLOCK_BYTES))
            return
        decoder = codecs.getincrementaldecoder(encoding)()
        try:
            while chunk:
                yield decoder.decode(chunk).encode()
                chunk = stream.read(BLOCK_BYTES)
            yield decoder.decode(b"", final=True).encode()
        except UnicodeError as error:
            raise GlanError(
                f"{file.label} starts as {encoding} and then is not ({error}). Save it as UTF-8."
            ) from error


def count_lines(block: bytes | memoryview) -> int:
    data = np.frombuffer(block, np.uint8)
    return int(np.count_nonzero(data == ord("\n")) or np.count_nonzero(data == ord("\r")))


def record_blocks(
    file: DataFile, whole_records: Callable[[bytes, int], int], skip: int = 0
) -> Iterator[tuple[pa.Buffer, int]]:
    """Blocks, each with its first line's number, from byte `skip` of the first chunk on.

    `whole_records` takes bytes and their first line, and says how many are complete records.
    """
    rest, line = b"", 1
    for chunk in utf8_chunks(file):
        if skip:
            line, chunk, skip = line + count_lines(chunk[:skip]), chunk[skip:] or b"\n", 0
        data = rest + (chunk or b"\n")
        end = whole_records(data, line)
        if end:
            yield pa.py_buffer(data)[:end], line
        rest, line = data[end:], line + count_lines(memoryview(data)[:end])
        require(
            len(rest) <= MAX_RECORD_BYTES,
            f"{file.label}, line {line}: a record runs past the limit of "
            f"{MAX_RECORD_BYTES >> 20} MiB. Look for a quote that never closes, or split the text.",
        )
    require(
        not rest,
        f"{file.label}, line {line}: a quote opens and never closes. "
        "If the file was cut short, export it again.",
    )

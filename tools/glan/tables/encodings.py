"""A text file as UTF-8. It is UTF-8 already unless its own bytes show otherwise."""

import codecs
import re
from collections.abc import Iterator

import chardet

from glan.errors import GlanError
from glan.tables.shard import DataFile

UTF_8 = "utf-8"
ENCODING_ADVICE = "Name its encoding with --encoding, or save it as UTF-8"
_CANDIDATES = ("cp949", "gb18030", "cp932", "cp1252")
_MARKS = {
    codecs.BOM_UTF8: UTF_8,
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
"""These codecs keep the mark, so that the text can be written back as it was."""
_SAMPLE_BYTES = 1 << 14
_ASCII = bytes(range(128))
_BEYOND_ASCII = re.compile(rb"[\x80-\xff][^\x00-\x2f]*")
"""To the end of the word, since a character's later bytes may look like ASCII letters."""
_LETTERS_AS_X = bytes(
    ord("x" if byte > 127 and byte not in "…–—·\xa0".encode("cp1252") else " ")
    for byte in range(256)
)


class TextFile:
    def __init__(self, file: DataFile) -> None:
        self.file = file
        self._encoding = _encoding_of(file) if file.encoding else None

    @property
    def encoding(self) -> str:
        """Of what has been read so far."""
        return self._encoding or UTF_8

    def chunks(self, size: int) -> Iterator[bytes]:
        """ASCII passes as it is, so a file of nothing else is never searched for its encoding."""
        decoder = None
        with self.file.open() as stream:
            try:
                while chunk := stream.read(size):
                    if self._encoding is None and (_is_wide(chunk) or not chunk.isascii()):
                        self._encoding = _encoding_of(self.file)
                    if self.encoding == UTF_8:
                        yield chunk
                        continue
                    if self.encoding == "cp1252" and not self.file.encoding:
                        _require_lone_accents(chunk)
                    decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                    yield decoder.decode(chunk).encode()
                if decoder:
                    decoder.decode(b"", final=True)
            except UnicodeError as error:
                raise GlanError(
                    f"{self.file.label} is not all {self.encoding}. {ENCODING_ADVICE}."
                ) from error


def _is_wide(head: bytes) -> bool:
    """UTF-16 without a mark has a zero byte in each ASCII character."""
    return head[:256].count(0) > 4


def _require_lone_accents(chunk: bytes) -> None:
    """Nearly any bytes decode as CP1252, but only another encoding has six accents in a row."""
    if b"xxxxxx" in chunk.translate(_LETTERS_AS_X):
        raise UnicodeError


def _encoding_of(file: DataFile) -> str:
    with file.open() as stream:
        head = stream.read(_SAMPLE_BYTES)
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    if _is_wide(head):
        return _detected(head, ("utf-16-le", "utf-16-be"))
    sample = _words_beyond_ascii(file)
    if sample and _is_mostly_utf8(sample):
        return UTF_8  # and any byte that is not will be reported with its line
    if file.encoding:
        return codecs.lookup(file.encoding).name.removesuffix("-sig")
    return _detected(sample, _CANDIDATES) if sample else UTF_8


def _detected(sample: bytes, candidates: tuple[str, ...]) -> str:
    found = chardet.detect(sample, include_encodings=candidates, no_match_encoding=candidates[0])
    return codecs.lookup(found["encoding"] or UTF_8).name


def _words_beyond_ascii(file: DataFile) -> bytes:
    """The file's first such words, wherever they lie."""
    sample = bytearray()
    unfinished = b""
    with file.open() as stream:
        while len(sample) < _SAMPLE_BYTES and (chunk := stream.read(_SAMPLE_BYTES)):
            text = unfinished + chunk
            words = [] if text.isascii() else _BEYOND_ASCII.findall(text)
            may_go_on = words and text.endswith(words[-1]) and len(words[-1]) < 4 * _SAMPLE_BYTES
            unfinished = words.pop() if may_go_on else b""
            sample += b"".join(word + b" " for word in words)
    return bytes(sample if len(sample) >= _SAMPLE_BYTES else sample + unfinished)


def _is_mostly_utf8(sample: bytes) -> bool:
    """By chance, about a tenth of Korean in CP949 is valid UTF-8."""
    valid = sample.decode(errors="ignore").encode()
    return 2 * len(valid.translate(None, _ASCII)) >= len(sample.translate(None, _ASCII))

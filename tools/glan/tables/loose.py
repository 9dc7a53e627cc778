"""A folder's files that hold no rows, as the audit reads them."""

from glan.errors import GlanError
from glan.tables.blocks import utf8_chunks
from glan.tables.encodings import TextFile
from glan.tables.shard import DataFile, format_suffix, reading

_MOST_BYTES = 10_000_000
_ENCODED_DOCUMENTS = (".pdf", ".rtf")
"""They may look like plain text, but their words are encoded."""


def text_of(file: DataFile) -> str:
    """Refuses a file that is no plain text, since a leak in it would pass."""
    refusal = GlanError(
        f"{file.label} lies among the source's files, and cannot be audited: it is neither rows "
        f"nor plain text of up to {_MOST_BYTES // 10**6} MB. Convert or move it, or leave it out "
        "with --source-config default."
    )
    data = bytearray()
    try:
        with reading(file.label):
            for chunk in utf8_chunks(TextFile(file)):
                data += chunk
                if len(data) > _MOST_BYTES:
                    raise refusal
        text = data.decode("utf-8-sig")
    except (GlanError, UnicodeError):
        raise refusal from None
    if "\0" in text or format_suffix(file.label) in _ENCODED_DOCUMENTS:
        raise refusal
    return text

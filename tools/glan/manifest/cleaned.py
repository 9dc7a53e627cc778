"""cleaned.json."""

from typing import ClassVar

from glan.manifest.common import Manifest

CLEANED = "cleaned/"


class Cleaned(Manifest):
    file: ClassVar[str] = "cleaned.json"
    flags: dict[str, bool]
    """The rules that were turned on, beside the one for leaks."""
    files: list[str]
    """Those of rows, by their paths in the folder."""
    removed: dict[str, int]
    """Rows by the first rule that removed them."""
    evidence: str | None
    """A digest of the flags that decided which rows to remove."""

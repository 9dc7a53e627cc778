"""Digests of values, files and our own code."""

import hashlib
import json
from functools import cache
from pathlib import Path

import xxhash


def digest_of(*values: object) -> str:
    """A short digest of JSON-like values."""
    return xxhash.xxh3_64_hexdigest(json.dumps(values, sort_keys=True, default=repr).encode())


def quick_digest(path: Path) -> str:
    """Tells whether a file changed, at the speed of reading it. Size and time cannot."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def sha256(content: bytes | Path) -> str:
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    with content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_digest() -> str:
    """Changes when the installed package does, so that no cache outlives its code."""
    paths = sorted(Path(__file__).parent.rglob("*.*"))
    return digest_of([quick_digest(path) for path in paths if "__pycache__" not in path.parts])

"""Digests, bundled data and the user's cache folder."""

import hashlib
import json
import os
from importlib.resources import files
from pathlib import Path
from typing import Any

import platformdirs
import xxhash
import yaml


def cache_folder(name: str) -> Path:
    return Path(os.environ.get("GLAN_CACHE") or platformdirs.user_cache_dir("glan")) / name


def bundled_yaml(package: str, name: str) -> Any:
    return yaml.load(files(package).joinpath(name).read_bytes(), yaml.CSafeLoader)


def digest_of(*values: object) -> str:
    """A short digest of JSON-like values."""
    return xxhash.xxh3_64_hexdigest(json.dumps(values, sort_keys=True, default=repr).encode())


def quick_digest(path: Path) -> str:
    """Tells whether a file changed, at the speed of reading it. Size and time cannot."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def code_digest() -> str:
    """Changes when the installed package does, so that no cache outlives its code."""
    paths = sorted(Path(__file__).parent.rglob("*.*"))
    return digest_of([quick_digest(path) for path in paths if "__pycache__" not in path.parts])

"""Vectors on disk, by encoder and text. The oldest make way once the cache is full."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

import numpy as np
import xxhash

from glan.errors import GlanError
from glan.files import cache_folder, trim_cache
from glan.kernels.arrays import F32

_MOST_BYTES = 2 << 30


def _key(text: str) -> bytes:
    return xxhash.xxh3_128_digest(text.encode())


class VectorStore:
    def __init__(self, encoder_digest: str) -> None:
        self._path = cache_folder("embeddings") / f"{encoder_digest}.sqlite"

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
                )
                yield database
        except (sqlite3.Error, OSError) as error:
            raise GlanError(
                f"The embedding cache {self._path} failed: {error}. Remove it, or set GLAN_CACHE."
            ) from error

    def get(self, texts: Sequence[str]) -> dict[str, F32]:
        with self._transaction() as database:
            return {
                text: np.frombuffer(vector, np.float32)
                for text in texts
                for (vector,) in database.execute(
                    "SELECT vector FROM vectors WHERE key = ?", [_key(text)]
                )
            }

    def put(self, texts: Sequence[str], vectors: F32) -> None:
        rows = [(_key(text), vector.tobytes()) for text, vector in zip(texts, vectors, strict=True)]
        with self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
            database.execute(
                "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?",
                [_MOST_BYTES // vectors[0].nbytes],
            )
        with suppress(OSError):
            trim_cache(self._path.parent, 2 * _MOST_BYTES)  # other encoders' files

"""numba's cache of machine code, in which a damaged file only costs the time to compile again."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import xxhash
from numba.core.caching import FunctionCache, IndexDataCacheFile

_DIGEST_BYTES = 8


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Each file ends in a digest, since damaged machine code may still load and run."""

    def _dump(self, content: object) -> bytes:
        data: bytes = super()._dump(content)
        return data + xxhash.xxh3_64_digest(data)

    def _load_data(self, name: str) -> Any:
        with suppress(OSError):
            stored = Path(self._data_path(name)).read_bytes()
            data = stored[:-_DIGEST_BYTES]
            if stored[-_DIGEST_BYTES:] == xxhash.xxh3_64_digest(data):
                return pickle.loads(data)
        return None

    def _load_index(self) -> Any:
        try:
            return super()._load_index()
        except Exception:  # a damaged pickle may raise anything
            return {}


class KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk
            super().save_overload(signature, compiled)

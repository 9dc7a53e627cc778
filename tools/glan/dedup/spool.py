"""A growing array that moves to a temporary file once it is past its share of memory."""

import mmap
import tempfile
from typing import IO, Any

import numpy as np

from glan.errors import GlanError
from glan.kernels.arrays import AnyArray


class Spool:
    def __init__(self, dtype: Any, most_bytes: float = np.inf) -> None:
        self._dtype, self._most_bytes = np.dtype(dtype), most_bytes
        self._held = bytearray()  # grows in place, where a list of arrays would need a second copy
        self._file: IO[bytes] | None = None
        self.size = 0

    def append(self, values: AnyArray) -> None:
        self._held += np.ascontiguousarray(values, self._dtype).data
        self.size += values.size
        if len(self._held) > self._most_bytes:
            self._spill()

    def _spill(self) -> IO[bytes]:
        try:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            self._file.write(self._held)
            self._file.flush()
        except OSError as error:
            raise GlanError(
                f"dedup could not spill to {tempfile.gettempdir()}: {error.strerror}. "
                "Point TMPDIR at a disk with room, or raise --memory."
            ) from error
        self._held = bytearray()
        return self._file

    def take(self) -> AnyArray:
        """All the values, in memory and writable. The spool is then empty."""
        if self._file is None:
            held, self._held = self._held, bytearray()
            return np.frombuffer(held, self._dtype)
        with self._spill() as file:
            file.seek(0)
            return np.fromfile(file, self._dtype)

    def view(self) -> AnyArray:
        """All the values, to read a few of. Those on disk stay there."""
        if self._file is None:
            return np.frombuffer(self._held, self._dtype)
        mapped = mmap.mmap(self._spill().fileno(), 0, access=mmap.ACCESS_READ)
        return np.frombuffer(mapped, self._dtype)

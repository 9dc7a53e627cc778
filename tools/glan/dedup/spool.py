"""A growing array that moves to a temporary file once it is past its share of memory."""

import mmap
import tempfile
from typing import IO, Any

import numpy as np

from glan.errors import GlanError
from glan.kernels.arrays import AnyArray

_FIRST_ROOM = 1 << 16


class Spool:
    def __init__(self, dtype: Any, most_bytes: float | None = None) -> None:
        """Room that is never written costs no memory, so a bounded spool takes all its at once."""
        size = _FIRST_ROOM if most_bytes is None else int(most_bytes) // np.dtype(dtype).itemsize
        self._room, self._held = np.empty(size, dtype), 0
        self._may_grow = most_bytes is None
        self._file: IO[bytes] | None = None
        self.size = 0

    def append(self, values: AnyArray) -> None:
        self.size += values.size
        if self._held + values.size > len(self._room):
            if not self._may_grow:
                self._spill(values.astype(self._room.dtype, copy=False))
                return
            held, self._room = self._room[: self._held], np.empty(2 * self.size, self._room.dtype)
            self._room[: self._held] = held
        self._room[self._held : self._held + values.size] = values.ravel()
        self._held += values.size

    def _spill(self, *more: AnyArray) -> IO[bytes]:
        try:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            for values in (self._room[: self._held], *more):
                self._file.write(np.ascontiguousarray(values).data)
            self._file.flush()
        except OSError as error:
            raise GlanError(
                f"dedup could not spill to {tempfile.gettempdir()}: {error.strerror}. "
                "Point TMPDIR at a disk with room, or raise --memory."
            ) from error
        self._room, self._held = self._room[:0].copy(), 0  # from now on, straight to the file
        return self._file

    def take(self) -> AnyArray:
        """All the values, in memory and writable. The spool is then empty."""
        if self._file is None:
            held, self._room = self._room[: self._held], self._room[:0].copy()
            return held
        with self._spill() as file:
            file.seek(0)
            return np.fromfile(file, self._room.dtype)

    def view(self) -> AnyArray:
        """All the values, to read a few of. Those on disk stay there."""
        if self._file is None:
            return self._room[: self._held]
        mapped = mmap.mmap(self._spill().fileno(), 0, access=mmap.ACCESS_READ)
        return np.frombuffer(mapped, self._room.dtype)

"""Every reply, on disk as it arrives, so that none is paid for twice."""

import json
import os
import threading
from pathlib import Path
from typing import Any

from glan.errors import GlanError, require

FORMAT = 1


class Journal:
    """JSON Lines: a header with the settings, then entries with a `key` each."""

    def __init__(self, path: Path, settings: dict[str, Any]) -> None:
        self._path, self._lock = path, threading.Lock()
        self._header = {"format": FORMAT, "settings": settings}
        data = path.read_bytes() if path.exists() else b""
        self._size = data.rfind(b"\n") + 1  # a kill may have torn the last line
        try:
            header, *entries = map(
                json.loads, data[: self._size].splitlines() or [json.dumps(self._header).encode()]
            )
            self.entries: dict[tuple[Any, ...], dict[str, Any]] = {
                tuple(e["key"]): e for e in entries
            }
            require(
                header["format"] == FORMAT, f"{path} has format {header['format']!r}. Upgrade glan."
            )
            changed = [
                name for name, value in settings.items() if header["settings"].get(name) != value
            ]
        except (ValueError, KeyError, TypeError) as error:
            raise GlanError(
                f"{path} is damaged, or is not glan's. Choose another --out."
            ) from error
        require(
            not changed,
            f"{path.parent} holds a run with another {' and '.join(changed)}. Use the "
            "same, or another --out.",
        )

    def add(self, key: tuple[Any, ...], **content: Any) -> dict[str, Any]:
        entry = {"key": key, **content}
        with self._lock, self._path.open("ab") as file:
            lines = [entry] if self._size else [self._header, entry]
            file.truncate(self._size)
            written = file.write("".join(json.dumps(line) + "\n" for line in lines).encode())
            file.flush()
            os.fsync(file.fileno())
            self._size += written
            self.entries[key] = entry
        return entry

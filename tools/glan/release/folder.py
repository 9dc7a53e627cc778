"""A release folder that changes in one step, and only in files that we wrote.

New files wait in `.glan/stage`. Writing `.glan/commit.json` is the step: before it the old release
stands, and after it the next command finishes the moves if this one dies.
"""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from glan.card.rendering import CARDS
from glan.digests import sha256
from glan.errors import GlanError, require
from glan.files import RECORD, flush, read_record, record_bytes, write_bytes
from glan.manifest.io import Manifests
from glan.runtime import Reporting, Runtime

_STEPS = ".glan/steps.json"
_JOURNAL = ".glan/commit.json"
_STAGE = ".glan/stage"
_EDITED = ".glan/edited"
_OUR_FOLDERS = ("data/", "manifests/", "assets/", "review/", "cleaned/")
_SHARED = (*CARDS.values(), RECORD, _STEPS, ".glan/.gitignore")
"""Not in the record. The user owns what lies outside our markers in a card."""


def is_release_path(name: str) -> bool:
    return name.startswith(_OUR_FOLDERS) and ".." not in name.split("/")


class Release:
    """Reads see the staged files, so that later steps build on earlier ones."""

    def __init__(
        self, root: Path, sources: Iterable[Path] = (), reporting: Reporting | None = None
    ) -> None:
        self.root, self.scratch = root, root / _STAGE
        self.notify = (reporting or Reporting()).notify
        self._edited: set[str] = set()
        self._sources = {path.resolve() for path in sources}
        self._staged: list[str] = []
        self._removed: set[str] = set()
        self.files = read_record(self.find(RECORD))
        self._steps: dict[str, Any] = {}
        with suppress(OSError, ValueError):  # without it, no step is skipped
            self._steps = dict(json.loads((root / _STEPS).read_bytes()))

    @property
    def manifests(self) -> Manifests:
        return Manifests(str(self.root), self.find)

    def find(self, name: str) -> Path | None:
        path = (self.scratch if name in self._staged else self.root) / name
        return path if name not in self._removed and path.is_file() else None

    def write(self, name: str, data: bytes) -> None:
        draft = self.scratch / "draft"
        draft.write_bytes(data)
        flush(draft)
        self.adopt(name, draft, sha256(draft))

    def write_all(self, files: Mapping[str, bytes]) -> list[str]:
        for name, data in files.items():
            self.write(name, data)
        return list(files)

    def is_intact(self, name: str) -> bool:
        return (path := self.find(name)) is not None and sha256(path) == self.files.get(name)

    def copy(self, name: str, original: Path) -> None:
        draft = Path(shutil.copyfile(original, self.scratch / "draft"))
        self.adopt(name, draft, sha256(draft))

    def adopt(self, name: str, draft: Path, digest: str) -> None:
        """Stage a finished file from the scratch folder."""
        target, shared = self.root / name, name in _SHARED
        self._removed.discard(name)
        present = sha256(target) if name not in self._staged and target.is_file() else None
        if present == digest:
            draft.unlink()
        else:
            if present and self.files.get(name, present) != present:
                self._edited.add(name)
            require(
                shared or name in self.files or not os.path.lexists(target),
                f"{target} exists, and glan did not write it. Move it, or choose another --out.",
            )
            require(not target.is_dir(), f"{target} is a folder. Move it, or choose another --out.")
            require(
                not any(parent.is_file() for parent in target.parents),
                f"A file is in the way of {target}.",
            )
            self._spare_source(target)
            (self.scratch / name).parent.mkdir(parents=True, exist_ok=True)
            draft.replace(self.scratch / name)
            self._staged += [name] * (name not in self._staged)
        if not shared:
            self.files[name] = digest

    def remove_others(self, folder: str, kept: Iterable[str]) -> None:
        """Remove our files under a folder, except these."""
        for name in {name for name in self.files if name.startswith(folder)} - set(kept):
            self._spare_source(self.root / name)
            if self.find(name) and not self.is_intact(name):
                self._edited.add(name)
            del self.files[name]
            self._removed.add(name)

    def _spare_source(self, path: Path) -> None:
        require(path.resolve() not in self._sources, f"{path} is the source. Choose another --out.")

    def is_current(self, step: str, key: str, runtime: Runtime) -> bool:
        """Whether the step last ran on these inputs, and its files are as it left them."""
        last = self._steps.get(step, {})
        recorded = last.get("key") == key and last["files"].items() <= self.files.items()
        return recorded and all(runtime.map(self.is_intact, last["files"]))

    def finish_step(self, step: str, key: str, names: Iterable[str]) -> None:
        self._steps[step] = {"key": key, "files": {name: self.files[name] for name in names}}

    def _keep_edited(self) -> None:
        """A file of ours that the user changed is set aside before it is replaced or removed."""
        for name in sorted(self._edited):
            places = (self.root / _EDITED / str(number) / name for number in count(1))
            copy = next(place for place in places if not place.exists())
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(self.root / name, copy)
            self.notify(
                f"{self.root / name} was edited since glan wrote it. Your copy is now {copy}"
            )

    def commit(self) -> None:
        self._keep_edited()
        self.write(RECORD, record_bytes(self.files))
        self.write(_STEPS, json.dumps(self._steps).encode())
        self.write(".glan/.gitignore", b"*\n!files.json\n")
        # Data files have new names, so a reader sees the old release until the README moves.
        moves = sorted(
            self._staged, key=lambda name: (not name.startswith("data/"), name in CARDS.values())
        )
        journal = {"moves": moves, "removals": sorted(self._removed)}
        write_bytes(self.root / _JOURNAL, json.dumps(journal).encode())
        _roll_forward(self.root)
        self._staged, self._removed, self._edited = [], set(), set()


def _roll_forward(root: Path) -> None:
    if not (root / _JOURNAL).exists():
        return
    journal = json.loads((root / _JOURNAL).read_bytes())
    for name in journal["moves"]:
        if (is_release_path(name) or name in _SHARED) and (root / _STAGE / name).exists():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / _STAGE / name).replace(root / name)
    for name in filter(is_release_path, journal["removals"]):
        (root / name).unlink(missing_ok=True)
        with suppress(OSError):  # it still holds files
            (root / name).parent.rmdir()
    (root / _JOURNAL).unlink()


@contextmanager
def changing(
    root: Path, sources: Iterable[Path] = (), reporting: Reporting | None = None
) -> Iterator[Release]:
    """Commits when the block ends without an error."""
    made = [folder for folder in (root / ".glan", root, *root.parents) if not folder.exists()]
    try:
        (root / ".glan").mkdir(parents=True, exist_ok=True)
        with FileLock(root / ".glan/lock", timeout=0):
            try:
                _roll_forward(root)
                shutil.rmtree(root / _STAGE, ignore_errors=True)
                (root / _STAGE).mkdir()
                release = Release(root, sources, reporting)
                yield release
                release.commit()
            finally:
                if not (root / _JOURNAL).exists():
                    shutil.rmtree(root / _STAGE, ignore_errors=True)
                    if not (root / RECORD).exists():
                        with suppress(OSError):  # a first run that failed leaves nothing
                            (root / ".glan/lock").unlink()
                            for folder in made:
                                folder.rmdir()
    except Timeout as error:
        raise GlanError(
            f"Another glan command is writing to {root}. Wait for it, or choose another --out."
        ) from error
    except OSError as error:
        raise GlanError(
            f"Writing to {root} failed: {error}. Nothing in it is lost: make room or choose "
            "another --out, and run again."
        ) from error


def existing(root: Path) -> Release:
    """A release to read, after finishing any commit that was cut short."""
    if (root / _JOURNAL).exists():
        with changing(root):
            pass
    require(
        (root / "manifests").is_dir(),
        f"{root} holds no release. Run `glan refresh --out {root}` first.",
    )
    return Release(root)

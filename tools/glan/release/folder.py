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

from filelock import FileLock, Timeout

from glan.card.rendering import CARDS
from glan.digests import sha256
from glan.errors import GlanError, require
from glan.files import RECORD, flush, read_record, record_bytes, write_bytes
from glan.manifest.cleaned import CLEANED
from glan.manifest.io import Manifests
from glan.release.notes import NOTES, Notes, StepNotes
from glan.runtime import Reporting, Runtime

_JOURNAL = ".glan/commit.json"
_STAGE = ".glan/stage"
_EDITED = ".glan/edited"
_WAS_EDITED = "was edited since glan wrote it"
_OUR_FOLDERS = ("data/", "manifests/", "assets/", "review/", CLEANED)
_SHARED = (*CARDS.values(), RECORD, NOTES, ".glan/.gitignore")
"""Not in the record. The user owns what lies outside our markers in a card."""


def is_release_path(name: str) -> bool:
    return name.startswith(_OUR_FOLDERS) and ".." not in name.split("/")


class Release:
    """Reads see the staged files, so that later steps build on earlier ones."""

    def __init__(
        self, root: Path, sources: Iterable[Path] = (), reporting: Reporting | None = None
    ) -> None:
        self.root, self.scratch = root, root / _STAGE
        self._notify = (reporting or Reporting()).notify
        self._notices: list[str] = []
        self._to_keep: dict[str, str] = {}
        """Files to copy aside before they go, each with the reason."""
        self._recorded: set[str] = set()
        self._sources = {path.resolve() for path in sources}
        self._staged: dict[str, None] = {}
        self._removed: set[str] = set()
        self.files = read_record(self.find(RECORD))
        self.notes = Notes.read(root)

    def notify(self, notice: str) -> None:
        """It is said after the commit, since until then a failure would make it untrue."""
        self._notices.append(notice)

    @property
    def manifests(self) -> Manifests:
        return Manifests(str(self.root), self.find)

    @property
    def committed(self) -> Manifests:
        """As they were before this command."""
        return Manifests(
            str(self.root), lambda n: path if (path := self.root / n).is_file() else None
        )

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
        is_ours = shared or name in self.files or name in self._removed
        self._removed.discard(name)
        present = sha256(target) if name not in self._staged and target.is_file() else None
        if present == digest:
            draft.unlink()
        else:
            if present and self.files.get(name, present) != present:
                self._to_keep[name] = _WAS_EDITED
            require(
                is_ours or not os.path.lexists(target),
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
            self._staged[name] = None
        if not shared:
            self._recorded.add(name)
            self.files[name] = digest

    def remove(self, place: str, but: Iterable[str] = ()) -> list[str]:
        """Remove one of our files, or those under a folder that ends in a slash. Returns them."""
        below = place if place.endswith("/") else f"{place}/"
        names = sorted({n for n in self.files if n == place or n.startswith(below)} - set(but))
        for name in names:
            self._spare_source(self.root / name)
            if self.find(name) and not self.is_intact(name):
                self._to_keep[name] = _WAS_EDITED
            del self.files[name]
            self._removed.add(name)
        return names

    def set_aside(self, name: str, reason: str) -> None:
        """Remove a file that no command can compute again, and keep a copy."""
        if self.find(name) and self.remove(name):
            self._to_keep[name] = reason

    @contextmanager
    def recording(self) -> Iterator[set[str]]:
        """Yields the names of the files that the block writes."""
        self._recorded = set()
        yield self._recorded
        self._recorded = set()

    def require_sources_are_not_ours(self) -> None:
        """Results for a config or a cleaned file would replace those that it was made from."""
        for name in self.files:
            if name.startswith(("data/", CLEANED)):
                self._spare_source(self.root / name)

    def _spare_source(self, path: Path) -> None:
        require(path.resolve() not in self._sources, f"{path} is the source. Choose another --out.")

    def is_current(self, step: str, key: str, runtime: Runtime) -> bool:
        """Whether the step last ran on these inputs, and its files are as it left them."""
        last = self.notes.steps.get(step)
        if last is None or last.key != key or not last.files.items() <= self.files.items():
            return False
        return all(runtime.map(self.is_intact, last.files))

    def finish_step(self, step: str, key: str, names: Iterable[str]) -> None:
        files = {name: self.files[name] for name in sorted(names) if name in self.files}
        self.notes.steps[step] = StepNotes(key=key, files=files)

    def _keep_copies(self) -> None:
        for name, reason in sorted(self._to_keep.items()):
            places = (self.root / _EDITED / str(number) / name for number in count(1))
            copy = next(place for place in places if not place.exists())
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(self.root / name, copy)
            self.notify(f"{self.root / name} {reason}. Your copy is now {copy}")

    def commit(self) -> None:
        self._keep_copies()
        self.write(RECORD, record_bytes(self.files))
        self.write(NOTES, self.notes.to_bytes())
        self.write(".glan/.gitignore", b"*\n!files.json\n")
        # Data files have new names, so a reader sees the old release until the README moves.
        moves = sorted(
            self._staged, key=lambda name: (not name.startswith("data/"), name in CARDS.values())
        )
        journal = {"moves": moves, "removals": sorted(self._removed)}
        write_bytes(self.root / _JOURNAL, json.dumps(journal).encode())
        _roll_forward(self.root)
        self._staged.clear()
        self._removed.clear()
        self._to_keep.clear()
        for notice in self._notices:
            self._notify(notice)


def _roll_forward(root: Path) -> None:
    if not (root / _JOURNAL).exists():
        return
    try:
        journal = json.loads((root / _JOURNAL).read_bytes())
        moves, removals = (list(map(str, journal[key])) for key in ("moves", "removals"))
    except (ValueError, KeyError, TypeError) as error:
        raise GlanError(f"{root / _JOURNAL} is damaged. Write to a new folder.") from error
    for name in moves:
        if (is_release_path(name) or name in _SHARED) and (root / _STAGE / name).exists():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / _STAGE / name).replace(root / name)
    for name in filter(is_release_path, removals):
        (root / name).unlink(missing_ok=True)
        with suppress(OSError):  # it still holds files
            for folder in Path(name).parents[:-1]:
                (root / folder).rmdir()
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

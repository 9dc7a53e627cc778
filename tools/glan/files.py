"""One atomic write, and one record of what we wrote.

A folder's `.glan/files.json` holds the SHA-256 of each file that we wrote there. A release, an
export, a generator's folder and a pushed repo all keep it. It tells our files from the user's, and
shows which of ours the user has edited since.
"""

import json
import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib.resources import files
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

import platformdirs
import yaml
from filelock import FileLock, Timeout

from glan.digests import sha256
from glan.errors import GlanError, require

RECORD = ".glan/files.json"
RECORD_FORMAT = 1
_DRAFT = ".glan-draft"


def cache_folder(name: str) -> Path:
    return Path(os.environ.get("GLAN_CACHE") or platformdirs.user_cache_dir("glan")) / name


def trim_cache(folder: Path, most_bytes: int) -> None:
    """Remove a cache folder's oldest files until the rest fit. The newest always stays."""
    found = sorted(((path.stat(), path) for path in folder.iterdir()), key=lambda f: -f[0].st_mtime)
    sizes = accumulate(status.st_size for status, _ in found)
    for (_, path), size in islice(zip(found, sizes, strict=True), 1, None):
        if size > most_bytes:
            path.unlink(missing_ok=True)


def bundled_yaml(package: str, name: str) -> Any:
    return yaml.load(files(package).joinpath(name).read_bytes(), yaml.CSafeLoader)


def flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


@contextmanager
def atomic_write(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yields a draft to write, which takes the file's place if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}{_DRAFT}")
    try:
        yield draft
        if durable:
            flush(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes) -> None:
    with atomic_write(path) as draft:
        draft.write_bytes(data)


def read_record(path: Path | None) -> dict[str, str]:
    """Each recorded file's SHA-256, by its path below the folder. Empty without a record."""
    if path is None or not path.is_file():
        return {}
    try:
        record = json.loads(path.read_bytes())
        found = record["format"]
        require(found == RECORD_FORMAT, f"{path} has format {found!r}. Upgrade glan.")
        # A record may come from anyone's repo, so it must not reach outside its folder.
        return {
            name: str(digest)
            for name, digest in record["files"].items()
            if "\\" not in name and not {"", ".."} & set(name.split("/"))
        }
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise GlanError(f"{path} is damaged. Restore it, or write to a new folder.") from error


def record_bytes(digests: Mapping[str, str]) -> bytes:
    record = {"format": RECORD_FORMAT, "files": digests}
    return json.dumps(record, indent=2, sort_keys=True).encode() + b"\n"


def record_file(path: Path, digest: str) -> None:
    """Add one file to the record of its folder."""
    (path.parent / ".glan").mkdir(exist_ok=True)
    with FileLock(path.parent / ".glan/lock"):
        record = path.parent / RECORD
        write_bytes(record, record_bytes(read_record(record) | {path.name: digest}))


def _intent_for(path: Path) -> Path:
    """A record of the file that is about to move here, in case we are killed just after."""
    return path.parent / f".glan/{path.name}.next"


def _settle_intent(path: Path) -> None:
    digest = read_record(_intent_for(path)).get(path.name)
    if digest and path.is_file() and sha256(path) == digest:
        record_file(path, digest)


def require_ours(path: Path) -> None:
    """Refuses a file that exists, unless it is still as we wrote it."""
    records = (read_record(path.parent / RECORD), read_record(_intent_for(path)))
    known = [record[path.name] for record in records if path.name in record]
    require(
        not os.path.lexists(path) or (known and path.is_file() and sha256(path) in known),
        f"{path} exists, and glan did not write it or it was edited since. "
        "Remove it, or choose another --out.",
    )


@contextmanager
def replacing_ours(path: Path) -> Iterator[Path]:
    """`atomic_write` for one output file, which may replace only our own unedited one."""
    try:
        require_ours(path)
        with _writing_lock(path):
            _remove_abandoned_drafts(path)
            _settle_intent(path)
            with atomic_write(path, durable=False) as draft, ThreadPoolExecutor(1) as pool:
                yield draft
                hashing = pool.submit(sha256, draft)  # while the disk catches up
                flush(draft)
                require_ours(path)
                digest = hashing.result()
                write_bytes(_intent_for(path), record_bytes({path.name: digest}))
            record_file(path, digest)
            _intent_for(path).unlink()
    except Timeout as error:
        raise GlanError(f"Another glan command is writing {path}. Wait for it.") from error
    except OSError as error:
        raise GlanError(
            f"Writing {path} failed: {error}. Make room, or choose another --out."
        ) from error


def _writing_lock(path: Path) -> FileLock:
    (path.parent / ".glan").mkdir(parents=True, exist_ok=True)
    return FileLock(path.parent / f".glan/{path.name}.lock", timeout=0)


def _remove_abandoned_drafts(locked: Path) -> None:
    """A killed command leaves its draft, but not its lock."""
    for draft in locked.parent.glob(f".*{_DRAFT}"):
        target = draft.with_name(draft.name[1:].rsplit(".", 2)[0])
        if target == locked:
            draft.unlink()
        else:
            with suppress(Timeout), _writing_lock(target):
                draft.unlink(missing_ok=True)

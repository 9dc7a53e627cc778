"""One output file, replaced in one step and only if it is still as we wrote it."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

import pyarrow as pa

from glan.errors import GlanError, require
from glan.files import cache_folder, digest_of, quick_digest
from glan.release.folder import flush
from glan.release.json_lines import json_lines
from glan.release.parquet import GROUP_ROWS, parquet_writer
from glan.runtime import Runtime

EXPORT_SUFFIXES = (".jsonl", ".parquet")


def _receipt(path: Path, content: Path) -> Path:
    """Such a file has no room for a mark of ours, so the user's cache remembers it."""
    return cache_folder("written") / digest_of(str(path.resolve()), quick_digest(content))


@contextmanager
def replacing(path: Path, sources: Iterable[Path]) -> Iterator[Path]:
    """Yields a draft to write, which then takes the file's place."""
    draft = path.with_name(f".{secrets.token_hex(8)}.glan-draft")
    try:
        require(
            path.resolve() not in {s.resolve() for s in sources},
            f"{path} is the source. Choose another --out.",
        )
        require(
            not os.path.lexists(path) or (path.is_file() and _receipt(path, path).exists()),
            f"{path} exists, and glan did not write it or it was edited since. Remove it, "
            "or choose another --out.",
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        flush(draft)
        with suppress(OSError):  # without a receipt, a later run only refuses to replace the file
            receipt = _receipt(path, draft)
            receipt.parent.mkdir(parents=True, exist_ok=True)
            receipt.touch()
        draft.replace(path)
    except OSError as error:
        raise GlanError(
            f"Writing {path} failed: {error}. Make room, or choose another --out."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_tables(draft: Path, suffix: str, tables: Iterator[pa.Table], runtime: Runtime) -> None:
    if suffix == ".parquet":
        first = next(tables)
        with (writer := parquet_writer(draft, first.schema)).where, writer:
            for table in chain([first], tables):
                writer.write_table(table, GROUP_ROWS)
        return
    with draft.open("wb") as file:
        file.writelines(runtime.map(json_lines, tables))

"""Which of a folder's or repo's files hold a config and split. None is passed over silently."""

import json
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from glan.errors import GlanError, first_line, require, some_of
from glan.files import RECORD, read_record
from glan.tables.formats import FORMATS, has_no_ending
from glan.tables.shard import format_suffix
from glan.tables.splits import by_split

HEADER = re.compile(r"\A\ufeff?\s*---[ \t]*\r?\n(.*?)^---[ \t]*(?:\r?\n|\Z)", re.S | re.M)
"""A card's YAML header."""
DATA_PATH = r"^data/[a-z-]+/[a-z]+-\d{5}-[0-9a-f]{12}\.parquet$"
"""A config's file in a release."""

_METADATA = {"dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json"}
_DOCUMENTS = re.compile(
    r"(readme|licen[cs]e|copying|notice|authors|makefile|thumbs|_success)\b.*", re.I
)
_MEDIA = {
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".ico", ".heic", ".svg"),
    *(".wav", ".mp3", ".flac", ".ogg", ".opus", ".m4a", ".mp4", ".mov", ".avi", ".mkv", ".webm"),
}
_UNREADABLE = {".zip", ".tar", ".tgz", ".7z", ".xz", ".lz4", ".orc", ".avro", ".pkl", ".sqlite"}
_RELEASE_FOLDERS = ("data/", "manifests/", "assets/", "review/")


@dataclass(frozen=True)
class Listing:
    label: str
    names: Sequence[str]
    """Every file, as a relative POSIX path."""
    fetch: Callable[[str], Path]
    commit: str | None = None
    """Of a Hub repo."""
    written_from_above: Collection[str] = ()
    """Files of a release whose own folder lies above this one."""

    def find(self, name: str) -> Path | None:
        return self.fetch(name) if name in self._name_set else None

    @cached_property
    def _name_set(self) -> frozenset[str]:
        return frozenset(self.names)

    @cached_property
    def configs(self) -> dict[str, dict[str, Any]]:
        """The configs that the card declares."""
        card = path.read_bytes() if (path := self.find("README.md")) else b""
        header = HEADER.match(card.decode(errors="replace"))
        try:
            declared = (yaml.safe_load(header[1]) or {}).get("configs") if header else None
            return {str(entry["config_name"]): entry for entry in declared or []}
        except (yaml.YAMLError, AttributeError, KeyError, TypeError, RecursionError) as error:
            raise GlanError(
                f"{self.label}: the header of README.md is malformed ({first_line(error)})."
            ) from error

    @property
    def default_config(self) -> str | None:
        marked = [
            name
            for name, entry in self.configs.items()
            if entry.get("default") or name == "default"
        ]
        choices = marked or list(self.configs)
        return choices[0] if len(choices) == 1 else None

    @cached_property
    def ours(self) -> frozenset[str]:
        """What glan wrote into this folder or below it. Reading it back would repeat rows."""
        names = set(self.written_from_above)
        for record in (name for name in self.names if f"/{name}".endswith(f"/{RECORD}")):
            folder = record.removesuffix(RECORD)
            outputs = (*_RELEASE_FOLDERS, "cleaned/") if folder else _RELEASE_FOLDERS
            names |= {folder + n for n in read_record(self.fetch(record)) if n.startswith(outputs)}
        return frozenset(names)

    def splits(self, config: str | None) -> dict[str, list[str]]:
        """A config's files by split; the default config's for None."""
        if not self.configs:
            return by_split(self.data_files("" if config in (None, "default") else f"{config}/"))
        chosen = config or self.default_config or ""
        require(
            chosen in self.configs,
            f"{self.label} has the configs {some_of(self.configs, 50)}. Name one with "
            "--source-config.",
        )
        entry = self.configs[chosen]
        folder = f"{entry['data_dir']}/" if entry.get("data_dir") else ""
        if not entry.get("data_files"):
            return by_split(self.data_files(folder))
        return {
            split: [name for pattern in patterns for name in self._declared(folder + pattern)]
            for split, patterns in declared_files(entry).items()
        }

    def select(self, config: str | None, split: str | None) -> dict[str, str]:
        """The files to read, in order, each with its split."""
        splits = self.splits(config)
        require(splits, f"{self.label} holds no data file{f' for {config}' if config else ''}.")
        require(
            split is None or split in splits,
            f"{self.label} has no split {split!r}, only {', '.join(splits)}.",
        )
        chosen = {n: each for each, names in splits.items() if split in (None, each) for n in names}
        self.require_every_shard(list(chosen))
        if all(re.match(DATA_PATH, name) and name.startswith("data/raw/") for name in chosen):
            # Our raw files are numbered through the splits, in the order of the source's rows.
            return dict(sorted(chosen.items(), key=lambda pair: pair[0].split("-")[1]))
        return chosen

    def column_names(self, config: str | None) -> tuple[str, ...]:
        """The names that the card gives to the columns of a CSV without a header."""
        entry = self.configs.get(config or self.default_config or "", {})
        return tuple(map(str, entry.get("column_names") or entry.get("names") or ()))

    def others(self, chosen: Collection[str]) -> list[str]:
        """The files that may hold text, and are neither chosen nor ours."""
        return sorted(
            name
            for name in self.names
            if name not in chosen and name not in self.ours and not _is_housekeeping(name)
        )

    def loose_files(self) -> list[str]:
        """Where no card says which files are the data, those that may hold text but no rows."""
        return [
            name
            for name in ([] if self.configs else self.others(()))
            if not (_is_hidden(name) or _may_hold_rows(name) or format_suffix(name) in _MEDIA)
        ]

    def undeclared_files(self, chosen: Collection[str]) -> list[str]:
        """Where a card does say, the other files of rows, such as another config's."""
        written = read_record(self.find(RECORD))
        return [
            name
            for name in (self.others(chosen) if self.configs else [])
            if _may_hold_rows(name) and not _is_hidden(name) and name not in written
        ]

    def _declared(self, pattern: str) -> list[str]:
        names = self.matching(pattern)
        require(names, f"{self.label}: README.md declares {pattern}, but there is no such file.")
        return names

    def matching(self, pattern: str) -> list[str]:
        if pattern in self._name_set:
            return [pattern]
        from fsspec.utils import glob_translate  # type: ignore[import-untyped]

        glob = re.compile(glob_translate(PurePosixPath(pattern).as_posix()))
        matching = sorted(name for name in filter(glob.match, self.names) if not _is_hidden(name))
        return [name for name in matching if name not in self.ours] or matching

    def data_files(self, folder: str = "") -> list[str]:
        """Every file below the folder that holds rows, by name."""
        names = [n for n in self.others(()) if n.startswith(folder) and not _is_hidden(n)]
        for state in filter(self._is_state, self.names):
            # `map` leaves cache files beside what `save_to_disk` wrote.
            place, saved = state.removesuffix("state.json"), self._saved_files(state)
            cached = re.compile(re.escape(place) + r"[^/]*\.arrow")
            names = [name for name in names if name in saved or not cached.fullmatch(name)]
            missing = [name for name in saved if name not in self._name_set]
            require(not missing, f"{self.label} lacks {some_of(missing)}. Save the dataset again.")
        for name in names:
            require(
                format_suffix(name) not in _UNREADABLE,
                f"{self.label} holds {name}, which glan cannot read. Unpack, convert or move it.",
            )
        found = list(filter(_may_hold_rows, names))
        return found or sorted(n for n in self.written_from_above if n.startswith(folder))

    def _is_state(self, name: str) -> bool:
        folder = name.removesuffix("state.json")
        return folder != name and f"{folder}dataset_info.json" in self._name_set

    def _saved_files(self, state: str) -> list[str]:
        try:
            files = json.loads(self.fetch(state).read_bytes())["_data_files"]
            return [state.removesuffix("state.json") + file["filename"] for file in files]
        except (ValueError, KeyError, TypeError) as error:
            raise GlanError(f"{self.label}: {state} is corrupt. Save the dataset again.") from error

    def saved_metadata(self) -> list[str]:
        """What `load_from_disk` needs beside the rows."""
        return [name for name in self.names if PurePosixPath(name).name in _METADATA]

    def require_every_shard(self, names: Sequence[str]) -> None:
        series: dict[tuple[str, int], set[int]] = {}
        for name in names:
            if numbered := re.fullmatch(r"(.*?)(\d+)-of-(\d+)(\D.*)?", name):
                series.setdefault((numbered[1], int(numbered[3])), set()).add(int(numbered[2]))
        for (prefix, total), present in series.items():
            require(
                len(present) >= total,
                f"{self.label} has {len(present)} of the {total} shards {prefix}*. Fetch the rest.",
            )


def declared_files(entry: dict[str, Any]) -> dict[str, list[str]]:
    """A config entry's paths or patterns by split, in whichever form the header gives them."""

    def listed(value: Any) -> list[Any]:
        return value if isinstance(value, list) else [value]

    splits: dict[str, list[str]] = {}
    for part in listed(entry.get("data_files") or []):
        if not isinstance(part, dict):
            part = {"train": part}
        by_name = {part["split"]: part.get("path")} if "split" in part else part
        for split, paths in by_name.items():
            splits.setdefault(str(split), []).extend(map(str, listed(paths)))
    return splits


def _may_hold_rows(name: str) -> bool:
    return has_no_ending(name) or (format_suffix(name) in FORMATS.keys() - {".txt"})


def _is_hidden(name: str) -> bool:
    return any(part.startswith((".", "__", "~$")) for part in name.split("/"))


def _is_housekeeping(name: str) -> bool:
    """A file that describes the data, or that a tool keeps for itself."""
    own_name, is_data = PurePosixPath(name).name, FORMATS.get(format_suffix(name))
    if own_name in _METADATA or ".glan" in name.split("/"):
        return True
    if format_suffix(name) == ".txt" or not is_data:
        return _is_hidden(name) or bool(_DOCUMENTS.fullmatch(own_name))
    return False

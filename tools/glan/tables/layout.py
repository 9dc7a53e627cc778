"""Which of a folder's or repo's files hold a config and split. None is passed over silently."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from glan.errors import GlanError, first_line, require
from glan.tables.formats import READERS
from glan.tables.shard import format_suffix

HEADER = re.compile(r"\A\ufeff?\s*---[ \t]*\r?\n(.*?)^---[ \t]*(?:\r?\n|\Z)", re.S | re.M)
"""A card's YAML header."""

_METADATA = {"dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json"}
_ARCHIVES = {".zip", ".tar", ".tgz", ".7z", ".xz", ".lz4"}
_SPLIT_WORDS = {"train": "train(ing)?", "validation": "val(id(ation)?)?|dev", "test": "test(ing)?"}


@dataclass(frozen=True)
class Listing:
    label: str
    names: Sequence[str]
    """Every file, as a relative POSIX path."""
    fetch: Callable[[str], Path]

    def find(self, name: str) -> Path | None:
        return self.fetch(name) if name in self.names else None

    @cached_property
    def configs(self) -> dict[str, dict[str, Any]]:
        """The configs that the card declares."""
        card = path.read_bytes() if (path := self.find("README.md")) else b""
        header = HEADER.match(card.decode(errors="replace"))
        try:
            declared = (yaml.safe_load(header[1]) or {}).get("configs") if header else None
            return {str(entry["config_name"]): entry for entry in declared or []}
        except (yaml.YAMLError, AttributeError, KeyError, TypeError) as error:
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

    def splits(self, config: str | None) -> dict[str, list[str]]:
        """A config's files by split; the default config's for None."""
        if not self.configs:
            folder = "" if config in (None, "default") else f"{config}/"
            return _by_split(self._data_files(folder))
        chosen = config or self.default_config or ""
        require(
            chosen in self.configs,
            f"{self.label} has the configs {', '.join(self.configs)}. Name one with "
            "--source-config.",
        )
        entry = self.configs[chosen]
        folder = f"{entry['data_dir']}/" if entry.get("data_dir") else ""
        if not entry.get("data_files"):
            return _by_split(self._data_files(folder))
        return {
            split: [name for pattern in patterns for name in self._matching(folder + pattern)]
            for split, patterns in declared_files(entry).items()
        }

    def select(self, config: str | None, split: str | None) -> list[str]:
        splits = self.splits(config)
        require(splits, f"{self.label} holds no data file{f' for {config}' if config else ''}.")
        require(
            split is None or split in splits,
            f"{self.label} has no split {split!r}, only {', '.join(splits)}.",
        )
        names = splits[split] if split else [name for group in splits.values() for name in group]
        self._require_every_shard(names)
        return list(dict.fromkeys(names))

    def _matching(self, pattern: str) -> list[str]:
        from fsspec.utils import glob_translate  # type: ignore[import-untyped]

        glob = re.compile(glob_translate(PurePosixPath(pattern).as_posix()))
        names = [pattern] if pattern in self.names else sorted(filter(glob.match, self.names))
        require(names, f"{self.label}: README.md declares {pattern}, but there is no such file.")
        return names

    def _data_files(self, folder: str) -> list[str]:
        names = sorted(n for n in self.names if n.startswith(folder) and not _is_hidden(n))
        if states := [name for name in names if _is_state(name, names)]:
            return [name for state in states for name in self._saved_files(state)]
        for name in names:
            require(
                format_suffix(name) not in _ARCHIVES,
                f"{self.label} holds the archive {name}, which glan cannot read. Unpack "
                "or move it.",
            )
        return [
            name
            for name in names
            if format_suffix(name) in READERS.keys() - {".txt"}
            and PurePosixPath(name).name not in _METADATA
        ]

    def _saved_files(self, state: str) -> list[str]:
        """What `save_to_disk` wrote, without the cache files that `map` leaves beside it."""
        try:
            files = json.loads(self.fetch(state).read_bytes())["_data_files"]
            return [state.removesuffix("state.json") + file["filename"] for file in files]
        except (ValueError, KeyError, TypeError) as error:
            raise GlanError(f"{self.label}: {state} is corrupt. Save the dataset again.") from error

    def _require_every_shard(self, names: list[str]) -> None:
        series: dict[tuple[str, int], set[int]] = {}
        for name in names:
            if numbered := re.fullmatch(r"(.*?)(\d+)-of-(\d+)\D.*", name):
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
        for split, paths in (
            {part["split"]: part.get("path")} if "split" in part else part
        ).items():
            splits.setdefault(str(split), []).extend(map(str, listed(paths)))
    return splits


def _is_hidden(name: str) -> bool:
    return any(part.startswith((".", "__", "~$")) for part in name.split("/"))


def _is_state(name: str, names: Sequence[str]) -> bool:
    folder = name.removesuffix("state.json")
    return folder != name and f"{folder}dataset_info.json" in names


def _by_split(names: list[str]) -> dict[str, list[str]]:
    """Files by the split that their path names, in the order that `datasets` gives splits."""
    splits: dict[str, list[str]] = {split: [] for split in _SPLIT_WORDS}
    for name in names:
        named = (
            split
            for split, words in _SPLIT_WORDS.items()
            if re.search(rf"(?<![a-z])({words})(?![a-z])", name.lower())
        )
        splits[next(named, "train")].append(name)
    return {split: group for split, group in splits.items() if group}

"""A card's YAML header, changed key by key so that the rest stays as its owner wrote it."""

import re
from collections.abc import Mapping
from typing import Any

import yaml

from glan.errors import GlanError, first_line, require
from glan.tables.layout import DATA_PATH, declared_files

ConfigFiles = Mapping[str, Mapping[str, list[str]]]
"""Config, then split, then paths."""
SIZES = ("splits", "download_size", "dataset_size")


def parse_header(label: str, header: str) -> dict[str, Any]:
    try:
        keys = yaml.safe_load(header)
    except (yaml.YAMLError, RecursionError) as error:
        raise GlanError(f"The header of {label} is not valid YAML: {first_line(error)}.") from error
    require(isinstance(keys, dict | None), f"The header of {label} must be keys with values.")
    return keys or {}


def _dumped(keys: Mapping[str, Any]) -> str:
    return (
        yaml.safe_dump(dict(keys), allow_unicode=True, sort_keys=False, width=1000) if keys else ""
    )


def rewritten(header: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
    """Only the lines of the keys that changed are written anew. Comment lines among them stay."""
    root, lines = yaml.compose(header), header.splitlines(keepends=True)
    has_aliases = re.search(r"(^|\s)[&*]\w", header)
    if not isinstance(root, yaml.MappingNode) or root.flow_style or has_aliases:
        return header if old == new else header * (root is None) + _dumped(new)
    starts = [key.start_mark.line for key, _ in root.value]
    pieces = lines[: starts[0]]
    for (key, _), start, end in zip(root.value, starts, [*starts[1:], len(lines)], strict=True):
        own = lines[start:end]
        if key.value in old and old[key.value] != new.get(key.value, ...):
            comments = [line for line in own if line.lstrip().startswith("#")]
            own = [_dumped({key.value: new[key.value]} if key.value in new else {}), *comments]
        pieces += own
    return "".join(pieces) + _dumped({key: value for key, value in new.items() if key not in old})


def _holds_our_files(entry: dict[str, Any]) -> bool:
    paths = [path for group in declared_files(entry).values() for path in group]
    return bool(paths) and all(re.match(DATA_PATH, path) for path in paths)


def with_configs(label: str, keys: dict[str, Any], configs: ConfigFiles) -> dict[str, Any]:
    """The keys with our configs declared. An entry of the owner's is never changed."""
    entries = keys.get("configs") or []
    require(
        isinstance(entries, list)
        and all(isinstance(e, dict) and "config_name" in e for e in entries),
        f"The header of {label} has a config without a config_name.",
    )
    found = {entry["config_name"]: entry for entry in entries}
    theirs = {name: entry for name, entry in found.items() if not _holds_our_files(entry)}
    ours = dict(configs)
    for name, entry in theirs.items():
        for taken in {name, "default" if entry.get("default") else name} & ours.keys():
            # It may stand for ours only where ours names the owner's files too.
            is_owners_data = not _holds_our_files({"data_files": dict(ours[taken])})
            require(
                is_owners_data and (taken == "default" or declared_files(entry) == ours[taken]),
                f"{label} has its own {taken} config, which this release would replace. "
                "Rename it, or publish somewhere else.",
            )
            del ours[taken]
    if (
        len(found) == len(theirs) == 1
        and "default" in ours
        and not _holds_our_files({"data_files": dict(ours["default"])})
    ):
        theirs = {
            name: entry | {"default": True} for name, entry in theirs.items()
        }  # it was, alone
        del ours["default"]
    declared = {
        name: {"config_name": name}
        | {
            key: value
            for key, value in found.get(name, {}).items()
            if key not in ("data_dir", "default")
        }
        | {"data_files": [{"split": split, "path": list(paths)} for split, paths in splits.items()]}
        for name, splits in ours.items()
    }
    every = declared | theirs
    order = [name for name in configs if name in every] + [
        name for name in theirs if name not in configs
    ]
    changed = {"configs": [every[name] for name in order], "dataset_info": _infos(keys, configs)}
    return {key: value for key, value in (keys | changed).items() if value or key not in changed}


def _infos(keys: dict[str, Any], configs: ConfigFiles) -> Any:
    """Without split sizes, which break `filters=`, and without features that are not our files'."""

    def kept(info: Any) -> Any:
        name = info.get("config_name", "default") if isinstance(info, dict) else ""
        if name not in configs:
            return info
        rest = {key: value for key, value in info.items() if key not in SIZES}
        is_ours = _holds_our_files({"data_files": dict(configs[name])})
        return None if is_ours or not rest.keys() - {"config_name"} else rest

    infos = keys.get("dataset_info")
    return (
        list(filter(None, map(kept, infos))) if isinstance(infos, list) else infos and kept(infos)
    )

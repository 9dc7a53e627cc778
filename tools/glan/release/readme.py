"""Our part of a README, merged with whatever else the file holds."""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import SingleQuotedScalarString

from glan.errors import GlanError, first_line, require
from glan.files import digest_of
from glan.manifest.build import DATA_PATH
from glan.tables.layout import HEADER, declared_files

_BEGIN = re.compile(r"^<!-- glan:begin(.*?) -->\r?\n", re.M)
_END = re.compile(r"^<!-- glan:end -->(\r?\n|\Z)", re.M)
_SIZES = ("splits", "download_size", "dataset_size")

ConfigFiles = Mapping[str, Mapping[str, list[str]]]
"""Config, then split, then exact paths."""


def _yaml() -> YAML:
    """A round trip that keeps comments, quotes and the word `no`."""
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 1000
    return yaml


def _quoted(value: Any) -> Any:
    """The Hub's clients read YAML 1.1, where a bare `no` is false."""
    is_word = isinstance(value, str) and value.lower() in ("y", "n", "yes", "no", "on", "off")
    return SingleQuotedScalarString(value) if is_word else value


def _with_comments_of(old: str, new: str) -> str:
    """ruamel ties a comment to the value above it, so removing one of ours would take it along."""
    lines, above = new.splitlines(), None
    for line in reversed(old.splitlines()):
        if line.lstrip().startswith("#") and line not in lines:
            lines.insert(lines.index(above) if above else len(lines), line.lstrip())
            above = line.lstrip()
        elif line in lines and line[:1].isalpha():
            above = line
    return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class Readme:
    label: str
    header: str
    before: str
    generated: str
    after: str
    written: dict[str, str]
    """Header keys that we wrote, with a digest of each value. An edited value is the user's."""

    @classmethod
    def parse(cls, label: str, text: str) -> "Readme":
        header = HEADER.match(text)
        front, body = (header[1], text[header.end() :]) if header else ("", text)
        begins, ends = list(_BEGIN.finditer(body)), list(_END.finditer(body))
        if not begins and not ends:
            return cls(
                label,
                front,
                body + "\n" * (2 - len(body) + len(body.rstrip("\n"))) if body.strip() else "",
                "",
                "",
                {},
            )
        require(
            len(begins) == len(ends) == 1 and begins[0].end() <= ends[0].start(),
            f"{label} needs one `<!-- glan:begin -->` line and, after it, one `<!-- "
            "glan:end -->` line.",
        )
        (begin,), (end,) = begins, ends
        written = dict(re.findall(r"(\w+)=(\w+)", begin[1]))
        return cls(
            label,
            front,
            body[: begin.start()],
            body[begin.end() : end.start()],
            body[end.end() :],
            written,
        )

    def keys(self) -> Any:
        try:
            keys = _yaml().load(self.header)
        except YAMLError as error:
            raise GlanError(
                f"The header of {self.label} is not valid YAML: {first_line(error)}."
            ) from error
        require(
            isinstance(keys, dict | None), f"The header of {self.label} must be keys with values."
        )
        return {} if keys is None else keys

    def require_room_for(self, configs: ConfigFiles) -> None:
        """Refuses to take a config's name, or the place of default, from the user's own files."""
        for entry in _entries(self.label, self.keys()):
            name = "default" if entry.get("default") else entry["config_name"]
            if (
                name in configs
                and not holds_our_files(entry)
                and declared_files(entry) != configs[name]
            ):
                raise GlanError(
                    f"{self.label} has its own {name} config, which this release would replace. "
                    "Rename it, or publish somewhere else."
                )

    def merged(
        self,
        generated: str,
        ours: Mapping[str, Any] | None = None,
        configs: ConfigFiles | None = None,
    ) -> str:
        """The file with a new generated part. Without `ours`, its header is left alone."""
        header, marks = self.header, ""
        if ours is not None:
            keys = self.keys()
            before, written = repr(keys), self._set_keys(keys, ours)
            _set_configs(self.label, keys, configs or {})
            marks = "".join(f" {key}={digest}" for key, digest in written.items())
            if repr(keys) != before:
                _yaml().dump(keys, dumped := io.StringIO())
                header = _with_comments_of(header, dumped.getvalue())
        front = f"---\n{header}---\n" if header else ""
        marked = f"<!-- glan:begin{marks} -->\n{generated}<!-- glan:end -->\n"
        return front + self.before + marked + self.after

    def _set_keys(self, keys: Any, ours: Mapping[str, Any]) -> dict[str, str]:
        def digest(key: str) -> str:
            return digest_of(keys[key])[:6]

        owned = {key for key in keys if self.written.get(key) == digest(key)} | (
            ours.keys() - keys.keys()
        )
        for key in owned - ours.keys():
            del keys[key]
        keys.update(
            {
                key: _quoted(value)
                for key, value in ours.items()
                if key in owned and keys.get(key) != value
            }
        )
        return {key: digest(key) for key in ours if key in owned and key.isidentifier()}


def holds_our_files(entry: Any) -> bool:
    paths = [path for group in declared_files(entry).values() for path in group]
    return bool(paths) and all(re.match(DATA_PATH, path) for path in paths)


def _entries(label: str, keys: Any) -> list[Any]:
    entries = keys.get("configs") or []
    require(
        isinstance(entries, list)
        and all(isinstance(entry, dict) and "config_name" in entry for entry in entries),
        f"The header of {label} has a config without a config_name.",
    )
    return list(entries)


def _set_configs(label: str, keys: Any, configs: ConfigFiles) -> None:
    entries = _entries(label, keys)
    found = {entry["config_name"]: entry for entry in entries}
    others = [
        entry for name, entry in found.items() if name not in configs and not holds_our_files(entry)
    ]
    declared = [
        {"config_name": name}
        | {
            key: value
            for key, value in found.get(name, {}).items()
            if key not in ("data_dir", "default")
        }
        | {"data_files": [{"split": split, "path": list(paths)} for split, paths in splits.items()]}
        for name, splits in configs.items()
    ]
    for entry in others if configs else ():
        entry.pop("default", None)  # beside the config named default, it would break every load
    if declared + others != entries:
        keys["configs"] = declared + others
    if not keys.get("configs"):
        keys.pop("configs", None)

    infos = keys.get("dataset_info") or []
    for info in list(infos) if isinstance(infos, list) else [infos]:
        if isinstance(info, dict) and (name := info.get("config_name", "default")) in configs:
            for size in _SIZES:  # they break a user's `filters=`
                info.pop(size, None)
            # Features that describe other files would fail against ours.
            if holds_our_files({"data_files": dict(configs[name])}) or not info.keys() - {
                "config_name"
            }:
                infos.remove(info) if isinstance(infos, list) else infos.clear()
    if not infos:
        keys.pop("dataset_info", None)

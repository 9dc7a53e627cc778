"""Users' glossaries and domain maps."""

import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from glan.corpus.fields import leaves_of
from glan.errors import GlanError, require
from glan.tables.records import as_text, column_key
from glan.tables.source import open_source
from glan.tables.spreadsheet import unguarded
from glan.text.labels import DOMAINS, label_key

_KEYS = ("tag", "subject", "english", "en", "source", "label")
_TRANSLATIONS = ("translation", "korean", "ko", "target", "번역", "한국어")


def _entries(source: Any, values: tuple[str, ...]) -> Iterator[tuple[str, str, str]]:
    """Each entry's place, label and value."""
    if isinstance(source, Mapping):
        yield from (("the map", str(key), str(value)) for key, value in source.items())
        return
    for shard in open_source(source).shards(frozenset(_KEYS + values)):
        with shard.naming_faults():
            leaves_of(records := shard.read())
        cells = {
            column_key(n): as_text(column).to_pylist() for n, column in records.columns.items()
        }
        key, value = (
            next((name for name in names if name in cells), None) for names in (_KEYS, values)
        )
        if key and value:
            for row, (label, text) in enumerate(zip(cells[key], cells[value], strict=True)):
                yield (
                    f"{shard.label}, entry {row + 1}",
                    unguarded(label or ""),
                    unguarded(text or ""),
                )
        elif records.rows == 1 and shard.label.lower().endswith(".json"):  # {"label": "value"}
            yield from ((shard.label, label, column[0] or "") for label, column in cells.items())
        elif records.rows:
            raise GlanError(
                f"{shard.label} needs a header with the columns "
                f"{_KEYS[values != _TRANSLATIONS]} and "
                f"{values[0]} (found {', '.join(map(repr, cells))})."
            )


def _read(source: Any, values: tuple[str, ...], check: Callable[[str, str], str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for place, label, text in _entries(source, values):
        require(label.strip(), f"{place}: the label is empty.")
        if value := check(place, text.strip()):
            earlier = found.setdefault(label_key(label), value)
            require(
                earlier == value, f"{place}: {label!r} is mapped to both {earlier!r} and {value!r}."
            )
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "The map"
    require(found, f"{name} has no entries.")
    return found


def domain_named(place: str, text: str) -> str:
    domain = next(
        (name for name in DOMAINS if name.lower() == label_key(text.replace("_", " "))), None
    )
    if domain is None:
        raise GlanError(f"{place}: {text!r} is no domain. Use one of: {', '.join(DOMAINS)}.")
    return domain


def read_domain_map(source: Any) -> dict[str, str]:
    return _read(source, ("domain",), domain_named)


def read_tag_map(source: Any) -> dict[str, str]:
    """A tag with an empty translation counts as one that the glossary lacks."""
    return _read(source, _TRANSLATIONS, lambda place, text: text)

"""Which files of a benchmark's folder or repo to read. Reading only a part is an error."""

import re
from typing import NamedTuple

from glan.audit.benchmarks.catalogue import Entry
from glan.errors import require, some_of
from glan.tables.layout import Listing
from glan.tables.splits import role_of, split_and_rest

EVERY_CONFIG = "*"
_REPEATS_THE_OTHERS = ("all", "full", "default")
_PREFERRED = ("test", "validation", "train")


class Subsets(NamedTuple):
    files: dict[str, list[str]]
    """By the subset's name."""
    skipped: list[str]
    """The configs, splits and files that were not read."""


def choose_subsets(listing: Listing, entry: Entry, is_listed: bool) -> Subsets:
    """`is_listed` says that an entry names this repo, so reading all its configs is meant."""
    every = _declared(listing, entry) if listing.configs else _by_path(listing, entry.split)
    wanted = [name for name in entry.configs if name != EVERY_CONFIG]
    if wanted and (listing.configs or len(every) > 1):
        files: dict[str, list[str]] = {}
        for config in wanted:
            named = {n: f for n, f in every.items() if _is_config(n, config, bool(listing.configs))}
            require(named, f"{listing.label} has no config {config}, only {some_of(every, 50)}.")
            files |= named
    else:
        files = {name: found for name, found in every.items() if name not in entry.skip}
        others = files.keys() - set(_REPEATS_THE_OTHERS)
        for name in files.keys() - others if len(others) > 1 else ():
            if name == "all" or _covers(files[name], [files[other] for other in others]):
                del files[name]
    require(
        is_listed or entry.configs or not listing.commit or len(files) == 1,
        f"{listing.label} has several configs: {some_of(files, 50)}. Name some, as "
        f"{listing.label}:{next(iter(files), '')}, or every one, "
        f"as '{listing.label}:{EVERY_CONFIG}'.",
    )
    require(files, f"{listing.label} holds no {entry.split or 'data'} file.")
    require(
        listing.configs or len(files) >= entry.subsets or _is_one_file(files),
        f"{listing.label} has {len(files)} subsets, and the benchmark has {entry.subsets}. "
        "Part of a benchmark cannot show that a corpus is clean.",
    )
    chosen = [name for names in files.values() for name in names]
    listing.require_every_shard(chosen)
    return Subsets(
        dict(sorted(files.items(), key=lambda pair: pair[0].lower())), listing.others(set(chosen))
    )


def _is_one_file(files: dict[str, list[str]]) -> bool:
    """A copy may hold every subset in one `test.parquet` or `all`."""
    return len(files) == 1 and next(iter(files)) in _REPEATS_THE_OTHERS


def _is_config(subset: str, config: str, declared: bool) -> bool:
    """Without a card, `test/mmlu_KO-KR.csv` is the config KO_KR."""
    plain, wanted = (re.sub(r"[-_]", "-", name.lower()) for name in (subset, config))
    return plain == wanted or (not declared and plain.endswith((f"-{wanted}", f"/{wanted}")))


def _covers(names: list[str], others: list[list[str]]) -> bool:
    return set(names) <= {name for group in others for name in group}


def _declared(listing: Listing, entry: Entry) -> dict[str, list[str]]:
    """Each config's files. One without the split, such as MMLU's auxiliary_train, is no test."""
    exact = [
        name for name in listing.configs if any(_is_config(name, c, True) for c in entry.configs)
    ]
    splits = {config: listing.splits(config) for config in exact or listing.configs}
    roles = {role_of(split) for own in splits.values() for split in own}
    best = next((role for role in _PREFERRED if role in roles), None)
    found = {}
    for config, own in splits.items():
        if entry.split:
            chosen = [split for split in own if split == entry.split]
        else:  # every split of the best kind that this config has
            role = next((r for r in _PREFERRED if r in map(role_of, own)), best)
            chosen = [split for split in own if role_of(split) == role]
            chosen = [] if role != best and "train" in config else chosen
        if chosen:
            found[config] = [name for split in chosen for name in own[split]]
    return found


def _by_path(listing: Listing, split: str | None) -> dict[str, list[str]]:
    """Without a card, a subset is a path less its split and shard.

    A file of another split is left out only if the same subset also has the wanted one.
    """
    groups: dict[str, dict[str | None, list[str]]] = {}
    for name in listing.data_files():
        own, rest = split_and_rest(name)
        groups.setdefault(rest, {}).setdefault(own, []).append(name)
    found = {}
    for rest, by_split in groups.items():
        wanted = next((s for s in (split or "test", *_PREFERRED) if s in by_split), None)
        if split and wanted != split and any(split in others for others in groups.values()):
            wanted = None
        if names := by_split.get(wanted, []) + (by_split.get(None, []) if wanted else []):
            found[re.sub(r"^data(/|$)", "", rest) or "default"] = names
    return found

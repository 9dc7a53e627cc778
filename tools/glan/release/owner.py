"""The data that a repo's owner put there. It stays, under the owner's own patterns."""

import re
from pathlib import PurePosixPath

from glan.corpus.mixture import Corpus
from glan.corpus.options import SourceOptions
from glan.corpus.sweep import sweep
from glan.errors import GlanError, require
from glan.manifest.build import Split
from glan.manifest.common import SourceInfo
from glan.runtime import Runtime
from glan.tables.layout import DATA_PATH, Listing, declared_files
from glan.tables.source import Source, listed_parts


def owners_splits(
    listing: Listing, source: SourceInfo, runtime: Runtime
) -> dict[str, Split] | None:
    """What a bare `load_dataset` gives, if it is the owner's. The release must be of those rows."""
    if listing.configs and not listing.default_config:
        return None
    splits = listing.splits(None)
    files = {name: split for split, names in splits.items() for name in names}
    if all(re.match(DATA_PATH, name) for name in files):
        return None
    options = SourceOptions(
        **{k: v for k, v in source.options.items() if not k.startswith("source_")}
    )
    parts = listed_parts(listing, files, encoding=options.encoding)
    try:
        found = sweep(
            Corpus((Source(listing.label, parts),), options, runtime), [], "Comparing rows"
        ).info
    except GlanError as error:
        raise GlanError(
            f"{listing.label} holds data that could not be compared with the release: {error}"
        ) from error
    require(
        found.has_rows_of(source),
        f"The release was made from other rows ({source.name}, {source.rows:,}) than those in "
        f"{listing.label} ({found.rows:,}). Run `glan refresh {listing.label}`, "
        "or push to another repo.",
    )
    rows = dict(zip(files, (file.rows for file in found.files), strict=True))
    return {
        split: Split(
            rows=sum(map(rows.__getitem__, names)),
            files=[],
            existing=_patterns(listing, split, names),
        )
        for split, names in splits.items()
    }


def _patterns(listing: Listing, split: str, names: list[str]) -> list[str]:
    """Those that the card declares. Without any, the widest that gives just these files.

    Fixed names would hide a shard that the owner adds later.
    """
    entry = listing.configs.get(listing.default_config or "", {})
    if declared := declared_files(entry).get(split):
        folder = f"{entry['data_dir']}/" if entry.get("data_dir") else ""
        return [folder + pattern for pattern in declared]
    paths = [PurePosixPath(name) for name in names]
    by_split = [str(path.parent / f"{split}-*") for path in paths]
    by_ending = [str(path.parent / f"*{''.join(path.suffixes)}") for path in paths]
    for patterns in map(list, map(dict.fromkeys, (by_split, by_ending))):
        if {name for pattern in patterns for name in listing.matching(pattern)} == set(names):
            return patterns
    return names

"""The files that tell `datasets` how to load a folder: its card, and what `save_to_disk` writes.

A cleaned folder gets them too, or its splits would be lost. So they are audited, and they lose
whatever is no longer true, such as each split's number of rows.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from glan.card.header import SIZES, rewritten
from glan.card.readme import Readme
from glan.corpus.mixture import Corpus
from glan.digests import digest_of
from glan.errors import GlanError
from glan.kernels.arrays import Bools
from glan.manifest.cleaned import CLEANED
from glan.manifest.contamination import Contamination
from glan.release.folder import Release
from glan.tables.asides import Aside, Placed
from glan.tables.copying import Removal
from glan.tables.layout import Listing
from glan.tables.loose import text_of
from glan.tables.source import Source, listed_file

_CARD = "README.md"


def card_of(source: Source) -> Readme | None:
    """None if it has none that can be read."""
    if source.listing and source.listing.find(_CARD):
        with suppress(GlanError):
            return Readme.parse(_CARD, text_of(listed_file(source.listing, _CARD)))
    return None


def own_text(card: Readme) -> str:
    """Without what glan computed, which was of the rows before they were cleaned."""
    return card.header + card.before + card.after


def metadata_asides(corpus: Corpus) -> Iterator[Placed]:
    for source in corpus.sources:
        if listing := source.listing:
            for name in listing.saved_metadata():
                aside = Aside("its text", partial(_read_json, listing, name))
                yield Placed(f"{source.name}/{name}", aside)


def companion_files(
    release: Release, corpus: Corpus, removals: Sequence[Removal]
) -> dict[str, bytes]:
    """By their paths in the folder. `removals` has one for each of the corpus's parts."""
    files = {}
    remaining = iter(removals)
    for source in corpus.sources:
        own = zip(source.parts, islice(remaining, len(source.parts)), strict=True)
        kept = {part.file.name: removal.kept for part, removal in own if part.file}
        if source.listing is None:
            continue
        folder = CLEANED if len(corpus.sources) == 1 else f"{CLEANED}{source.name}/"
        is_whole = all(marks.all() for marks in kept.values())
        for name in source.listing.saved_metadata():
            data = source.listing.fetch(name).read_bytes()
            files[folder + name] = data if is_whole else _metadata(source.listing, name, kept)
        with_rows = {name: bool(marks.any()) for name, marks in kept.items()}
        if card := _card(release, source, with_rows, is_whole):
            files[folder + _CARD] = card.encode()
    return files


def _read_json(listing: Listing, name: str) -> Any:
    try:
        return json.loads(listing.fetch(name).read_bytes())
    except (ValueError, RecursionError, OSError) as error:
        raise GlanError(f"{listing.label}: {name} is corrupt. Save the dataset again.") from error


def _without_sizes(info: Any) -> Any:
    if isinstance(info, list):
        return list(map(_without_sizes, info))
    return {k: v for k, v in info.items() if k not in SIZES} if isinstance(info, dict) else info


def _metadata(listing: Listing, name: str, kept: Mapping[str, Bools]) -> bytes:
    content, kind = _read_json(listing, name), PurePosixPath(name).name
    if kind == "dataset_info.json":
        content = _without_sizes(content)
    elif kind == "dataset_infos.json" and isinstance(content, dict):
        content = {config: _without_sizes(info) for config, info in content.items()}
    elif kind == "state.json" and "_fingerprint" in content:
        # With the old one, `map` would return what it cached for the rows before.
        removed = [np.flatnonzero(~marks).tolist() for marks in kept.values()]
        content["_fingerprint"] = digest_of(content["_fingerprint"], removed)
    return json.dumps(content, indent=2).encode()


def _card(release: Release, source: Source, with_rows: Mapping[str, bool], is_whole: bool) -> str:
    assert source.listing
    configs = _configs_of(source.listing, with_rows)
    card = card_of(source)
    if card and _is_audited_clean(release, card):
        old = card.keys()
        new = old | {"configs": configs} if old.get("configs") else dict(old)
        if "dataset_info" in old and not (is_whole and new == old):
            new["dataset_info"] = _without_sizes(old["dataset_info"])
        header = rewritten(card.header, old, new)
        text = re.sub(r"\n\n+\Z", "\n", card.before + card.after)
    else:
        header, text = rewritten("", {}, {"configs": configs} if configs else {}), ""
        if source.listing.find(_CARD):
            release.notify(
                f"The card of {source.name} quotes a benchmark item, or was not audited against "
                "every benchmark. Its cleaned copy only declares the configs."
            )
    return f"---\n{header}---\n{text}" if header else text


def _is_audited_clean(release: Release, card: Readme) -> bool:
    notes, digest = release.notes.benchmarks, digest_of(own_text(card))
    return all(
        benchmark.name in notes and digest in notes[benchmark.name].clean_cards
        for benchmark in release.manifests.required(Contamination).benchmarks
    )


def _configs_of(listing: Listing, with_rows: Mapping[str, bool]) -> list[dict[str, Any]]:
    """The card's configs, with the splits that were cleaned and still have rows."""
    configs = []
    for name, entry in listing.configs.items():
        with suppress(GlanError):  # its files are not there
            declared = listing.splits(name)
            cleaned = {
                split: [file for file in files if with_rows[file]]
                for split, files in declared.items()
                if with_rows.keys() >= set(files) and any(with_rows[file] for file in files)
            }
            if cleaned == declared:
                configs.append(entry)
            elif cleaned:
                paths = [{"split": split, "path": files} for split, files in cleaned.items()]
                rest = {key: value for key, value in entry.items() if key != "data_dir"}
                configs.append(rest | {"data_files": paths})
    return configs

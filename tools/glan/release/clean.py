"""The sources' own files again, without the rows that were removed."""

from collections import Counter
from pathlib import Path

import numpy as np

from glan.corpus.mixture import Corpus
from glan.corpus.sweep import Swept, changed_while_read
from glan.digests import sha256
from glan.errors import require
from glan.files import flush
from glan.kernels.arrays import Bools, offsets_of
from glan.release.folder import Release
from glan.tables.copying import Removal
from glan.tables.formats import copier_of, copy_without
from glan.tables.source import Part

CLEANED = "cleaned/"


def cleaned_names(corpus: Corpus) -> list[str | None]:
    """For each part, its path in the folder. Rows in memory have none.

    A file keeps its own name, or its path within its folder. Among several sources, a folder's
    files go below the folder's name.
    """

    def name_of(part: Part) -> str | None:
        if not part.file:
            return None
        copier_of(part.file)
        return CLEANED + (
            part.file.name if len(corpus.sources) == 1 and part.file.name else part.name
        )

    names = list(map(name_of, corpus.parts))
    for name, count in Counter(filter(None, names)).items():
        require(count == 1, f"Two of the sources' files would both become {name}. Rename one.")
    return names


def write_cleaned(
    release: Release, swept: Swept, removed: Bools, stamps: list[object]
) -> list[Path]:
    """`stamps` are from before the audit read the files."""
    corpus, names = swept.corpus, cleaned_names(swept.corpus)
    by_part: list[list[Bools]] = [[] for _ in names]
    for part, marks in zip(
        swept.shard_parts, np.split(removed, offsets_of(swept.shard_rows)[1:-1]), strict=True
    ):
        by_part[part].append(marks)
    parts = corpus.parts

    def copy(index: int) -> tuple[Path, str]:
        draft, file = release.scratch / f"cleaned-{index}", parts[index].file
        assert file
        copy_without(file, Removal(by_part[index], corpus.named.known, corpus.runtime), draft)
        flush(draft)
        return draft, sha256(draft)

    written = {name: index for index, name in enumerate(names) if name}
    for done, (name, draft) in enumerate(
        zip(written, corpus.runtime.map(copy, written.values()), strict=True), 1
    ):
        release.adopt(name, *draft)
        corpus.runtime.progress("Writing cleaned files", done, len(written))
    require(stamps == file_stamps(corpus), changed_while_read(corpus.name))
    beside = _copy_metadata(release, corpus)
    release.remove_others(CLEANED, [*written, *beside])
    return [release.root / name for name in written]


def file_stamps(corpus: Corpus) -> list[object]:
    """Enough to notice a file that is written to while one command runs."""
    return [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, corpus.paths())]


def _copy_metadata(release: Release, corpus: Corpus) -> list[str]:
    """What `load_from_disk` needs, so that a cleaned `save_to_disk` folder opens."""
    names = []
    for source in corpus.sources:
        prefix = CLEANED if len(corpus.sources) == 1 else f"{CLEANED}{source.name}/"
        for name in source.listing.saved_metadata() if source.listing else ():
            assert source.listing
            release.copy(prefix + name, source.listing.fetch(name))
            names.append(prefix + name)
    return names

"""Several sources as one corpus, whose rows count through them in the order given."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from glan.corpus.batch import Batch
from glan.corpus.options import PUBLISHED, SourceOptions
from glan.corpus.roles import RoleColumns
from glan.corpus.stored import StoredRaw
from glan.errors import GlanError, require, some_of
from glan.kernels.arrays import I64
from glan.options import listed
from glan.runtime import Runtime
from glan.tables.asides import Aside, Placed
from glan.tables.loose import text_of
from glan.tables.shard import Shard
from glan.tables.source import Part, Source, open_source, printable


@dataclass(frozen=True)
class Corpus:
    sources: tuple[Source, ...]
    options: SourceOptions
    runtime: Runtime
    stored: Mapping[str, StoredRaw] = field(default_factory=dict)
    """By name, for each source that is a release."""
    _parsed: dict[int, list[Shard | Aside]] = field(default_factory=dict, init=False, repr=False)
    """By part, the pieces of the first file that had to be parsed whole."""

    @property
    def name(self) -> str:
        return " + ".join(source.name for source in self.sources)

    @property
    def parts(self) -> list[Part]:
        return [part for source in self.sources for part in source.parts]

    @property
    def named(self) -> RoleColumns:
        return RoleColumns(self.options.question_column, self.options.answer_column)

    def pieces(self) -> Iterator[tuple[int, Shard | Aside]]:
        """Each shard in order, with the index of its part."""
        parts = ((source, part) for source in self.sources for part in source.parts)
        for index, (source, part) in enumerate(parts):
            raw = self.stored.get(source.name)
            for piece in self._pieces_of(index, part):
                if raw and isinstance(piece, Shard):
                    piece = raw.restoring(piece, self.named)
                yield index, piece

    def _pieces_of(self, index: int, part: Part) -> Iterator[Shard | Aside]:
        """A command reads a file up to three times. Keeping one parse at most bounds memory."""
        if index in self._parsed:
            yield from self._parsed[index]
            return
        pieces, asides = part.pieces(self.named.known), []
        for piece in pieces:
            if isinstance(piece, Aside):
                asides.append(piece)
            elif piece.needs_whole_file and not self._parsed:
                rest = [piece, *pieces]
                self._parsed[index] = [*asides, *rest]
                yield from rest
                return
            yield piece

    def shards(self) -> Iterator[Shard]:
        return (piece for _, piece in self.pieces() if isinstance(piece, Shard))

    def loose_asides(self) -> list[Placed]:
        return [
            Placed(
                f"{source.name}/{printable(file.name)}", Aside("its text", partial(text_of, file))
            )
            for source in self.sources
            for file in source.loose_files()
        ]

    def require_no_undeclared_rows(self) -> None:
        """For a command whose verdict would be taken to cover the whole source."""
        for source in self.sources:
            if source.listing and (names := source.undeclared_files()):
                raise GlanError(
                    f"{source.listing.label} also holds {some_of(names, 3)}, outside the default "
                    "config of its card. Their rows would pass unaudited. Name the config that you "
                    f"mean, as in --source-config {source.listing.default_config}."
                )

    def paths(self) -> list[Path]:
        return [part.file.path for part in self.parts if part.file]

    def expected_rows(self) -> int | None:
        counts = [part.expected_rows() for part in self.parts]
        return None if None in counts else sum(filter(None, counts))

    def identity(self) -> list[Any]:
        """All that a sweep's result depends on but revisions. It hashes the stored bytes."""
        digests = self.runtime.map(Part.content_digest, self.parts)
        parts = [(part.name, part.split) for part in self.parts]
        sources = [source.unread_files() for source in self.sources]
        return [
            sources,
            parts,
            list(digests),
            [raw.original.fingerprint for raw in self.stored.values()],
            self.options.values(SourceOptions) | {"revision": None},
        ]


def read_batch(shard: Shard, named: RoleColumns) -> Batch:
    with shard.naming_faults():
        return Batch(shard.read(), named)


def open_corpus(source: Any, options: SourceOptions, runtime: Runtime) -> Corpus:
    """`source` is one source or a list of them. None is the published corpus."""
    options = options.narrowed(SourceOptions)
    choice = (options.source_config, options.source_split, options.revision, options.encoding)
    given = [PUBLISHED] if source is None else listed(source) or [[]]
    sources = [open_source(each, *choice) for each in given]
    require(
        any(each.listing for each in sources)
        or (
            not (options.source_config or options.revision)
            and (not options.source_split or "DatasetDict" in [each.name for each in sources])
        ),
        "--source-config, --source-split and --revision apply to a folder or a Hub repo.",
    )
    apart = _named_apart(sources)
    stored = {source.name: raw for source in apart if (raw := StoredRaw.of(source))}
    if len(stored) == len(apart) == 1:
        named = stored[apart[0].name].named
        options = replace(
            options,
            question_column=options.question_column or named.question,
            answer_column=options.answer_column or named.answer,
        )
    corpus = Corpus(apart, options, runtime, stored)
    if len(sources) > 1:
        for path, count in Counter(path.resolve() for path in corpus.paths()).items():
            require(count == 1, f"{path} is among the sources twice. Give it once.")
    return corpus


def _named_apart(sources: list[Source]) -> tuple[Source, ...]:
    """`a/train.jsonl` and `b/train.jsonl` keep their folders. Other twins get a number."""

    def prefixed(source: Source, prefix: str) -> Source:
        parts = tuple(replace(part, name=f"{prefix}/{part.name}") for part in source.parts)
        return replace(source, name=f"{prefix}/{source.name}", parts=parts)

    def folder_of(source: Source) -> str:
        place = source.local_path
        return printable(place.resolve().parent.name) if place else ""

    counts = Counter(source.name for source in sources)
    folders = Counter((source.name, folder_of(source)) for source in sources)
    return tuple(
        source
        if counts[source.name] == 1
        else prefixed(
            source, folder if folder and folders[source.name, folder] == 1 else str(number)
        )
        for number, source in enumerate(sources, 1)
        for folder in [folder_of(source)]
    )


def sample_ids(population: int, size: int, seed: int) -> I64:
    """A seeded sample without replacement, ascending."""
    rng = np.random.default_rng(seed)
    return np.sort(rng.choice(population, min(size, population), replace=False))

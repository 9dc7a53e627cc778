"""One output file beside the sources: a config in a trainer's format, or a map."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pyarrow as pa

from glan.corpus.mixture import Corpus
from glan.errors import require
from glan.files import replacing_ours
from glan.kernels.arrays import single
from glan.tables.parquet import GROUP_ROWS, parquet_writer
from glan.text.texts import Texts


def output_file(path: Path, corpus: Corpus) -> AbstractContextManager[Path]:
    """A draft for the file, which must neither be a source nor be read as one next time."""
    place = path.resolve()
    require(
        place not in map(Path.resolve, corpus.paths()),
        f"{path} is the source. Choose another --out.",
    )
    for source in corpus.sources:
        if source.listing and source.folder and place.is_relative_to(source.folder.resolve()):
            name = place.relative_to(source.folder.resolve()).as_posix()
            later = replace(source.listing, names=[*source.listing.names, name])
            require(
                name not in later.select(corpus.options.source_config, None),
                f"{path} lies in the source {source.listing.label}, and would be read as part of "
                "it next time. Choose another --out.",
            )
    return replacing_ours(path)


def write_tables(draft: Path, tables: Iterator[pa.Table], as_json: bool) -> None:
    if as_json:
        with draft.open("wb") as file:
            file.writelines(Texts.from_arrow(single(table["line"])).data.data for table in tables)
        return
    columns = (table.drop_columns("id") for table in tables)
    first = next(columns)
    with (writer := parquet_writer(draft, first.schema)).where, writer:
        for table in chain([first], columns):
            writer.write_table(table, GROUP_ROWS)

"""A file again without some of its rows, in its own format, encoding and compression."""

import codecs
import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from glan.errors import require
from glan.kernels.arrays import Bools, to_arrow
from glan.runtime import Runtime
from glan.tables.blocks import utf8_chunks
from glan.tables.columnar import open_arrow, open_parquet, parquet_tables
from glan.tables.documents import records_in
from glan.tables.encodings import TextFile
from glan.tables.formats import file_shards, format_of
from glan.tables.json_records import holds_lines, read_document
from glan.tables.shard import DataFile, Shard, format_suffix
from glan.tables.sheets import read_sheets


def require_writable(file: DataFile) -> None:
    require(
        format_suffix(file.label) not in (".xls", ".ods"),
        f"glan can read {file.label}, but not write its format. Save it as .xlsx.",
    )


def copy_without(
    file: DataFile, removed: list[Bools], known: frozenset[str], target: Path, runtime: Runtime
) -> None:
    """`removed` marks the rows to leave out, for each of the file's shards in turn."""
    kept, kind = ~np.concatenate([np.zeros(0, np.bool_), *removed]), format_of(file)
    if kept.all():
        shutil.copyfile(file.path, target)
        return
    with pa.output_stream(pa.OSFile(bytes(target), "wb"), compression=file.compression) as sink:
        if kind == "parquet":
            _copy_parquet(file, kept, sink, runtime)
        elif kind == "arrow":
            schema, tables, is_feather = open_arrow(file)
            with (pa.ipc.new_file if is_feather else pa.ipc.new_stream)(sink, schema) as writer:
                for table in _filtered(tables, kept):
                    writer.write_table(table)
        elif kind == "workbook":
            _copy_workbook(file, kept, known, sink)
        elif kind == "delimited" or holds_lines(TextFile(file), kind == "lines"):
            _copy_text(file, _spans(file, removed, known), sink)
        else:
            found = records_in(file.label, read_document(TextFile(file)), known)
            document = found.keeping(np.flatnonzero(kept).tolist())
            text = json.dumps(document, ensure_ascii=False, indent=1) + "\n"
            sink.write(text.encode())


def _filtered(tables: Iterator[pa.Table], kept: Bools) -> Iterator[pa.Table]:
    first = 0
    for table in tables:
        marks = kept[first : first + table.num_rows]
        first += table.num_rows
        yield table if marks.all() else table.filter(to_arrow(marks))


def _copy_parquet(file: DataFile, kept: Bools, sink: pa.NativeFile, runtime: Runtime) -> None:
    parquet = open_parquet(file)
    codec = parquet.metadata.row_group(0).column(0).compression
    codec = {"UNCOMPRESSED": "none", "LZ4_RAW": "lz4"}.get(codec, codec)
    with pq.ParquetWriter(sink, parquet.schema_arrow, compression=codec) as writer:
        for table in runtime.ahead(_filtered(parquet_tables(parquet), kept)):
            if table.num_rows:
                writer.write_table(table)


def _spans(file: DataFile, removed: list[Bools], known: frozenset[str]) -> list[tuple[int, int]]:
    shards = (shard for shard in file_shards(file, known) if isinstance(shard, Shard))
    return [
        span
        for shard, marks in zip(shards, removed, strict=True)
        if marks.any() and shard.spans
        for span, is_removed in zip(shard.spans(), marks.tolist(), strict=True)
        if is_removed
    ]


def _copy_text(file: DataFile, spans: list[tuple[int, int]], sink: pa.NativeFile) -> None:
    """Every byte outside these ascending spans."""
    text, decoder = TextFile(file), codecs.getincrementaldecoder("utf-8")()

    def write(piece: memoryview) -> None:
        encoding = text.encoding
        sink.write(piece if encoding == "utf-8" else decoder.decode(piece).encode(encoding))

    pending, offset, done = spans[::-1], 0, 0
    for chunk in (memoryview(each) for each in utf8_chunks(text)):
        while pending and pending[-1][0] < offset + len(chunk):
            start, end = pending.pop()
            write(chunk[max(done - offset, 0) : start - offset])
            done = end
        write(chunk[max(done - offset, 0) :])
        offset += len(chunk)


def _copy_workbook(file: DataFile, kept: Bools, known: frozenset[str], sink: pa.NativeFile) -> None:
    """The values of every sheet. Text stays text, even where it starts like a formula."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book, marks = Workbook(write_only=True), iter(kept.tolist())
    for name, cells, _, rows in read_sheets(file, known):
        sheet, gone = book.create_sheet(name), {row for row in rows if not next(marks)}

        def written(value: object, sheet: object = sheet) -> object:
            if not isinstance(value, str):
                return value
            text = ILLEGAL_CHARACTERS_RE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
            cell = WriteOnlyCell(sheet, text.replace("\r", "_x000D_"))
            cell.data_type = "s"
            return cell if value else None

        for index, row in enumerate(cells):
            if index not in gone:
                sheet.append([written(value) for value in row])
    book.save(sink)

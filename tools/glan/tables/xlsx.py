"""An .xlsx workbook's own XML: the text outside its cells, and a copy without some rows.

The copy edits the XML, so formats, hidden sheets and every digit stay. No library keeps all of
those. Excel would also rewrite whatever points to the rows that move up. We move plain ranges, and
refuse a workbook that holds anything else of the kind.
"""

import io
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import PurePosixPath
from posixpath import normpath
from xml.etree import ElementTree
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow as pa

from glan.errors import GlanError, require
from glan.tables.asides import Aside
from glan.tables.copying import Removal
from glan.tables.shard import DataFile, Shard
from glan.tables.sheets import bytes_of, read_sheets, sheet_shards

Parts = dict[str, bytes]
"""The files within a workbook, by name."""
_DEFLATE_LEVEL = 3
"""The default takes twice as long, for a file that is a tenth smaller."""


def _element(name: str) -> re.Pattern[bytes]:
    """Matches a whole element, of a kind that never holds another of its name."""
    tag = rf"(?:\w+:)?{name}"
    return re.compile(
        rf"<{tag}(?P<keys>(?:\s[^>]*?)?)(?:/>|>(?P<inside>.*?)</{tag}>)".encode(), re.S
    )


_SHEET_DATA = _element("sheetData")
_ROW = _element("row")
_FORMULA = _element("f")
_SHARED_STRING = _element("si")
_STRING_CELL = re.compile(rb"""\st=["']s["'][^>]*><(?:\w+:)?v>(\d+)<""")
_PLACE = re.compile(rb"""(<(?:\w+:)?(?:row|c)\s(?:[^>]*?\s)?r=["'][A-Z]*)(\d+)""")
_RANGES = re.compile(rb"""(<[^<>]*\s(?:sq)?ref=["'])([^"']*)""")
_MOVABLE_RANGE = _element("(?:mergeCell|hyperlink)")
_HOLDS_NO_NOTES = re.compile(r"(sharedStrings|styles|calcChain|theme\d*)\.xml$")
_POINTS_TO_ROWS = {
    "formulas": rb"<(\w+:)?f[\s/>]|<(\w+:)?formula\d?>[^<]*[A-Z]\$?\d",
    "pictures or charts": rb"<(\w+:)?(one|two)CellAnchor",
    "comments": rb"<(\w+:)?comment\s",
    "a pivot table": rb"<(\w+:)?pivotCacheDefinition",
}


def xlsx_shards(file: DataFile, known: frozenset[str]) -> Iterator[Shard | Aside]:
    yield from sheet_shards(file, known)
    yield Aside("its comments, formulas or properties", partial(_notes, file), is_expected=True)


def _parts(file: DataFile, is_wanted: Callable[[str], bool] = bool) -> Parts:
    try:
        with ZipFile(io.BytesIO(bytes_of(file))) as archive:
            return {name: archive.read(name) for name in archive.namelist() if is_wanted(name)}
    except Exception as error:  # zipfile lets each decompressor's own errors through
        raise GlanError(
            f"{file.label} is no sound .xlsx workbook. Save it again as one."
        ) from error


def _may_hold_notes(name: str) -> bool:
    return name.endswith(".xml") and not _HOLDS_NO_NOTES.search(name)


def _notes(file: DataFile) -> list[str]:
    """The text of each part, but for the values of cells."""
    texts = []
    for xml in _parts(file, _may_hold_notes).values():
        start, end = xml.find(b"sheetData>"), xml.rfind(b"sheetData>")
        cells = xml[start:end] if b"f>" in xml else b""  # far quicker than the search
        formulas = [found["inside"] or b"" for found in _FORMULA.finditer(cells)]
        around = xml[:start] + xml[end:]
        outside_tags = re.sub(rb"<[^>]*>", b" ", b" ".join([around, *formulas]))
        texts.append(" ".join(outside_tags.decode(errors="replace").split()))
    return texts


def copy_xlsx(file: DataFile, removal: Removal, sink: pa.NativeFile) -> None:
    parts = _parts(file)
    for what, pattern in _POINTS_TO_ROWS.items():
        require(
            not any(
                re.search(pattern, xml) for name, xml in parts.items() if name.endswith(".xml")
            ),
            f"{file.label} holds {what}, which removing rows could change. "
            "Save its values as CSV or as a new workbook, and clean that.",
        )
    is_kept = iter(removal.kept.tolist())
    wanted = []
    paths = _sheet_paths(parts)
    for sheet in read_sheets(bytes_of(file), removal.known):
        gone = {row for row in sheet.rows if not next(is_kept)}
        wanted += [row for index, row in enumerate(sheet.cells) if index not in gone]
        if gone:
            _remove_rows(parts, paths[sheet.name], sorted(row + 1 for row in gone))
    _blank_unused_strings(parts)
    with ZipFile(copy := io.BytesIO(), "w", ZIP_DEFLATED, compresslevel=_DEFLATE_LEVEL) as archive:
        for name, content in parts.items():
            with archive.open(name, "w") as part:  # without a clock time
                part.write(content)
    written = [row for sheet in read_sheets(copy.getvalue(), removal.known) for row in sheet.cells]
    require(
        _values(written) == _values(wanted),
        f"{file.label} cannot be written again unchanged. Save it as CSV, and clean that.",
    )
    sink.write(copy.getvalue())


def _values(rows: list[list[object]]) -> list[dict[int, object]]:
    filled = ({at: cell for at, cell in enumerate(row) if cell != ""} for row in rows)
    return [row for row in filled if row]


def _related(parts: Parts, name: str) -> dict[str, str]:
    """The parts that one refers to, by their ids."""
    path = PurePosixPath(name)
    relations = ElementTree.fromstring(parts.get(f"{path.parent}/_rels/{path.name}.rels", b"<a/>"))
    return {
        each.attrib["Id"]: normpath(path.parent / each.attrib["Target"]).lstrip("/")
        for each in relations
    }


def _sheet_paths(parts: Parts) -> dict[str, str]:
    related = _related(parts, "xl/workbook.xml")
    return {
        sheet.attrib["name"]: related[value]
        for sheet in ElementTree.fromstring(parts["xl/workbook.xml"]).iterfind("{*}sheets/*")
        for key, value in sheet.attrib.items()
        if key.endswith("}id")
    }


def _remove_rows(parts: Parts, path: str, gone: list[int]) -> None:
    """`gone` ascends, and counts from 1 as the sheet does."""
    removed = set(gone)
    number = 0

    def row_or_nothing(row: re.Match[bytes]) -> bytes:
        nonlocal number
        stated = re.search(rb"""\sr=["'](\d+)""", row["keys"])
        number = int(stated[1]) if stated else number + 1
        if number in removed:
            return b""
        moved = number - bisect_left(gone, number)
        return row[0] if moved == number else _PLACE.sub(rb"\g<1>%d" % moved, row[0])

    def unless_in_a_removed_row(element: re.Match[bytes]) -> bytes:
        cells = _RANGES.match(element[0])
        rows = set(map(int, re.findall(rb"\d+", cells[2]))) if cells else set()
        return b"" if len(rows) == 1 and rows <= removed else element[0]

    def with_moved_ranges(xml: bytes) -> bytes:
        xml = _MOVABLE_RANGE.sub(unless_in_a_removed_row, xml)
        xml = re.sub(rb"<((?:\w+:)?(?:mergeCells|hyperlinks))\b[^>]*>\s*</\1>", b"", xml)
        return _RANGES.sub(lambda found: found[1] + _moved(found[2], gone), xml)

    xml = parts[path]
    data = _SHEET_DATA.search(xml)
    assert data  # it gave the rows
    parts[path] = b"".join(
        [
            with_moved_ranges(xml[: data.start()]),
            _ROW.sub(row_or_nothing, data[0]),
            with_moved_ranges(xml[data.end() :]),
        ]
    )
    for table in (name for name in _related(parts, path).values() if "/tables/" in name):
        parts[table] = with_moved_ranges(parts[table])


def _moved(ranges: bytes, gone: list[int]) -> bytes:
    """`A2:C9` without row 4 is `A2:C8`."""

    def moved(found: re.Match[bytes]) -> bytes:
        top = int(found[2]) - bisect_left(gone, int(found[2]))
        if not found[3]:
            return b"%s%d" % (found[1], top)
        bottom = int(found[4]) - bisect_right(gone, int(found[4]))
        return b"%s%d:%s%d" % (found[1], top, found[3], max(top, bottom))

    return re.sub(rb"([A-Z]+)(\d+)(?::([A-Z]+)(\d+))?", moved, ranges)


def _blank_unused_strings(parts: Parts) -> None:
    """A removed cell's text would otherwise stay in the workbook's one list of strings."""
    used = {int(number) for xml in parts.values() for number in _STRING_CELL.findall(xml)}
    numbers = count()

    def if_used(string: re.Match[bytes]) -> bytes:
        return string[0] if next(numbers) in used else re.sub(rb">[^<]+<", b"><", string[0])

    for name in (name for name in parts if name.lower().endswith("sharedstrings.xml")):
        parts[name] = _SHARED_STRING.sub(if_used, parts[name])

"""Which of a sheet's or CSV's first rows is its header."""

from collections import Counter
from collections.abc import Sequence

from glan.errors import require
from glan.tables.records import known_among

HEADER_SEARCH_ROWS = 50
_LONGEST_HEADING = 80
_USUAL_HEADING_WORDS = 4

Row = Sequence[str]


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells. Later rows win a tie, since titles come first."""
    return Counter(len(row) for row in reversed(rows)).most_common(1)[0][0]


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_sentence(cell: str) -> bool:
    cell = cell.strip()
    return len(cell) > _LONGEST_HEADING or (" " in cell and cell.endswith((".", "?")))


def _looks_like_data(row: Row) -> bool:
    return any(_is_sentence(cell) or len(cell.split()) > _USUAL_HEADING_WORDS for cell in row)


def find_header(rows: Sequence[Row], known: frozenset[str]) -> int:
    """Among rows that are not blank: the first that is as wide as the table and mostly filled.

    A title is not. But lines such as `Author,Kim` are, so a later row of known names outranks
    them, unless it looks like data or comes after data.
    """
    width = usual_width(rows)
    first = None
    for index, row in enumerate(rows[: HEADER_SEARCH_ROWS + 1]):
        filled, names = _filled(row), known_among(row, known)
        fits = len(row) == width and (2 * filled > width or (filled == 1 and not row[0].strip()))
        if first is None or _looks_like_data(rows[first]):
            is_outranking = names >= 2 or (names and fits and (first is None or names == filled))
        elif fits and _looks_like_data(row):
            return first
        else:
            is_outranking = 2 * names > filled > 1 or (fits and names == filled)
            is_outranking |= names >= 2 and not known_among(rows[first], known)
        if is_outranking:
            return index
        if fits and first is None:
            first = index
    return first or 0


def require_header(label: str, rows: Sequence[Row], known: frozenset[str]) -> None:
    """`rows` starts with the header. A wrong one would lose a row, or every column's name."""
    header, *below = rows
    if known_among(header, known):
        return
    sentences = "".join(cell.strip() for cell in header if _is_sentence(cell))
    require(
        not sentences,
        f"{label} seems to have no header: its first row holds {sentences[:40]!r}. "
        "Add a row of column names.",
    )
    for row in below[:HEADER_SEARCH_ROWS]:
        require(
            not 1 < known_among(row, known) == len(row),
            f"{label} may have the header {', '.join(header)[:60]!r} or, further down, "
            f"{', '.join(row)[:60]!r}. Remove the lines above the header, or name the first one's "
            "columns with --question-column and --answer-column.",
        )

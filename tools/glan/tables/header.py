"""Which of a sheet's or CSV's first rows is its header."""

from collections import Counter
from collections.abc import Sequence

from glan.errors import require
from glan.tables.records import known_among

HEADER_SEARCH_ROWS = 50
_LONGEST_HEADING = 80


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """The commonest number of cells. Later rows win a tie, since titles come first."""
    return Counter(len(row) for row in reversed(rows)).most_common(1)[0][0]


def find_header(rows: Sequence[Sequence[str]], known: frozenset[str]) -> int:
    """Among rows that are not blank: the first that names the columns.

    That is the first with two known names, or with nothing else. Failing that, it is the first
    that is as wide as the table and mostly filled, which a title is not.
    """
    width, first = usual_width(rows), None
    for index, row in enumerate(rows[: HEADER_SEARCH_ROWS + 1]):
        filled, names = sum(bool(cell.strip()) for cell in row), known_among(row, known)
        fits = len(row) == width and (2 * filled > width or (filled == 1 and not row[0].strip()))
        if names >= 2 or (names and fits and (first is None or names == filled)):
            return index
        if fits and first is None:
            first = index
    return first or 0


def require_names(label: str, header: Sequence[str], known: frozenset[str]) -> None:
    """Taking a first row of data for the header would pass that row over."""
    prose = [
        cell
        for cell in map(str.strip, header)
        if len(cell) > _LONGEST_HEADING or (" " in cell and cell.endswith((".", "?")))
    ]
    require(
        known_among(header, known) or not prose,
        f"{label} seems to have no header: its first row holds {''.join(prose)[:40]!r}. "
        "Add a row of column names.",
    )

"""CSV that Excel opens with its Hangul intact and no cell run as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

_FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r])")


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(
        [f"'{c}" if isinstance(c, str) and _FORMULA.match(c) else c for c in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig")


def unguarded(cell: str) -> str:
    """A cell as it was before `csv_bytes` guarded it."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell

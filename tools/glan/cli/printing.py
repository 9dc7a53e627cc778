"""Lines and tables at a terminal. Names and text come from users, and must not drive it."""

from collections.abc import Iterable, Mapping

from rich.console import Console
from rich.table import Table
from rich.text import Text

from glan.errors import harmless


def say(console: Console, text: str, style: str = "") -> None:
    console.print(Text(harmless(text), style), soft_wrap=True)


def table(console: Console, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    shown = Table(*header, box=None, pad_edge=False)
    for column in shown.columns:
        column.overflow = "fold"
    for row in rows:
        shown.add_row(*(Text(f"{c:,}" if isinstance(c, int) else harmless(str(c))) for c in row))
    console.print(shown, "")


def counts(by_name: Mapping[str, int]) -> str:
    return (
        ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in by_name.items())
        or "none"
    )

"""The audit of text that belongs to no row. A leak there cannot be removed, so it is refused."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from glan.audit.layers import Layer
from glan.audit.lexical.index import Index
from glan.corpus.batch import Batch
from glan.corpus.fields import MAX_FIELD_CHARS
from glan.errors import GlanError, require
from glan.kernels.arrays import offsets_of
from glan.tables.asides import Placed, has_words, texts_in
from glan.tables.records import Records

_FEWEST_CHARS = 8
"""No layer flags less."""
_MOST_CHARS = 200_000_000
_ROWS_AT_ONCE = 500


class AsideText(NamedTuple):
    place: str
    texts: tuple[str, ...]


class Quote(NamedTuple):
    place: str
    benchmark: str
    item: int


def read_asides(asides: Iterable[Placed]) -> list[AsideText]:
    """Those that have words, each text once. The shards of one source repeat their metadata."""
    places: dict[tuple[str, ...], str] = {}
    total = 0
    for placed in asides:
        texts = tuple(t.encode(errors="replace").decode() for t in texts_in(placed.aside.read()))
        if sum(len(text) for text in texts if has_words(text)) >= _FEWEST_CHARS:
            places.setdefault(texts, str(placed))
        total += sum(map(len, texts))
        require(
            total <= _MOST_CHARS and max(map(len, texts), default=0) <= MAX_FIELD_CHARS,
            f"{placed}: the text outside the rows is over its limit. Make it rows, or remove it.",
        )
    return [AsideText(place, texts) for texts, place in places.items()]


def quotes_in(
    asides: Sequence[AsideText], index: Index, layers: Mapping[str, Layer]
) -> list[Quote]:
    """Each aside is judged as a row would be."""
    starts = offsets_of([len(benchmark.items) for benchmark in index.benchmarks])
    quotes = []
    for first in range(0, len(asides), _ROWS_AT_ONCE):
        some = asides[first : first + _ROWS_AT_ONCE]
        batch = Batch(Records.from_dicts([{"text": list(aside.texts)} for aside in some]))
        for layer in layers.values():
            found = layer.detect(batch)
            for item, row in zip(
                found.items[found.flagged], found.rows[found.flagged], strict=True
            ):
                owner = int(np.searchsorted(starts, item, "right")) - 1
                benchmark = index.benchmarks[owner]
                position = int(benchmark.positions[item - starts[owner]])
                quotes.append(Quote(some[row].place, benchmark.name, position))
    return quotes


def require_no_quotes(quotes: Sequence[Quote]) -> None:
    if quotes:
        place, benchmark, item = quotes[0]
        raise GlanError(
            f"Item {item} of {benchmark} is in {place}. That is no row, so glan cannot remove it. "
            "Remove it yourself, or make it a row under a header."
        )

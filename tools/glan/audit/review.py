"""A local page with each match side by side. It holds benchmark text, so it is never pushed."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby

import jinja2
import numpy as np

from glan.audit.items import Item
from glan.audit.matches import Matches
from glan.audit.report import Findings
from glan.corpus.batch import FIELDS, Batch
from glan.corpus.reader import Corpus
from glan.kernel import Array
from glan.text.normalise import fold_table, nfc

ROWS_PER_ITEM = 20
MOST_PAIRS = 5000
_EXCERPT_CHARS = 1500

Marked = list[tuple[str, bool]]


@dataclass
class _Pair:
    benchmark: str
    position: int
    item: Item
    row: int
    column: str
    flagged: bool = False
    scores: dict[str, float] = field(default_factory=dict)
    item_text: Marked = field(default_factory=list)
    row_text: Marked = field(default_factory=list)

    @property
    def score(self) -> float:
        return max(self.scores.values())


def _runs(text: str, size: int) -> tuple[Array, Array]:
    """Each run of `size` letters as a number, and where each letter stands in the text."""
    codes = fold_table()[np.frombuffer(text.encode("utf-32-le"), np.uint32)].astype(np.uint64)
    places = np.flatnonzero(codes)
    count = max(len(places) - size + 1, 0)
    return np.sum([codes[places[k : k + count]] << 16 * k for k in range(size)], axis=0), places


def _marked(text: str, other: str, size: int) -> Marked:
    """The part of the text that shares most with the other, as pieces that are shared or not."""
    runs, places = _runs(text, size)
    starts = np.flatnonzero(np.isin(runs, _runs(other, size)[0]))
    edges = [
        np.bincount(at, minlength=len(text) + 1)
        for at in (places[starts], places[starts + size - 1] + 1)
    ]
    shared, width = np.cumsum(edges[0] - edges[1])[:-1] > 0, min(len(text), _EXCERPT_CHARS)
    totals = np.concatenate([[0], np.cumsum(shared)])
    density = totals[width:] - totals[: len(totals) - width]
    densest = np.flatnonzero(density == density.max())
    first = int(densest[len(densest) // 2])
    chars = zip(text[first : first + width], shared[first : first + width].tolist(), strict=True)
    pieces = [
        ("".join(char for char, _ in run), mark)
        for mark, run in groupby(chars, lambda pair: pair[1])
    ]
    return [("… ", False)] * (first > 0) + pieces + [(" …", False)] * (first + width < len(text))


def review_page(corpus: Corpus, findings: Findings, unflagged: dict[str, Matches]) -> bytes:
    """`unflagged` holds, by the reason to show them, matches that remove no row."""
    items = [
        (b.name, at, item)
        for b in findings.benchmarks
        for at, item in zip(b.positions.tolist(), b.items, strict=True)
    ]
    groups = [(layer, found.where(found.flagged)) for layer, found in findings.matches.items()]
    pairs: dict[tuple[int, int, int], _Pair] = {}
    shown, left_out = Counter[int](), 0
    for reason, found in [*groups, *unflagged.items()]:
        ranked = found.where(np.argsort(-found.scores, stable=True))
        for item, row, index, score, flagged in zip(
            *(column.tolist() for column in ranked), strict=True
        ):
            if (item, row, index) not in pairs:
                if shown[item] >= ROWS_PER_ITEM or len(pairs) >= MOST_PAIRS:
                    left_out += 1
                    continue
                name, position, content = items[item]
                pairs[item, row, index] = _Pair(
                    name, position, content, row, FIELDS[index], flagged
                )
                shown[item] += 1
            pairs[item, row, index].scores[reason] = score
    ids = np.unique(np.array([pair.row for pair in pairs.values()], np.int64))
    if pairs:
        rows = Batch(corpus.take(ids))
        turns = {name: rows.turns(name) for name in FIELDS}
        for pair in pairs.values():
            texts, owners = turns[pair.column]
            spoken = np.flatnonzero(owners == np.searchsorted(ids, pair.row))
            row_text, item_text = (
                "\n\n".join(map(texts.string, spoken.tolist())),
                nfc(pair.item.text),
            )
            size = 3 if pair.scores.keys() == {"semantic"} else 4
            pair.item_text, pair.row_text = (
                _marked(item_text, row_text, size),
                _marked(row_text, item_text, size),
            )
    templates = jinja2.Environment(loader=jinja2.PackageLoader("glan.audit", "."), autoescape=True)
    return (
        templates.get_template("review.html.jinja")
        .render(
            source=corpus.info.name,
            pairs=sorted(pairs.values(), key=lambda pair: (not pair.flagged, -pair.score)),
            left_out=left_out,
            layers=list(findings.matches),
            unjudgeable=int((~findings.can_judge).sum()),
        )
        .encode()
    )

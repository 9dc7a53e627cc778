"""What the review page shows of each pair: the item, and the part of the row that matters."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from glan.audit.benchmarks.items import Item
from glan.audit.results.decisions import spelled
from glan.audit.results.findings import SOURCES_OF_MATCHES, UNDECIDED, Findings
from glan.corpus.batch import Batch
from glan.corpus.sweep import Swept
from glan.kernels.arrays import I64, starts_of_runs, table_of, to_numpy
from glan.tables.records import as_text
from glan.text.numbers import shared_numbers
from glan.text.signs import fold_with_places
from glan.text.texts import strings

MOST_ENTRIES = 50_000
_WHOLE_FIELD = 600
"""Characters. Of a longer field, the page shows the match and its surroundings."""
_AROUND = 120
_LONGEST_MATCH = 3000
_OTHER_FIELDS = 6
_OTHER_FIELD = 160
_PIECE = 8
"""Folded letters by which the item is found again in a long field."""


class Pair(NamedTuple):
    item: int
    """Its number in the findings."""
    row: int
    field: str
    reason: int
    verdict: int
    scores: dict[str, float]
    passage: str | None


Key = tuple[str, int, int]
"""A benchmark's name, an item's position in it, and a row."""


class Description(NamedTuple):
    row_digest: str
    texts: str
    """JSON, for the page's script."""


def choose_pairs(findings: Findings) -> tuple[list[Pair], int]:
    """The doubtful pairs, then the decided, then the flagged; and how many are left out."""
    found = findings.matches
    groups = np.select(
        [findings.for_review, findings.verdicts != UNDECIDED, findings.flagged], [0, 1, 2], 3
    )
    shown = np.flatnonzero(groups < 3)
    strongest = shown[np.lexsort((-found.reasons[shown], findings.pair_keys[shown]))]
    firsts = strongest[starts_of_runs(findings.pair_keys[strongest])]
    # Doubts that are likeliest to be leaks come first, and so do the flags that are least sure.
    doubt = np.where(groups[firsts] == 0, -1, 1)
    order = np.lexsort(
        (doubt * found.scores[firsts], doubt * found.reasons[firsts], groups[firsts])
    )
    firsts = firsts[order[:MOST_ENTRIES]]
    scores: dict[int, dict[str, float]] = {key: {} for key in findings.pair_keys[firsts].tolist()}
    passages: dict[int, str] = {}
    for match in np.flatnonzero(np.isin(findings.pair_keys, findings.pair_keys[firsts])).tolist():
        key, layer = int(findings.pair_keys[match]), SOURCES_OF_MATCHES[findings.layers[match]]
        if found.scores[match] or found.reasons[match] or layer == "decision":
            scores[key][layer] = round(float(found.scores[match]), 3)
        if found.passages[match]:
            passages[key] = found.passages[match]
    chosen = found.where(firsts)
    columns = (chosen.items, chosen.rows, chosen.fields, chosen.reasons, findings.verdicts[firsts])
    pairs = [
        Pair(*values, scores[key], passages.get(key))  # type: ignore[call-arg]
        for key, *values in zip(scores, *(column.tolist() for column in columns), strict=True)
    ]
    return pairs, len(order) - len(pairs)


def keys_of(findings: Findings, pairs: list[Pair]) -> list[Key]:
    positions = to_numpy(findings.items["item"])
    names = [benchmark.name for benchmark in findings.benchmarks]
    return [(names[findings.benchmark_of[p.item]], int(positions[p.item]), p.row) for p in pairs]


def _find(wanted: list[str], text: str) -> tuple[int, int] | None:
    """The span around the first pieces of the item that the text has."""
    folded, places = fold_with_places(text)
    for own in (fold_with_places(each)[0] for each in wanted):
        for start in range(0, max(len(own) - _PIECE, 0) + 1, _PIECE // 2) if own else ():
            at = (
                folded.find(own)
                if start == 0 and own in folded
                else folded.find(own[start : start + _PIECE])
            )
            if at >= 0:
                first = int(places[max(at - start, 0)])
                return first, first + sum(map(len, wanted)) * 5 // 4
    return None


def _excerpt(texts: list[str], turns: list[Item], passage: str | None) -> str:
    """Of the fields that have the match's name, the part that holds the match."""
    if len(texts) == 1 and len(texts[0]) <= _WHOLE_FIELD:
        return texts[0]
    wanted = [part for item in turns for part in (*item.stems, *item.options, item.passage)]
    wanted += [item.solution or item.answer for item in turns if not item.options]
    text, (start, end) = texts[0], (0, _WHOLE_FIELD)
    for each in texts:
        if span := _find([passage] if passage else wanted, each):
            text, (start, end) = each, span
            break
    start, end = max(start - _AROUND, 0), min(end, start + _LONGEST_MATCH) + _AROUND
    return "… " * (start > 0) + text[start:end] + " …" * (end < len(text))


def _rows_of(batch: Batch) -> Iterator[dict[str, Any]]:
    """Each row's own id, digest, and texts by the name of their field."""
    order, bounds = batch.fields.by_row(batch.rows)
    names, fields = batch.field_names(order).tolist(), order.tolist()
    id_columns = batch.records.names("id")
    ids = (
        as_text(batch.records.columns[id_columns[0]]).to_pylist()
        if id_columns
        else [None] * batch.rows
    )
    for row, digest in enumerate(batch.hashes.tolist()):
        texts: dict[str, list[str]] = {}
        for index in range(bounds[row], bounds[row + 1]):
            if (text := batch.fields.text(fields[index])) and names[index] not in id_columns:
                texts.setdefault(names[index], []).append(text)
        yield {"id": (ids[row] or "")[:80], "digest": spelled(digest), "texts": texts}


def describe(
    swept: Swept, pairs: dict[Key, Pair], items: dict[Key, list[Item]]
) -> dict[Key, Description]:
    """From a second read of only those rows."""
    by_row: dict[int, list[Key]] = {}
    for key in pairs:
        by_row.setdefault(key[2], []).append(key)
    ids: I64 = np.array(sorted(by_row), np.int64)
    described = {}
    for taken, batch in swept.take(ids):
        for row, content in zip(taken.tolist(), _rows_of(batch), strict=True):
            for key in by_row[row]:
                entry = _entry(pairs[key], items[key], content)
                texts = json.dumps(entry, ensure_ascii=False, separators=(",", ":"))
                described[key] = Description(content["digest"], texts)
    return described


def _entry(pair: Pair, turns: list[Item], row: dict[str, Any]) -> dict[str, Any]:
    texts: dict[str, list[str]] = row["texts"]
    field = pair.field if pair.field in texts else next(iter(texts), "")
    others = sorted(
        (name for name in texts if name != field and not name.endswith((".role", ".from"))),
        key=lambda name: name not in ("question", "answer"),
    )
    shown = [(field, _excerpt(texts.get(field, [""]), turns, pair.passage))]
    for name in others[:_OTHER_FIELDS]:
        text = texts[name][-1]
        shown.append((name, text[:_OTHER_FIELD] + " …" * (len(text) > _OTHER_FIELD)))
    entry = {
        "id": row["id"],
        "fields": shown,
        "stem": "\n\n".join("\n".join(item.stems) for item in turns)[:_LONGEST_MATCH],
        "options": [option[:_WHOLE_FIELD] for option in turns[0].options],
        "answer": (turns[0].answer or turns[0].solution)[:_OTHER_FIELD],
    }
    if turns[0].passage:
        entry["context"] = turns[0].passage[:_WHOLE_FIELD] + " …" * (
            len(turns[0].passage) > _WHOLE_FIELD
        )
    if pair.passage:
        entry |= {"passage": pair.passage, "numbers": shared_numbers(turns[0].text, pair.passage)}
    return entry


def descriptions_table(described: dict[Key, Description]) -> pa.Table:
    """Kept beside the page, so that a later audit of another benchmark can show these again."""
    return table_of(
        benchmark=strings(name for name, _, _ in described),
        item=np.array([item for _, item, _ in described], np.int64),
        row=np.array([row for _, _, row in described], np.int64),
        row_digest=strings(each.row_digest for each in described.values()),
        texts=strings(each.texts for each in described.values()),
    )


def stored_descriptions(table: pa.Table) -> dict[Key, Description]:
    lines = zip(*table.to_pydict().values(), strict=True)
    return {line[:3]: Description(*line[3:]) for line in lines}

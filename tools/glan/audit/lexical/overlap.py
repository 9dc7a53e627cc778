"""The overlap layer: an item anywhere in a row, in one field or spread over several.

In goes a batch of rows, and out come matches. Each row is folded to its letters, the seeds name a
few candidate items, a glance dismisses most, the rest are weighed, and the verdict judges them.
A score is the share of the item's stem and options that the row holds.
"""

from functools import partial

import numpy as np

from glan.audit.lexical.alignment import Workspace, workspace_for
from glan.audit.lexical.evidence import COLUMNS, Evidence, weigh
from glan.audit.lexical.glance import Worth, glance_at, mark_runs, marks_for_runs
from glan.audit.lexical.index import Lookup
from glan.audit.lexical.judging import judge_pairs
from glan.audit.lexical.probes import Probes
from glan.audit.lexical.rows import FoldedRows, fold_rows, gather_row
from glan.audit.lexical.seeds import SeedTable, candidates_in, tallies_for
from glan.audit.matches import Matches, Tally
from glan.audit.reasons import Reason
from glan.corpus.batch import Batch
from glan.corpus.sweep import Swept
from glan.kernels.arrays import I64, U16, marks_of
from glan.kernels.compiling import kernel
from glan.manifest.contamination import SemanticReport
from glan.text.texts import longest

_WHOLE_ROW = 12_000
"""Letters. Of a longer row, only the surroundings of an item's seeds are weighed, and its end."""
_SURROUNDINGS = 1500


@kernel
def _excerpt(text: U16, places: list[int], reach: int) -> tuple[U16, I64]:
    """The text within reach of these ascending places, and where each of its letters stood."""
    spans = []
    size = done = 0
    for place in places:
        start = max(place - reach, done)
        done = min(place + reach, len(text))
        spans.append((start, done))
        size += done - start
    codes = np.empty(size, np.uint16)
    origins = np.empty(size + 1, np.int64)
    count = 0
    for start, end in spans:
        for place in range(start, end):
            codes[count] = text[place]
            origins[count] = place
            count += 1
    origins[count] = done
    return codes, origins


@kernel
def _weigh_around(
    probes: Probes, text: U16, hits: I64, worth: Worth, room: Workspace, out: I64
) -> None:
    """`weigh` the first hit's probe, in a row of any length."""
    probe = hits[0] >> 32
    if len(text) <= _WHOLE_ROW:
        weigh(probes, probe, text, worth == Worth.ALL, room, out)
        return
    places = [hit & 0xFFFFFFFF for hit in hits if hit >> 32 == probe]
    places.append(len(text))
    part, origins = _excerpt(text, places, _SURROUNDINGS + 2 * _letters_of(probes, probe))
    weigh(probes, probe, part, worth == Worth.ALL, room, out)
    out[-2] = origins[out[-2]]
    out[-1] = origins[out[-1]]


@kernel
def _search(rows: FoldedRows, longest_row: int, probes: Probes, table: SeedTable) -> I64:
    """A line for each candidate: its probe, its row, and then the fields of `Evidence`."""
    scratch = np.empty(longest_row, np.uint16)
    tallies = tallies_for(table, longest_row)
    room = workspace_for(longest(probes.offsets), longest_row)
    marks = marks_for_runs()
    lines = np.empty((256, 2 + COLUMNS), np.int64)
    glanced_in = np.full(len(table.needed), -1, np.int32)
    hits = np.empty(1024, np.int64)
    count = 0
    for row in range(len(rows.first_fields) - 1):
        text = scratch[: gather_row(rows, row, scratch)]
        found = candidates_in(probes.codes, table, text, 2 * row, tallies, hits)
        if found > len(hits):
            hits = np.empty(2 * found, np.int64)
            candidates_in(probes.codes, table, text, 2 * row + 1, tallies, hits)
        if found:
            mark_runs(text, marks)
        for hit in range(found):
            probe = hits[hit] >> 32
            if glanced_in[probe] == row:
                continue
            glanced_in[probe] = row
            worth = glance_at(probes, probe, marks)
            if worth != Worth.NOTHING:
                if count == len(lines):
                    lines = np.concatenate((lines, lines))
                lines[count, :2] = probe, row
                _weigh_around(probes, text, hits[hit:found], worth, room, lines[count, 2:])
                count += 1
    return lines[:count]


@kernel
def _letters_of(probes: Probes, probe: int) -> int:
    letters = probes.offsets[probes.parts[probe + 1]] - probes.offsets[probes.parts[probe]]
    passage = probes.passage[probe]
    return letters + (probes.offsets[passage + 1] - probes.offsets[passage] if passage >= 0 else 0)  # type: ignore[no-any-return]


def _scan(lookup: Lookup, batch: Batch) -> tuple[Matches, Matches]:
    """Matches of items; and of passages, with the passage's probe in place of an item."""
    rows = fold_rows(batch)
    longest_row = int(np.diff(rows.row_offsets()).max(initial=0))
    probes, row_of, *columns = _search(rows, longest_row, lookup.probes, lookup.seeds).T
    found = judge_pairs(batch, rows, lookup, probes, row_of, Evidence(*columns))
    items, pair_of = lookup.items_of(probes)
    is_passage = ~marks_of(pair_of, len(probes))
    return found.where(pair_of)._replace(items=items), found.where(is_passage & found.flagged)


class OverlapLayer:
    thresholds: tuple[float, ...] = (0.6, 0.8)
    report: SemanticReport | None = None

    def __init__(self, lookup: Lookup) -> None:
        self.scanner = partial(_scan, lookup)
        self._lookup = lookup
        self._tally = Tally(len(lookup.of_item))
        self._passages = Tally(len(lookup.probes.stems))

    def merge(self, partial: tuple[Matches, Matches], first_row: int) -> None:
        found, passages = partial
        self._tally.add(found, first_row)
        self._passages.add(passages._replace(reasons=passages.reasons * 0), first_row)

    def finish(self, swept: Swept) -> Matches:
        """A passage that was found adds its best row to each of its items, for review."""
        probes = self._lookup.passage_probes
        best = self._passages.best.where(probes)
        items = np.flatnonzero((probes >= 0) & (best.scores > 0))
        reasons = np.full(len(items), Reason.PASSAGE_ONLY, np.int8)
        alone = Matches.of(
            items, best.rows[items], best.fields[items], np.zeros(len(items)), reasons
        )
        return Matches.join([self._tally.matches(), alone]).one_for_each_pair()

    def detect(self, batch: Batch) -> Matches:
        return self.scanner(batch)[0]

"""The overlap layer: an item anywhere in a row, in one field or spread over several.

In goes a batch of rows, and out come matches. Each row is folded to its letters, the seeds name a
few candidate items, a glance dismisses most, the rest are weighed, and the verdict judges them.
A score is the share of the item's stem and options that the row holds.
"""

from functools import partial

import numpy as np

from glan.audit.layers import Layer, Setting
from glan.audit.lexical.alignment import workspace_for
from glan.audit.lexical.evidence import Held, weigh
from glan.audit.lexical.forms import Form
from glan.audit.lexical.glance import BOUNDS, Bounds, Worth, glance_at, mark_runs, marks_for_runs
from glan.audit.lexical.index import Lookup
from glan.audit.lexical.judging import judge_pairs
from glan.audit.lexical.probes import Probes
from glan.audit.lexical.rows import FoldedRows, fold_rows, gather_row
from glan.audit.lexical.seeds import SeedTable, candidates_in, tallies_for
from glan.audit.lexical.thresholds import LIMITS
from glan.audit.matches import Matches, Tally
from glan.audit.reasons import Reason
from glan.corpus.batch import Batch
from glan.corpus.sweep import Swept
from glan.kernels.arrays import F64, I64, U16, starts_of_runs
from glan.kernels.compiling import kernel, routine
from glan.manifest.contamination import SemanticReport
from glan.text.texts import longest

_WHOLE_ROW = 12_000
"""Letters. Of a longer row, only the surroundings of an item's seeds are weighed, and its end."""
_SURROUNDINGS = 1500


@routine
def _excerpt(text: U16, places: I64, reach: int) -> tuple[U16, I64]:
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
def _candidates(
    rows: FoldedRows, longest_row: int, probes: Probes, table: SeedTable, bounds: Bounds
) -> I64:
    """A line for each seed of a candidate: its row, its probe, its place, and what is worth
    weighing. A row of ordinary length has one line for each candidate.
    """
    scratch = np.empty(longest_row, np.uint16)
    tallies = tallies_for(table, longest_row)
    marks = marks_for_runs()
    lines = [(0, 0, 0, 0)]
    glanced_in = np.full(len(table.needed), -1, np.int32)
    worth = np.empty(len(table.needed), np.int8)
    hits = np.empty(1024, np.int64)
    for row in range(len(rows.first_fields) - 1):
        text = scratch[: gather_row(rows, row, scratch)]
        found = candidates_in(probes.codes, table, text, 2 * row, tallies, hits)
        if found > len(hits):
            hits = np.empty(2 * found, np.int64)
            candidates_in(probes.codes, table, text, 2 * row + 1, tallies, hits)
        if found:
            mark_runs(text, marks)
        for hit in hits[:found]:
            probe = hit >> 32
            is_new = glanced_in[probe] != row
            if is_new:
                glanced_in[probe] = row
                worth[probe] = glance_at(probes, probe, marks, bounds)
            if worth[probe] != Worth.NOTHING and (is_new or len(text) > _WHOLE_ROW):
                lines.append((row, probe, hit & 0xFFFFFFFF, int(worth[probe])))
    return np.array(lines)[1:]


@kernel
def _weigh_candidates(
    rows: FoldedRows,
    longest_row: int,
    probes: Probes,
    lines: I64,
    firsts: I64,
    least: F64,
    out: Held,
) -> None:
    """`lines` come from `_candidates`, sorted. `firsts` says where each pair's lines start."""
    scratch = np.empty(longest_row, np.uint16)
    room = workspace_for(longest(probes.offsets), longest_row)
    text = scratch[:0]
    for pair, first in enumerate(firsts[:-1]):
        row, probe = lines[first, :2]
        if not pair or row != lines[first - 1, 0]:
            text = scratch[: gather_row(rows, row, scratch)]
        if len(text) <= _WHOLE_ROW:
            weigh(probes, probe, text, least[pair], room, out, pair)
            continue
        places = np.append(lines[first : firsts[pair + 1], 2], len(text))
        part, origins = _excerpt(text, places, _SURROUNDINGS + 2 * _letters_of(probes, probe))
        weigh(probes, probe, part, least[pair], room, out, pair)
        out.start[pair] = origins[out.start[pair]]
        out.end[pair] = origins[out.end[pair]]


@routine
def _letters_of(probes: Probes, probe: int) -> int:
    letters = probes.offsets[probes.parts[probe + 1]] - probes.offsets[probes.parts[probe]]
    passage = probes.passage[probe]
    return letters + (probes.offsets[passage + 1] - probes.offsets[passage] if passage >= 0 else 0)  # type: ignore[no-any-return]


def _scan(lookup: Lookup, batch: Batch) -> tuple[Matches, Matches]:
    """Matches of items; and of passages, with the passage's probe in place of an item."""
    rows = fold_rows(batch)
    longest_row = int(np.diff(rows.row_offsets()).max(initial=0))
    lines = _candidates(rows, longest_row, lookup.probes, lookup.seeds, BOUNDS)
    companions, leads = lookup.companions_of(lines[:, 1])
    added = lines[leads]
    added[:, 1] = companions
    added[:, 3] = Worth.ALL
    lines = np.concatenate((lines, added))
    lines = lines[np.lexsort((lines[:, 2], lines[:, 1], lines[:, 0]))]
    firsts = np.flatnonzero(starts_of_runs(lines[:, 0], lines[:, 1]))
    row_of, probes = lines[firsts, 0], lines[firsts, 1]
    worth = np.maximum.reduceat(lines[:, 3], firsts)
    least = np.where(worth == Worth.ALL, LIMITS.weakest_stem_share, np.inf)
    held = Held.nothing(len(firsts))
    firsts = np.append(firsts, len(lines))
    _weigh_candidates(rows, longest_row, lookup.probes, lines, firsts, least, held)
    found = judge_pairs(batch, rows, lookup, probes, row_of, held)
    is_passage = lookup.probes.form[probes] == Form.PASSAGE
    return lookup.by_item(found), found.where(is_passage & found.flagged)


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


def make(setting: Setting) -> Layer:
    return OverlapLayer(setting.index.lookup)

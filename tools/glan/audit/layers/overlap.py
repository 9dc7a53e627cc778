"""The overlap layer: an item anywhere in a row, in one field or spread over several.

In goes a batch of rows, and out come matches. Each row is folded to its letters, the seeds name a
few candidate items, each candidate's evidence is weighed, and the verdict judges that evidence.
A score is the share of the item's stem and options that the row holds.
"""

from functools import partial

import numpy as np

from glan.audit.alignment import workspace_for
from glan.audit.evidence import COLUMNS, Evidence, weigh
from glan.audit.index import Lookup
from glan.audit.layers.judging import judge_pairs
from glan.audit.layers.rows import FoldedRows, fold_rows, gather_row
from glan.audit.layers.seeds import SeedTable, candidates_in, tallies_for
from glan.audit.matches import Matches, Tally
from glan.audit.probes import Probes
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
def _search(rows: FoldedRows, longest_row: int, probes: Probes, table: SeedTable) -> I64:
    """A line for each candidate: its probe, its row, and then the fields of `Evidence`."""
    scratch = np.empty(longest_row, np.uint16)
    tallies = tallies_for(table, longest_row)
    room = workspace_for(longest(probes.offsets), longest_row)
    lines = np.empty((256, 2 + COLUMNS), np.int64)
    count = 0
    for row in range(len(rows.first_fields) - 1):
        text = scratch[: gather_row(rows, row, scratch)]
        hits = candidates_in(probes.codes, table, text, row, tallies)
        hits.sort()
        end = 0
        while end < len(hits):
            start = end
            probe = hits[start][0]
            while end < len(hits) and hits[end][0] == probe:
                end += 1
            if count == len(lines):
                lines = np.concatenate((lines, lines))
            line = lines[count]
            line[0] = probe
            line[1] = row
            count += 1
            if len(text) <= _WHOLE_ROW:
                weigh(probes, probe, text, room, line[2:])
                continue
            places = [place for _, place in hits[start:end]]
            places.append(len(text))
            part, origins = _excerpt(text, places, _SURROUNDINGS + 2 * _letters_of(probes, probe))
            weigh(probes, probe, part, room, line[2:])
            line[-2] = origins[line[-2]]
            line[-1] = origins[line[-1]]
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

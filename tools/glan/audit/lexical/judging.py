"""From what rows hold of probes to matches, with a look at their own text where that matters."""

import numpy as np

from glan.audit.lexical.differences import Differences, differences_of
from glan.audit.lexical.evidence import Held
from glan.audit.lexical.forms import Form
from glan.audit.lexical.index import Lookup
from glan.audit.lexical.pairs import Pairs
from glan.audit.lexical.probes import Probes
from glan.audit.lexical.replies import RowReplies
from glan.audit.lexical.rows import FoldedRows
from glan.audit.lexical.thresholds import LIMITS
from glan.audit.lexical.verdict import judge
from glan.audit.matches import Matches
from glan.corpus.batch import Batch
from glan.kernels.arrays import I64, Bools, offsets_of, spans_of


def _wrapped_otherwise(probes: Probes, wanted: I64, row_of: I64, held: Held) -> Bools:
    """Which rows have a bare problem and its wrapping too, but not in one piece."""
    found = np.zeros(len(wanted), np.bool_)
    if len(bare := np.flatnonzero(probes.form[wanted] == Form.BARE)):
        keys = row_of * len(probes.owner) + wanted
        order = np.argsort(keys)
        item_keys = keys[bare] - wanted[bare] + probes.owner[wanted[bare]]
        item = order[np.searchsorted(keys[order], item_keys)]
        has_wrapping = (keys[item] == item_keys) & (
            held.stem[item] > held.stem[bare] + LIMITS.telling
        )
        covers = (held.start[item] <= held.start[bare]) & (held.end[item] >= held.end[bare])
        found[bare] = has_wrapping & ~(
            covers & (held.stem_runs[item] <= probes.stems[wanted[item]])
        )
    return found


def judge_pairs(
    batch: Batch, rows: FoldedRows, lookup: Lookup, wanted: I64, row_of: I64, held: Held
) -> Matches:
    """A match for each pair of a wanted probe and a row, with its probe in place of an item."""

    def compare(asked: Bools) -> Differences:
        differences = Differences.none(len(asked))
        if asked.any():
            involved, which = np.unique(row_of[asked], return_inverse=True)
            counts = np.diff(rows.first_fields)[involved]
            fields = batch.fields.texts(rows.fields[spans_of(rows.first_fields[involved], counts)])
            bounds = offsets_of(counts)
            spans = np.column_stack((bounds[which], bounds[which + 1]))
            found = differences_of(
                lookup.probes, lookup.written, wanted[asked], fields, spans, held.start[asked]
            )
            for column, values in zip(differences, found, strict=True):
                column[asked] = values
        return differences

    replies = RowReplies(batch, rows, lookup.probes, wanted, row_of)
    wrapped_otherwise = _wrapped_otherwise(lookup.probes, wanted, row_of, held)
    pairs = Pairs(held, lookup.extent.of(wanted), wrapped_otherwise, compare, replies)
    fields = batch.field_names(rows.locate(row_of, held.start)[0])
    return Matches.of(wanted, row_of, fields, pairs.scores, judge(pairs))

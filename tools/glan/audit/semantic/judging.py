"""From a pool of candidates to a reason for each, with the encoder reading only what matters.

All evidence but the cosine is cheap. So a candidate is encoded if the best cosine would get it
flagged, and after those each wording's best, for its score, as far as the budget goes.

Flagged candidates then leave the crowd that the others are measured against, and all are judged
again. So twenty rewordings of one item do not hide each other.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from glan.audit.reasons import Reason, is_flag
from glan.audit.semantic.encoder import ITEM, PASSAGE, Encoder, unit
from glan.audit.semantic.examples import unrelated_cosines
from glan.audit.semantic.pairing import Pairing, Spans, pair_pieces
from glan.audit.semantic.screen import Targets, summed
from glan.audit.semantic.verdict import (
    HIGHEST_COSINE,
    SHORT_WORDS,
    Evidence,
    asks,
    judge,
    may_be_flagged,
    points,
)
from glan.kernels.arrays import (
    F32,
    F64,
    I8,
    I64,
    Bools,
    ranks_in_runs,
    single,
    starts_of_runs,
    to_arrow,
    to_numpy,
)
from glan.runtime import Runtime
from glan.text.numbers import agreement, numbers_in
from glan.text.texts import Texts

_CROWD = range(3, 9)
"""Ranks among a wording's unflagged rows. The first few may be leaks that were missed."""
_PAIRED_AT_ONCE = 10_000
_ENCODED_AT_ONCE = 10_000
_DEFAULT_TOKENS = {True: 1_000_000, False: 20_000_000}
"""On a CPU and on a GPU. Only the scores of unflagged items depend on it."""


class Judged(NamedTuple):
    """The candidates that were encoded."""

    candidates: pa.Table
    cosines: F64
    reasons: I8


class Judge:
    def __init__(self, encoders: Sequence[Encoder], budget: int | None, runtime: Runtime) -> None:
        self._encoders, self._budget, self._runtime = encoders, budget, runtime
        self.unrelated = [unrelated_cosines(encoder) for encoder in encoders]
        self.encoded: set[int] = set()
        """A hash of each passage that the encoders read."""
        self.tokens = 0
        self.left_unread = 0
        """Candidates that might have been flagged, and that the budget did not reach."""

    @property
    def usual_tokens(self) -> int:
        return self._budget or _DEFAULT_TOKENS[self._encoders[0].on_cpu]

    def judge(
        self, pool: pa.Table, targets: Targets, step: str | None, reads_all: bool = False
    ) -> Judged:
        """`pool` is sorted by wording. `reads_all` is for one whose vectors are cached already."""
        wordings, found = to_numpy(pool["wording"]), self._cheap_evidence(pool, targets)
        can_flag = np.array([wording.can_flag for wording in targets.wordings])[wordings]
        cosines, reasons = np.full(len(wordings), np.nan), np.zeros(len(wordings), np.int8)
        is_read, is_seen = np.zeros((2, len(wordings)), np.bool_)
        unrelated = np.median(self.unrelated, axis=-1).mean(axis=0)[
            targets.is_latin[wordings].astype(np.int64), to_numpy(pool["is_latin"])
        ]
        while True:
            found = found._replace(crowd=_crowds(pool, found.closeness, is_flag(reasons)))
            newly = np.flatnonzero(can_flag & ~is_read & may_be_flagged(found))
            _read_texts(found, newly, pool, targets)
            is_read[newly] = True
            hopeful = np.flatnonzero(can_flag & ~is_seen & may_be_flagged(found))
            if is_seen.any():
                others = np.empty(0, np.int64)
            elif reads_all:
                others = np.arange(len(wordings))
            else:
                others = _best_of_others(pool, found, hopeful)
            _read_texts(found, others, pool, targets)
            is_seen[hopeful] = is_seen[others] = is_read[others] = True
            chosen = others if reads_all else self._within_budget(pool, found, hopeful, others)
            cosines[chosen] = self.cosines(pool.take(to_arrow(chosen)), targets, step)
            found.cosine[chosen] = ((cosines - unrelated) / np.maximum(1 - unrelated, 0.02))[chosen]
            flags = is_flag(reasons).sum()
            reasons = np.where(can_flag & ~np.isnan(cosines), judge(found), Reason.NONE)
            reasons[is_flag(reasons) & _hides_a_number(pool, found)] = Reason.OTHER_NUMBERS
            if is_flag(reasons).sum() <= flags:
                break
        encoded = np.flatnonzero(~np.isnan(cosines))
        return Judged(
            pool.take(to_arrow(encoded)),
            cosines[encoded],
            reasons[encoded].astype(np.int8),
        )

    def _cheap_evidence(self, pool: pa.Table, targets: Targets) -> Evidence:
        """With the best possible cosine and numbers, so that its points are an upper bound."""
        wordings, texts = to_numpy(pool["wording"]), single(pool["text"])
        vectors = targets.lexicon.vectors
        units, weights = unit(vectors), np.linalg.norm(vectors, axis=1)

        def paired(at: int) -> Pairing:
            own = Texts.from_arrow(texts[at : at + _PAIRED_AT_ONCE])
            cut = summed(targets.lexicon, own)
            passages = Spans(cut.pieces, cut.text_offsets(own.rows))
            return pair_pieces(
                targets.spans, wordings[at : at + own.rows], passages, units, weights
            )

        with threadpool_limits(1, "blas"):  # the products are small, and the threads are ours
            parts = list(self._runtime.map(paired, range(0, len(texts) + 1, _PAIRED_AT_ONCE)))
        present, wording_of = np.unique(wordings, return_inverse=True)
        own = [targets.wordings[number] for number in present.tolist()]
        stated = [sum(number.is_firm for number in numbers_in(each.text)) for each in own]
        closeness, coverage, imbalance = map(np.concatenate, zip(*parts, strict=True))
        return Evidence(
            is_across=targets.is_latin[wordings] != to_numpy(pool["is_latin"]),
            closeness=closeness,
            coverage=coverage,
            imbalance=imbalance,
            is_cut=to_numpy(pool["is_cut"]),
            is_short=np.array([len(each.text.split()) for each in own])[wording_of] <= SHORT_WORDS,
            is_partial=np.array([each.is_partial for each in own], np.bool_)[wording_of],
            shared_numbers=np.array(stated, np.int64)[wording_of],
            missing_numbers=np.zeros(len(wordings), np.int64),
            added_numbers=np.zeros(len(wordings), np.int64),
            swapped_numbers=np.zeros(len(wordings), np.int64),
            stops_asking=np.zeros(len(wordings), np.bool_),
            cosine=np.full(len(wordings), HIGHEST_COSINE),
            crowd=np.zeros(len(wordings)),
        )

    def _within_budget(self, pool: pa.Table, found: Evidence, hopeful: I64, others: I64) -> I64:
        """The likeliest first. Without --budget, every hopeful candidate is read."""
        total = points(found)
        ranked = np.concatenate(
            [own[np.argsort(-total[own], stable=True)] for own in (hopeful, others)]
        )
        chosen = 0
        for at in range(0, len(ranked), _ENCODED_AT_ONCE):
            some = pool.take(to_arrow(ranked[at : at + _ENCODED_AT_ONCE]))
            counts = self._encoders[0].count_tokens(some["text"].to_pylist(), PASSAGE)
            for key, count in zip(some["hash"].to_pylist(), counts.tolist(), strict=True):
                is_owed = self._budget is None and chosen < len(hopeful)
                cost = count * (key not in self.encoded)
                if self.tokens + cost > self.usual_tokens and cost and not is_owed:
                    self.left_unread += max(len(hopeful) - chosen, 0)
                    return ranked[:chosen]
                self.tokens += cost
                self.encoded.add(key)
                chosen += 1
        return ranked

    def cosines(self, candidates: pa.Table, targets: Targets, step: str | None) -> F64:
        """The mean over the encoders."""
        wordings, cosines = to_numpy(candidates["wording"]), np.zeros(candidates.num_rows)
        for at in range(0, len(cosines), _ENCODED_AT_ONCE):
            own = slice(at, at + _ENCODED_AT_ONCE)
            items = [targets.wordings[number].text for number in wordings[own].tolist()]
            part = f" ({at // _ENCODED_AT_ONCE + 1} of {-(-len(cosines) // _ENCODED_AT_ONCE)})"
            part *= len(cosines) > _ENCODED_AT_ONCE
            for encoder in self._encoders:
                ours = encoder.encode(items, ITEM, step and f"{step} items{part}")
                passages = candidates["text"][own].to_pylist()
                theirs = encoder.encode(passages, PASSAGE, step and f"{step} passages{part}")
                cosines[own] += np.einsum("ij,ij->i", ours, theirs)
        return (cosines / len(self._encoders)).round(4).clip(max=1)


def _read_texts(found: Evidence, chosen: I64, pool: pa.Table, targets: Targets) -> None:
    """Fill in the evidence that takes a regular expression, for these candidates."""
    some = pool.take(to_arrow(chosen))
    pairs = zip(chosen.tolist(), some["wording"].to_pylist(), some["text"].to_pylist(), strict=True)
    for at, wording, passage in pairs:
        item = targets.wordings[wording].text
        numbers = agreement(item, passage)
        found.shared_numbers[at] = numbers.shared
        found.missing_numbers[at] = numbers.missing
        found.added_numbers[at] = numbers.added
        found.swapped_numbers[at] = numbers.swapped
        found.stops_asking[at] = not asks(passage) and asks(item)


def _crowds(pool: pa.Table, closeness: F32, is_flagged: Bools) -> F64:
    """For each candidate, the mean closeness at the ranks `_CROWD` of its wording and script."""
    groups = 2 * to_numpy(pool["wording"]) + to_numpy(pool["is_latin"])
    rows, hashes = to_numpy(pool["row"]), to_numpy(pool["hash"])
    places = groups << 36 | rows
    # One candidate for each text and for each row, and none from a flagged row.
    members = np.flatnonzero(starts_of_runs(groups, hashes) & ~np.isin(places, places[is_flagged]))
    members = members[np.lexsort((-closeness[members], places[members]))]
    members = members[starts_of_runs(places[members])]
    members = members[np.lexsort((-closeness[members], groups[members]))]
    ranks = ranks_in_runs(starts_of_runs(groups[members]))
    members = members[(ranks >= _CROWD.start) & (ranks < _CROWD.stop)]
    size = groups.max(initial=0) + 1
    sums = np.bincount(groups[members], closeness[members], size)
    return (sums / np.maximum(np.bincount(groups[members], minlength=size), 1))[groups]  # type: ignore[no-any-return]


def _hides_a_number(pool: pa.Table, found: Evidence) -> Bools:
    """A window can leave out the number that differs. Another window of its row then shows it."""
    places = to_numpy(pool["wording"]) << 36 | to_numpy(pool["row"])
    return (found.missing_numbers > 0) & np.isin(places, places[found.swapped_numbers > 0])


def _best_of_others(pool: pa.Table, found: Evidence, hopeful: I64) -> I64:
    """The closest candidate of each wording that has no hopeful one."""
    wordings = to_numpy(pool["wording"])
    order = np.lexsort((-found.closeness, wordings))
    best = order[starts_of_runs(wordings[order])]
    return best[~np.isin(wordings[best], wordings[hopeful])]
